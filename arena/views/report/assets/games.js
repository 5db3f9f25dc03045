// The panels of an agent and of a pairing, with their lists of games. Agents are named by rank.

const ROWS_AT_ONCE = 50;
const OUTCOMES = { 1: ["win", "Won"], 0: ["draw", "Drawn"], "-1": ["loss", "Lost"] };

const nameOf = (rank) => run.agents[rank - 1];
const rankOf = (name) => run.agents.indexOf(name) + 1;
const agentLink = (rank) =>
  element("a", { className: "agent", href: addressOf("agent", nameOf(rank)) }, nameOf(rank));

/** For an address that leads nowhere. `id` is a game's. */
function absentPanel(reason, id) {
  const panel = stamp("absent-panel");
  panel.reason.append(reason);
  if (id) panel.elsewhere?.querySelector("code").append(`${run.replayCommand} ${id}`);
  else panel.elsewhere?.remove();
  return panel;
}

function agentPanel(name) {
  const rank = rankOf(name);
  if (!rank) return absentPanel(`No agent here is called “${name}”.`);
  const panel = stamp(`agent-${rank}-panel`);
  for (const [index, rival] of run.agents.entries()) {
    const record = recordOf(rank, index + 1);
    if (!record) continue;
    const link = element("a", { href: addressOf("pairing", name, rival) }, rival);
    const row = [element("dt", {}, link), element("dd", {}, tally(record))];
    for (const part of row) part.dataset.name = rival;
    panel.opponents.append(...row);
  }
  panel.episodes?.append(episodeList(rank));
  return panel;
}

function pairingPanel(name, rivalName = "") {
  const missing = [name, rivalName].find((each) => !rankOf(each));
  if (missing !== undefined) return agentPanel(missing);
  const [rank, rival] = [rankOf(name), rankOf(rivalName)];
  const record = recordOf(rank, rival);
  if (!record) return absentPanel(`“${name}” and “${rivalName}” have not met.`);
  const panel = stamp("pairing-panel");
  panel.agent.append(agentLink(rank));
  panel.rival.append(agentLink(rival));
  panel.tally.append(tally(record));
  panel.games.append(run.groupSize > 1 ? duelList(rank, rival) : seedList(rank, rival));
  return panel;
}

/** Wins, draws and losses. */
function recordOf(rank, rival) {
  return run.records[`${rank}-${rival}`] ?? run.records[`${rival}-${rank}`]?.toReversed();
}

function tally(record) {
  const { content } = stamp("tally");
  record.forEach((count, index) => {
    content.querySelector(".split").children[index].style.flex = count;
    content.querySelector(".counts").children[index].firstChild.data = figure(count);
  });
  return content;
}

function gamesIn({ id, seats, rows, slots }) {
  return rows.map(([round, length, ending, culprits, ...scores], index) => ({
    id: `${id}-${round}-${index % seats.length}`,
    seats: seats.map((_, seat) => seats[(seat + index) % seats.length]),
    forfeit: culprits ? run.endings[ending] : null,
    slot: slots[index] ?? null,
    culprits,
    round,
    length,
    scores,
  }));
}

/** The listed games that hold all these agents, and how many such games there are. */
function gamesOf(...ranks) {
  const listings = run.listings.filter(({ seats }) => ranks.every((rank) => seats.includes(rank)));
  const total = listings.reduce((sum, listing) => sum + listing.total, 0);
  return { games: listings.flatMap(gamesIn), total };
}

