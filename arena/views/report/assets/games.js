// The panels of an agent and of a pairing, with their lists of games. Agents are named by rank.

const ROWS_AT_ONCE = 50;
const OUTCOMES = { 1: ["win", "Won"], 0: ["draw", "Drawn"], "-1": ["loss", "Lost"] };

const nameOf = (rank) => run.agents[rank - 1];
const agentLink = (rank) =>
  element("a", { className: "agent", href: `#agent-${rank}` }, nameOf(rank));

function agentPanel(rank) {
  if (!nameOf(rank)) return null;
  const { content, opponents, episodes } = stamp(`agent-${rank}-panel`);
  for (let rival = 1; rival <= run.agents.length; rival++) {
    const record = recordOf(rank, rival);
    if (!record) continue;
    const link = element("a", { href: `#pairing-${rank}-${rival}` }, nameOf(rival));
    opponents.append(element("dt", {}, link), element("dd", {}, tally(record)));
  }
  episodes?.append(episodeList(rank));
  return content;
}

function pairingPanel(rank, rival) {
  const record = recordOf(rank, rival);
  if (!record) return null;
  const panel = stamp("pairing-panel");
  panel.agent.append(agentLink(rank));
  panel.rival.append(agentLink(rival));
  panel.tally.append(tally(record));
  panel.games.append(run.groupSize > 1 ? duelList(rank, rival) : seedList(rank, rival));
  return panel.content;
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

/** The listed games that hold all these agents, and how many such games there are. */
function gamesOf(...ranks) {
  const listings = run.listings.filter(({ seats }) => ranks.every((rank) => seats.includes(rank)));
  const games = listings.flatMap(({ first, seats, rows }) =>
    rows.map(([round, length, ending, culprits, ...scores], index) => ({
      number: first + index,
      seats: seats.map((_, seat) => seats[(seat + index) % seats.length]),
      forfeit: culprits ? run.endings[ending] : null,
      culprits,
      round,
      length,
      scores,
    })),
  );
  return { games, total: listings.reduce((sum, { total }) => sum + total, 0) };
}

/** A row for each comparison, of which a game has several if an agent has several seats. */
function duelList(rank, rival) {
  const { games, total } = gamesOf(rank, rival);
  const seatsOf = (game, agent) => [...game.seats.keys()].filter((s) => game.seats[s] === agent);
  const row = (game, seat, other) => {
    const result = outcome(game.scores[seat], game.scores[other]);
    if (game.culprits & ((1 << seat) | (1 << other))) result.push(" ", forfeitTag(game));
    const cells = [game.number, result, run.seatNames[seat], figure(game.length), gameLink(game)];
    return { games: [game], cells };
  };
  const rows = games.flatMap((game) =>
    seatsOf(game, rank).flatMap((seat) => seatsOf(game, rival).map((o) => row(game, seat, o))),
  );
  return gameList(["Game", nameOf(rank), "Seat", "Moves", ""], rows, total, games.length);
}

function episodeList(rank) {
  const { games, total } = gamesOf(rank);
  const row = (game) => ({
    games: [game],
    cells: [game.number, scoreOf(game), figure(game.length), gameLink(game)],
  });
  return gameList(["Episode", "Score", "Steps", ""], games.map(row), total);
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
      ...games.map((game) => [scoreOf(game), gameLink(game)]),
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

// Only the first forfeit's reason is listed, so a game with several names none.
const forfeitTag = ({ forfeit, culprits }) =>
  element("span", { className: "tag" }, culprits & (culprits - 1) ? "forfeit" : forfeit);
const scoreOf = (game) =>
  element("span", { className: "score" }, game.forfeit ? forfeitTag(game) : figure(game.scores[0]));
const hasReplay = (game) => game.number in run.replays;

function gameLink(game) {
  const [className, word] = hasReplay(game) ? ["watch", "Watch"] : ["", "Command"];
  const ariaLabel = `${word}: ${game.number}`;
  return element("a", { href: `#game-${game.number}`, className, ariaLabel }, word);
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
  list.more.addEventListener("click", showMore);
  if (listed < total) {
    list.unlisted.append(`This list has the first ${figure(listed)} of ${figure(total)}.`);
  }
  showMore();
  return list.content;
}
