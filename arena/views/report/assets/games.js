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
  panel.games.append(run.players === 2 ? duelList(rank, rival) : seedList(rank, rival));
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

/** The listed games of one agent or two, and how many they played in all. */
function gamesOf(...ranks) {
  const listing = run.listings[ranks.toSorted((a, b) => a - b).join("-")];
  const games = (listing?.rows ?? []).map(([round, length, ending, culprit, ...scores], index) => ({
    number: listing.first + index,
    seats: index % 2 ? listing.seats.toReversed() : listing.seats,
    forfeit: culprit < 0 ? null : run.endings[ending],
    round,
    length,
    scores,
  }));
  return { games, total: listing?.total ?? 0 };
}

function duelList(rank, rival) {
  const { games, total } = gamesOf(rank, rival);
  const row = (game) => {
    const seat = game.seats.indexOf(rank);
    const result = outcome(game.scores[seat], game.scores[1 - seat]);
    if (game.forfeit) result.push(" ", forfeitTag(game));
    return {
      games: [game],
      cells: [game.number, result, seat ? "Second" : "First", figure(game.length), gameLink(game)],
    };
  };
  return gameList(["Game", nameOf(rank), "Seat", "Moves", ""], games.map(row), total);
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

const forfeitTag = (game) => element("span", { className: "tag" }, game.forfeit);
const scoreOf = (game) =>
  element("span", { className: "score" }, game.forfeit ? forfeitTag(game) : figure(game.scores[0]));
const hasReplay = (game) => game.number in run.replays;

function gameLink(game) {
  const [className, word] = hasReplay(game) ? ["watch", "Watch"] : ["", "Command"];
  const ariaLabel = `${word}: ${game.number}`;
  return element("a", { href: `#game-${game.number}`, className, ariaLabel }, word);
}

/** A table that grows on request. Rows that can be watched come first. */
function gameList(headings, rows, total) {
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
  if (rows.length < total) {
    list.unlisted.append(`This list has the first ${figure(rows.length)} of ${figure(total)}.`);
  }
  showMore();
  return list.content;
}
