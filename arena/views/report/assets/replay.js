// The panel that plays one of the games in the page.

/** A chosen game, or one of a board game's others. */
function replayOf(id) {
  if (Object.hasOwn(run.replays, id)) return run.replays[id];
  const listing = run.listings.find((each) => id.startsWith(`${each.id}-`));
  const game = listing && gamesIn(listing).find((each) => each.id === id);
  if (!game || game.slot === null) return null;
  const seats = Array.from({ length: run.players }, (_, seat) => seat % game.seats.length);
  const players = seats.map((seat) => nameOf(game.seats[seat]));
  return { slot: game.slot, players, gaps: [], secondsPerFrame: run.board.secondsPerFrame };
}

function gamePanel(id) {
  const replay = replayOf(id);
  if (!replay) {
    // The address may be anybody's, so only an id goes into a command.
    const isId = /^[0-9a-f]{12}-\d+-\d$/.test(id);
    return absentPanel(`This page holds no game with the id “${id}”.`, isId && id);
  }
  const panel = stamp("replay-panel");
  panel.id.append(id);
  panel.content.querySelector("code")?.append(`${run.replayCommand} ${id}`);
  if (replay.why) panel.why.append(` · ${replay.why}`);
  setStage(panel, replay.players, run.canvas);

  const images = run.canvas && readJson("images");
  const start = (unpacked) => {
    const whole = { ...replay, ...unpacked };
    markMistakes(id, whole, panel);
    return new Player(whole, panel, images);
  };
  const player = replay.slot === null ? start() : boardReplay(replay.slot, replay.players).then(start);
  const onKey = (event) => {
    if (takesKey(event)) Promise.resolve(player).then((ready) => ready.press(event.key));
  };
  return { ...panel, onKey };
}