/** A row for each comparison, of which a game has several if an agent has several seats. */
function duelList(rank, rival) {
  const { games, total } = gamesOf(rank, rival);
  const seatsOf = (game, agent) => [...game.seats.keys()].filter((s) => game.seats[s] === agent);
  const row = (game, seat, other) => {
    const result = outcome(game.scores[seat], game.scores[other]);
    if (game.culprits & ((1 << seat) | (1 << other))) result.push(blame(game));
    const cells = [game.round, result, run.seatNames[seat], figure(game.length), gameLink(game)];
    return { games: [game], cells };
  };
  const rows = games.flatMap((game) =>
    seatsOf(game, rank).flatMap((seat) => seatsOf(game, rival).map((o) => row(game, seat, o))),
  );
  return gameList(["Round", nameOf(rank), "Seat", "Moves", ""], rows, total, games.length);
}

function episodeList(rank) {
  const { games, total } = gamesOf(rank);
  const row = (game) => ({
    games: [game],
    cells: [game.round, scoreOf(game), figure(game.length), gameLink(game)],
  });
  return gameList(["Round", "Score", "Steps", ""], games.map(row), total);
}

/** Two agents' episodes on the same seeds. */
function seedList(rank, rival) {
  const [ours, theirs] = [gamesOf(rank), gamesOf(rival)];
  const byRound = new Map(theirs.games.map((game) => [game.round, game]));
  const merit = (game) => (game.forfeit ? -Infinity : game.scores[0]);
  const row = (...games) => ({
    games,
    cells: [
      games[0].round,
      outcome(...games.map(merit)),
      ...games.map((game) => [scoreOf(game), " ", gameLink(game)]),
    ],
  });
  const shared = ours.games.filter((game) => byRound.has(game.round));
  const rows = shared.map((game) => row(game, byRound.get(game.round)));
  const headings = ["Round", "Result", nameOf(rank), nameOf(rival)];
  return gameList(headings, rows, Math.min(ours.total, theirs.total));
}

function outcome(ours, theirs) {
  const [className, word] = OUTCOMES[(ours > theirs) - (ours < theirs)];
  return [element("i", { className }), word];
}

function blame({ seats, forfeit, culprits }) {
  const guilty = seats.filter((_, seat) => culprits & (1 << seat));
  // Only the first forfeit's reason is listed, so a game with several names none.
  const reason = guilty.length > 1 ? "" : ` (${forfeit})`;
  const names = [...new Set(guilty)].map(nameOf).join(" and ");
  return element("small", { className: "alarm" }, `${names} forfeited${reason}`);
}

const forfeitTag = ({ forfeit }) => element("span", { className: "tag" }, forfeit);
const scoreOf = (game) =>
  element("span", { className: "score" }, game.forfeit ? forfeitTag(game) : figure(game.scores[0]));
const hasReplay = (game) => game.slot !== null || Object.hasOwn(run.replays, game.id);

/** A game that the page does not hold has only its id, for whoever has the run. */
function gameLink(game) {
  const { id } = game;
  if (!hasReplay(game)) return run.replayCommand ? element("code", {}, id) : "";
  const properties = { href: addressOf("game", id), className: "watch", ariaLabel: `Watch ${id}` };
  return element("a", properties, "Watch");
}

/** A table that grows on request. Rows that can be watched come first. */
function gameList(headings, rows, total, listed = rows.length) {
  const list = stamp("game-list");
  const waiting = rows.toSorted((a, b) => b.games.some(hasReplay) - a.games.some(hasReplay));
  const showMore = () => {
    for (const { cells } of waiting.splice(0, ROWS_AT_ONCE)) {
      const row = list.rows.insertRow();
      for (const cell of cells) row.insertCell().append(...[cell].flat());
    }
    list.more.hidden = !waiting.length;
  };
  list.headings.append(...headings.map((text) => element("th", { scope: "col" }, text)));
  list.more.addEventListener("click", () => {
    const before = list.rows.rows.length;
    showMore();
    // The button has moved out of sight, or is gone. Reading goes on from the first new row.
    Object.assign(list.rows.rows[before], { tabIndex: -1 }).focus();
  });
  if (listed < total) {
    list.unlisted.append(`This list has the first ${figure(listed)} of ${figure(total)}.`);
  }
  showMore();
  return list.content;
}
