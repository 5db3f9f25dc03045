// Search boxes, each of which hides the rows or the columns whose names do not match.

/** Without case or accents, so that "zoe" finds "Zoë". */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

document.addEventListener("input", ({ target: box }) => {
  if (!box.matches(".find")) return;
  const words = plain(box.value).split(/\s+/);
  const candidates = [...document.querySelectorAll(box.dataset.among)];
  for (const each of candidates) {
    const name = plain(each.dataset.name);
    const hidden = !words.every((word) => name.includes(word));
    const column = each.matches("th") && [...each.closest("table").rows];
    const parts = column ? column.map((row) => row.cells[each.cellIndex]) : [each];
    for (const part of parts) part.hidden = hidden;
  }
  const found = candidates.filter(({ hidden }) => !hidden).length;
  const table = candidates[0]?.closest("table");
  if (candidates[0]?.matches("th")) table.style.setProperty("--columns", found);
  table?.classList.toggle("searched", found < candidates.length);
  table?.dispatchEvent(new Event("searched"));
  box.ariaInvalid = !found;
});
