// The crosstable is one stop for Tab, and the arrow keys move within it.

const DIRECTIONS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const isShown = (node) => node && !node.closest("[hidden]");

function steerByArrows(table) {
  const links = table.querySelectorAll("a");
  for (const link of links) link.tabIndex = -1;
  let stop = table.querySelector("td a") ?? links[0];
  stop.tabIndex = 0;

  const stopAt = (link) => {
    stop.tabIndex = -1;
    stop = link;
    stop.tabIndex = 0;
  };
  table.addEventListener("focusin", ({ target }) => stopAt(target));
  table.addEventListener("searched", () => stopAt([...links].find(isShown) ?? stop));
  table.addEventListener("keydown", (event) => {
    if (!(event.key in DIRECTIONS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    nextLink(table, event.target.closest("td, th"), DIRECTIONS[event.key])?.focus();
  });
}

/** Passes over the diagonal, pairings that have no games, and what a search has hidden. */
function nextLink(table, from, [down, across]) {
  const cell = table.rows[from.parentElement.rowIndex + down]?.cells[from.cellIndex + across];
  const link = cell?.querySelector("a");
  return isShown(link) ? link : cell && nextLink(table, cell, [down, across]);
}

document.querySelectorAll(".crosstable").forEach(steerByArrows);
