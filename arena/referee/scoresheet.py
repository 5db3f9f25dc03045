"""Notes moves as they are played, across many games at once, and sorts them into records."""

import io
from collections import defaultdict

import numpy as np

from arena.engine.agent import Forfeit
from arena.engine.chance import derive_key, derive_keys
from arena.engine.game import Game
from arena.engine.kernels import kernel
from arena.engine.rules import Array
from arena.engine.table import Table
from arena.referee.actions import action_type
from arena.referee.records import ENDINGS, NOBODY, Games, action_offsets, outcome_type

MAX_DETAIL = 4000


class MoveLog:
    """The moves on one table. Only bytes are copied until the end, as this runs on every turn."""

    def __init__(self, game: Game) -> None:
        self._action_type = np.int64 if game.discrete else np.float32
        self._rows: list[bytes] = []
        self._actions: list[bytes] = []
        self._rows_by_seat: list[list[bytes]] = [[] for _ in range(game.players)]

    def note(self, rows: Array, actions: Array, seat: int | None) -> None:
        """`seat` is None for an opening's moves, which nobody chose."""
        self._rows.append(row_bytes := rows.tobytes())
        self._actions.append(actions.tobytes())
        if seat is not None:
            self._rows_by_seat[seat].append(row_bytes)

    def in_order(self) -> tuple[Array, Array]:
        rows = np.frombuffer(b"".join(self._rows), np.int64)
        return rows, np.frombuffer(b"".join(self._actions), self._action_type)

    def counts(self, games: int) -> Array:
        """How many moves each seat chose in each game."""
        rows = [np.frombuffer(b"".join(each), np.int64) for each in self._rows_by_seat]
        return np.array([np.bincount(each, minlength=games) for each in rows])


class Scoresheet:
    """Games are known by their numbers, which are their places in the finished `Games`."""

    def __init__(self, game: Game, seeds: Array, opening: int) -> None:
        self._game = game
        self._opening = opening
        self._action_type = action_type(game)
        self._outcomes = np.zeros(len(seeds), outcome_type(game.players))
        self._outcomes["seed"] = seeds
        self._outcomes["culprit"] = NOBODY
        self._numbers, self._actions = io.BytesIO(), io.BytesIO()
        self._stats: dict[str, Array] = defaultdict(lambda: np.full(len(seeds), np.nan))
        self._details: dict[int, str] = {}

    def finish(self, numbers: Array, table: Table, log: MoveLog, seconds: Array) -> None:
        """Record the games on `table`. `seconds` is each seat's thinking time over all of them."""
        rows, actions = log.in_order()
        self._numbers.write(numbers.astype(np.int32)[rows].data)
        self._actions.write(actions.astype(self._action_type.base).data)
        moves = log.counts(len(numbers))
        # A batch is timed as a whole, so each move is charged an equal share.
        seconds = moves * (seconds / np.maximum(moves.sum(axis=1), 1))[:, None]
        scores = table.column("score")
        if not np.isfinite(scores).all():
            raise self._game.fault(ValueError("a score is not a finite number"))
        self._outcomes["scores"][numbers] = scores
        self._outcomes["ending"][numbers] = table.column("truncated") * ENDINGS.index("limit")
        self._outcomes["moves"][numbers] = moves.T
        self._outcomes["seconds"][numbers] = seconds.T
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
        numbers = np.frombuffer(self._numbers.getvalue(), np.int32)
        noted = np.frombuffer(self._actions.getvalue(), np.uint8)
        width = self._action_type.itemsize
        offsets = action_offsets(self._outcomes, self._opening) * width
        actions, fingerprints = _sort_by_game(numbers, noted, width, offsets)
        for scores in self._outcomes["scores"].T:
            bits = (scores + 0.0).view(np.int64)
            fingerprints = derive_keys(fingerprints ^ bits, bits >> 62)
        self._outcomes["fingerprint"] = fingerprints
        actions = np.frombuffer(actions.data, self._action_type)
        return Games(self._outcomes, self._opening, actions, dict(self._stats), self._details)


@kernel
def _sort_by_game(numbers: Array, noted: Array, width: int, offsets: Array) -> tuple[Array, Array]:
    """The bytes of each game's actions end to end, and a hash of each game's."""
    actions = np.empty(len(noted), np.uint8)
    hashes = np.zeros(len(offsets) - 1, np.int64)
    ends = offsets.copy()
    for index in range(len(numbers)):
        number = numbers[index]
        for byte in range(index * width, (index + 1) * width):
            actions[ends[number]] = noted[byte]
            hashes[number] = derive_key(hashes[number], noted[byte])
            ends[number] += 1
    return actions, hashes
