"""Replays stored games, many at a time, and compares each with what was stored."""

from collections.abc import Iterator

import numpy as np

from arena.engine.forfeits import NEVER, eliminate_culprits, plays_on, with_culprits_last
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.records import ENDINGS, FINISHED, LIMIT, NOBODY, FinishedGames
from arena.engine.referee import games_at_once
from arena.engine.rules import Array

_UNFINISHED = -1


def disagreements(game: Game, games: FinishedGames) -> Iterator[tuple[int, str]]:
    """The index of each game that does not replay as stored, and what differs."""
    size = games_at_once(game, [])
    for start in range(0, len(games), size):
        part = games.part(start, min(start + size, len(games)))
        for index, reason in sorted(_compare(game, part).items()):
            yield start + index, reason


def _compare(game: Game, games: FinishedGames) -> dict[int, str]:
    stored, lengths = games.outcomes, np.diff(games.offsets)
    live = _replay(game, games, lengths)
    steps, scores, culprits = live.column("steps"), live.column("score"), stored["culprit"]
    endings = np.where(live.column("truncated"), LIMIT, FINISHED)
    endings = np.where(live.column("done"), endings, _UNFINISHED)

    forfeited = culprits != NOBODY
    for row, forfeits in games.forfeits.items():
        scores[row] = with_culprits_last(game, scores[row], [each.seat for each in forfeits])
    # A game that the rules themselves ended with a foul is finished, like one that plays on.
    finished = np.full(len(games), plays_on(game))
    unnoted = []
    for row, state in enumerate(live.states) if game.rules.fouls else ():
        finished[row] |= bool(fouls := game._fouls(state))
        if not set(fouls) <= {each.seat for each in games.forfeits.get(row, ())}:
            unnoted.append(row)
    # An agent that cannot start forfeits before the first move, whoever has it.
    blameable = (culprits == live.column("player")) | (lengths == games.openings) | finished
    rightly_ended = np.where(
        forfeited,
        ((endings == _UNFINISHED) != finished) & ~np.isin(stored["ending"], [FINISHED, LIMIT]),
        endings == stored["ending"],
    )
    rightly_scored = np.isclose(scores, stored["scores"], rtol=1e-12, atol=1e-12).all(axis=1)

    # A later reason is the cause of an earlier one, and replaces it.
    reasons = {}
    for row in np.flatnonzero(~rightly_scored).tolist():
        found = scores[row].tolist()
        reasons[row] = f"stored scores {stored['scores'][row].tolist()}, replayed {found}"
    for row in np.flatnonzero(forfeited & ~blameable).tolist():
        reasons[row] = f"seat {culprits[row]} is blamed, but was not to move"
    reasons |= dict.fromkeys(unnoted, "a seat is disqualified, but is not stored as a culprit")
    for row in np.flatnonzero(~rightly_ended).tolist():
        ending = "unfinished" if endings[row] == _UNFINISHED else ENDINGS[endings[row]]
        reasons[row] = f"stored ending '{ENDINGS[stored['ending'][row]]}', replayed '{ending}'"
    for row in np.flatnonzero(steps < lengths).tolist():
        flaw = "is illegal" if endings[row] == _UNFINISHED else "comes after the end"
        reasons[row] = f"the action at step {steps[row] + 1} {flaw}"
    return reasons


def _replay(game: Game, games: FinishedGames, lengths: Array) -> LiveGames:
    """Each game stops where its actions run out, or at the first that cannot be played."""
    seeds = np.ascontiguousarray(games.outcomes["seed"])
    live, playable = LiveGames(game, seeds, seeds), lengths.copy()
    actions = games.actions.astype(
        object if game.rules.json else np.int64 if game.discrete else np.float32
    )
    forfeit_steps = np.full((len(games), game.players), NEVER)
    for row, forfeits in games.forfeits.items() if plays_on(game) else ():
        for forfeit in forfeits:
            forfeit_steps[row, forfeit.seat] = forfeit.step
    eliminate_culprits(live, forfeit_steps)
    for step in range(int(lengths.max())):
        batch = live.batch()
        batch = batch.where(playable[batch.rows] > step)
        legal = live.play(batch, actions[games.offsets[batch.rows] + step])
        playable[batch.rows[~legal]] = step
        eliminate_culprits(live, forfeit_steps)
    return live
