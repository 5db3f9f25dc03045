// The crosstable is one stop for Tab, and the arrow keys move within it.

const DIRECTIONS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function steerByArrows(table) {
  const links = table.querySelectorAll("a");
  for (const link of links) link.tabIndex = -1;
  let stop = table.querySelector("td a") ?? links[0];
  stop.tabIndex = 0;

  table.addEventListener("focusin", ({ target }) => {
    stop.tabIndex = -1;
    stop = target;
    stop.tabIndex = 0;
  });
  table.addEventListener("keydown", (event) => {
    if (!(event.key in DIRECTIONS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    nextLink(table, event.target.closest("td, th"), DIRECTIONS[event.key])?.focus();
  });
}

/** Passes over the diagonal, and over pairings that have no games. */
function nextLink(table, from, [down, across]) {
  const cell = table.rows[from.parentElement.rowIndex + down]?.cells[from.cellIndex + across];
  return cell && (cell.querySelector("a") ?? nextLink(table, cell, [down, across]));
}

document.querySelectorAll(".crosstable").forEach(steerByArrows);
