"""The Swiss system: in each stage, entrants play those near them whom they have not yet met."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from arena.engine.chance import derive_keys, text_key
from arena.engine.rules import Array
from arena.errors import InputError
from arena.store.run import Run, Wave
from arena.tournament.schedules.base import RatedSchedule, drawn_order, in_new_rounds

_MOST_TRIES = 20_000


class Swiss(RatedSchedule):
    def check(self, run: Run) -> None:
        super().check(run)
        if run.budget is not None and _stages(run) < 1:
            raise InputError(f"one Swiss stage is {_stage_games(run):,} games, past the --budget")

    def expected_games(self, run: Run) -> int:
        return _stages(run) * _stage_games(run)

    def next_wave(self, run: Run) -> Wave:
        if len(run.waves) >= _stages(run):
            return []
        order, size = drawn_order(run), run.game.group_size
        board = self.scoreboard(run).in_order(order)
        # Whole matches and a lot among equals: a finer order would sort the field by luck.
        matches_won = np.sign(board.points - board.points.T).sum(axis=1)
        lots = derive_keys(text_key("stage", run.seed, len(run.waves)), np.arange(len(order)))
        ranked = np.lexsort((lots, -matches_won)).tolist()

        played = Counter(member for wave in run.waves for each in wave for member in each.group)
        resting = sorted(ranked, key=lambda i: played[order[i]])[len(order) // size * size :]
        playing = [each for each in ranked if each not in resting]
        groups = _new_pairs(playing, board.games > 0) if size == 2 else None
        groups = groups or _least_met(playing, board.games, size)
        return in_new_rounds(run, [([order[i] for i in each], _rounds(run)) for each in groups])


def _usual_stages(run: Run) -> int:
    """Enough to leave one unbeaten, and two more to sort the rest, while new rivals are easy."""
    agents = len(run.entrants)
    return min(math.ceil(math.log2(agents)) + 2, math.ceil(agents / 2))


def _stages(run: Run) -> int:
    if run.budget is not None:
        return run.budget // _stage_games(run)
    return run.stages or _usual_stages(run)


def _rounds(run: Run) -> int:
    """Of a group in one stage. With three or more seats, `--games` is for the whole run."""
    if run.game.group_size == 2:
        return run.rounds
    return math.ceil(run.rounds / (run.stages or _usual_stages(run)))


def _stage_games(run: Run) -> int:
    size = run.game.group_size
    return len(run.entrants) // size * size * _rounds(run)


def _new_pairs(ranked: list[int], met: Array) -> list[list[int]] | None:
    """From the top, each gets the next entrant that leaves everyone a new rival. None if stuck."""
    tries = itertools.count()

    def pairings(left: list[int]) -> Iterator[list[list[int]]]:
        if not left:
            yield []
        for rival in left[1:]:
            if not met[left[0], rival] and next(tries) < _MOST_TRIES:
                rest = [each for each in left[1:] if each != rival]
                yield from ([[left[0], rival], *pairs] for pairs in pairings(rest))

    return next(pairings(ranked), None)


def _least_met(ranked: list[int], games: Array, size: int) -> list[list[int]]:
    """From the top, each is joined by those it has met least, of the next few."""
    groups, left = [], list(ranked)
    while left:
        groups.append(group := [left.pop(0)])
        while len(group) < size:
            near = left[: 3 * size]
            group.append(left.pop(int(games[group][:, near].sum(axis=0).argmin())))
    return groups
