// Unpacks a board game's positions, as `boards.py` packed them, into a replay's frames.

let boardBatches;

async function inflate([width, text]) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const Numbers = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[width];
  return new Numbers(await new Response(stream).arrayBuffer());
}

/** The frames of the game in a slot, and the detail of its forfeit. */
async function boardReplay(slot, players) {
  boardBatches ??= readJson("boards");
  const batch = boardBatches.findLast(({ first }) => first <= slot);
  const [lengths, captions, gaps, symbols] = await Promise.all(
    [batch.frames, batch.captions, batch.gaps, batch.symbols].map(inflate),
  );
  const { cells, pictures } = run.board;
  const game = slot - batch.first;
  const start = lengths.subarray(0, game).reduce((sum, length) => sum + length, 0);
  const said = [...captions.subarray(start, start + lengths[game])].map(
    (index) => run.board.captions[index],
  );
  const frames = said.map(({ text, scores }) => ({
    caption: text.replace(/\{(\d)\}/g, (_, seat) => players[seat]),
    scores,
    view: [],
  }));

  const patch = (cell, symbol) => [pictures[cell][symbol - 1], ...cells[cell]];
  frames[0].view.push([0, 0, 0, ...run.canvas]); // It shows symbol 1 in every cell.
  let place = 0;
  for (const [index, gap] of gaps.entries()) {
    place += gap;
    const frame = frames[Math.floor(place / cells.length) - start];
    frame?.view.push(patch(place % cells.length, symbols[index]));
  }
  return { frames, detail: said.at(-1).detail };
}
