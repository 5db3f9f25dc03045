"""Spends a budget of games where they do most to settle the ranking."""

import math
from collections.abc import Iterator

import numpy as np

from arena.engine.chance import derive_keys, text_key
from arena.engine.rules import Array
from arena.errors import InputError
from arena.results.scoreboard import Scoreboard
from arena.results.stats.special import expit
from arena.store.run import Run, Wave
from arena.tournament.schedules.base import RatedSchedule, drawn_order, in_new_rounds

_GROWTH = 1 / 8  # A wave adds this share to the games so far.
_FIXTURES_EACH = 3  # In one wave, for the average entrant.
_LEAST_SHARE = 1 / 2  # Of the mean number of games. Anyone with less plays first.
_SWEEP = 16  # So many games, all won by one side, settle a pair's order.


class Adaptive(RatedSchedule):
    """It keeps a stored run's games, and chooses only the further ones."""

    def check(self, run: Run) -> None:
        super().check(run)
        size, kept = run.game.group_size, self._kept(run)
        new = len(run.entrants) - len({member for each in kept for member in each.group})
        spent = size * sum(stop - start for _, start, stop in kept)
        least = spent + size * (new if kept else math.ceil(new / size))
        if self.expected_games(run) < least:
            raise InputError(f"--budget must be at least {least:,} for every entrant to play")

    def expected_games(self, run: Run) -> int:
        """With no budget: half of a round robin's, or with three or more seats as many."""
        size, agents = run.game.group_size, len(run.entrants)
        usual = run.rounds * agents * (max(agents - 1, 2) if size == 2 else 2) // 2
        return (run.budget or max(usual, size * agents)) // size * size

    def next_wave(self, run: Run) -> Wave:
        if not run.waves and (kept := self._kept(run)):
            return kept
        size, order = run.game.group_size, drawn_order(run)
        left = (self.expected_games(run) - run.planned_games) // size
        if left < 1:
            return []
        groups, key = [], text_key("wave", run.seed, run.round_count)
        for members, rounds in _choose(self.scoreboard(run).in_order(order), size, key):
            if rounds := min(rounds, left):
                groups.append(([order[each] for each in members], rounds))
                left -= rounds
        return in_new_rounds(run, groups)

    def _kept(self, run: Run) -> Wave:
        kept, left = [], self.expected_games(run) // run.game.group_size
        for fixture in self.stored_fixtures(run):
            if rounds := min(fixture.stop - fixture.start, left):
                kept.append(fixture._replace(stop=fixture.start + rounds))
                left -= rounds
        return kept


def _choose(board: Scoreboard, size: int, key: int) -> Iterator[tuple[list[int], int]]:
    """The next wave's groups, each with its number of rounds, the most pressing first."""
    played = _rounds_played(board, size)
    pairer = _Pairer(board, key, _nearness(float(played.mean()), size))
    if (behind := played <= _LEAST_SHARE * played.mean()).any():
        # By small steps, since a newcomer's first results show whom it should play next.
        for agent in played.argsort(kind="stable").tolist():
            if behind[agent]:
                rounds = max(1, int(played[agent]) // 2)
                group = pairer.take([agent], size, rounds, prefer=behind & (played == 0))
                behind[group] = False
                yield group, rounds
        return
    fewest = math.ceil(len(played) / size)
    total = max(fewest, int(_GROWTH * played.sum() / size))
    count = min(total, _FIXTURES_EACH * fewest)
    for _ in range(count):
        yield pairer.take([], size, total // count, prefer=behind), total // count


def next_group(board: Scoreboard, size: int, key: int, wanting: Array, prefer: Array) -> list[int]:
    """For a ladder, which has no waves: one of those `wanting` games, and then its rivals."""
    played = _rounds_played(board, size)
    pairer = _Pairer(board, key, _nearness(float(played.mean()), size))
    behind = wanting & (played <= _LEAST_SHARE * played.mean())
    need = np.where(behind, -played, -np.inf) if behind.any() else wanting * (1 + pairer.gains)
    return pairer.take([int(need.argmax())], size, 1, prefer)


def _rounds_played(board: Scoreboard, size: int) -> Array:
    """By each entrant. A round is `size` games, each compared with `size - 1` rivals."""
    rounds: Array = board.games.sum(axis=1) // (size * (size - 1))
    return rounds


def _nearness(rounds: float, size: int) -> float:
    """Rivals are drawn by lot, weighted by this power of a game's information.

    Always taking the nearest would stretch the scale: a gap that is wide by luck gets no more
    games, and nothing spans it. That matters more as the noise shrinks, and in larger groups.
    """
    return (3 + 4 * min(1, 20 / max(rounds, 1))) / (size - 1)


class _Pairer:
    """A game's gain is how far it would cut the expected number of misordered pairs."""

    def __init__(self, board: Scoreboard, key: int, nearness: float) -> None:
        self._key, self._nearness = key, nearness
        model = board.model()
        strengths = model.fit()
        hessian = model.hessian(strengths)
        covariance = np.linalg.inv(hessian)
        gaps = strengths[:, None] - strengths
        variances = _of_differences(covariance) + np.eye(len(gaps))
        # A pair matters by the chance that its gap is near enough to zero to change sign.
        doubt = np.exp(-np.minimum(gaps**2 / variances / 2, 200)) / np.sqrt(variances)
        np.fill_diagonal(doubt, 0)
        # The gap to a bot that always loses stays unsure in size, but not in sign.
        swept = (board.games >= _SWEEP) & (board.points == 0)
        doubt[swept | swept.T] *= 1e-9
        weights = np.diag(doubt.sum(axis=1)) - doubt
        chance = expit(gaps / np.sqrt(1 + np.pi * variances / 8))  # Allowing for unsure ratings.
        self._information = chance * (1 - chance)
        reach = _of_differences(covariance @ weights @ covariance)
        gains = self._information * reach / (1 + self._information * variances)
        self.gains = (gains / gains.max()).max(axis=1).round(9)  # Or rounding would break ties.
        self._known, self._coming = np.diag(hessian), np.zeros(len(gaps))

    def take(self, group: list[int], size: int, rounds: int, prefer: Array) -> list[int]:
        """Fill `group`, which if empty begins with the entrant whose games gain most."""
        unspent = (self._known / (self._known + self._coming)) ** 2  # By this wave's games so far.
        group = group or [int((self.gains * unspent).argmax())]
        while len(group) < size:
            self._key, *keys = derive_keys(self._key, np.arange(len(unspent) + 1)).tolist()
            weights = (self._information[group].mean(axis=0) * unspent) ** self._nearness
            lots = weights / -np.log1p(-(np.array(keys) // 2**12 + 0.5) / 2**50)
            lots += prefer * lots.max()
            lots[group] = -1
            group.append(int(lots.argmax()))
        information = self._information[np.ix_(group, group)]
        self._coming[group] += rounds * size * (information.sum(axis=1) - information.diagonal())
        return group


def _of_differences(covariance: Array) -> Array:
    variances = np.diag(covariance)
    differences: Array = variances[:, None] + variances - 2 * covariance
    return differences
