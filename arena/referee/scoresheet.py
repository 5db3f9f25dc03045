"""Gathers the games of several tables into records."""

from collections import defaultdict

import numpy as np

from arena.engine.agent import Forfeit
from arena.engine.chance import derive_key
from arena.engine.game import Game
from arena.engine.kernels import kernel
from arena.engine.rules import Array
from arena.engine.states import States
from arena.engine.table import Table
from arena.referee.actions import action_type
from arena.referee.moves import Moves
from arena.referee.records import (
    ENDINGS,
    FINISHED,
    LIMIT,
    NOBODY,
    Games,
    action_offsets,
    outcome_type,
)
from arena.stats.distinct import FINGERPRINT_RANGE

MAX_DETAIL = 4000
# The FNV-1a hash, cut to the range of a fingerprint.
_FNV_BASIS, _FNV_PRIME, _HASH_MASK = 0x0BF29CE484222325, 0x100000001B3, FINGERPRINT_RANGE - 1


class Scoresheet:
    """Games are known by their numbers, which are their places in the finished `Games`."""

    def __init__(self, game: Game, seeds: Array, opening: int) -> None:
        self._game = game
        self._opening = opening
        self._action_type = action_type(game)
        self._outcomes = np.zeros(len(seeds), outcome_type(game.players))
        self._outcomes["seed"] = seeds
        self._played: list[tuple[Array, Array]] = []
        self._stats: dict[str, Array] = defaultdict(lambda: np.full(len(seeds), np.nan))
        self._details: dict[int, str] = {}

    def finish(self, numbers: Array, table: Table, moves: Moves, seconds: Array) -> None:
        """Record the games on `table`. `seconds` is each seat's thinking time over all of them."""
        self._played.append((numbers, moves.actions))
        # A batch is timed as a whole, so each move is charged an equal share.
        shares = seconds / np.maximum(moves.counts.sum(axis=1), 1)
        if not table.run(_record, numbers, moves.counts, shares, self._outcomes):
            raise self._game.fault(
                ValueError("a score is not a finite number, one for each player")
            )
        if stats := self._game.rules.stats:
            try:
                for number, state in zip(numbers.tolist(), table.states, strict=True):
                    for name, value in stats(state).items():
                        self._stats[name][number] = value
            except Exception as error:
                raise self._game.fault(error) from error

    def forfeit(self, number: int, seat: int, forfeit: Forfeit) -> None:
        outcome = self._outcomes[number]
        outcome["ending"], outcome["culprit"] = ENDINGS.index(forfeit.reason), seat
        if self._game.players == 2:
            outcome["scores"] = (-1, 1) if seat == 0 else (1, -1)
        self._details[number] = forfeit.detail[-MAX_DETAIL:]

    def games(self) -> Games:
        offsets = action_offsets(self._outcomes, self._opening) * self._action_type.itemsize
        actions = np.empty(offsets[-1], np.uint8)
        for numbers, played in self._played:
            _file(numbers, played, offsets, actions, self._outcomes)
        actions = np.frombuffer(actions.data, self._action_type)
        return Games(self._outcomes, self._opening, actions, dict(self._stats), self._details)


@kernel
def _record(
    game: Game, states: States, numbers: Array, counts: Array, shares: Array, outcomes: Array
) -> bool:
    """Returns whether every game has a finite score for each player."""
    finite = True
    for row in range(len(states)):
        state, outcome = states[row], outcomes[numbers[row]]
        outcome["ending"] = LIMIT if state["truncated"] else FINISHED
        outcome["culprit"] = NOBODY
        finite &= len(state["score"]) == game.players
        for seat in range(game.players):
            outcome["scores"][seat] = state["score"][seat]
            outcome["moves"][seat] = counts[seat, row]
            outcome["seconds"][seat] = counts[seat, row] * shares[seat]
            finite &= np.isfinite(outcome["scores"][seat])
    return finite


@kernel
def _file(numbers: Array, played: Array, offsets: Array, actions: Array, outcomes: Array) -> None:
    """Copy each game's bytes to their place in `actions`, and take its fingerprint."""
    read = 0
    for number in numbers:
        key, filed = _FNV_BASIS, actions[offsets[number] : offsets[number + 1]]
        for place, byte in enumerate(played[read : read + len(filed)]):
            filed[place] = byte
            key = ((key ^ int(byte)) * _FNV_PRIME) & _HASH_MASK
        read += len(filed)
        for score in outcomes[number]["scores"]:
            bits = int(np.float64(score + 0.0).view(np.int64))
            key = derive_key(key ^ bits, bits >> 62)
        outcomes[number]["fingerprint"] = key
