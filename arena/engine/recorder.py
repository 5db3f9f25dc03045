"""Writes down moves and outcomes, in arrays because a run can have millions of games."""

import io
from array import array
from dataclasses import dataclass, replace

import numpy as np

from arena.engine.chance import derive_key, text_key
from arena.engine.compilation.kernels import kernel
from arena.engine.forfeits import SeatForfeit, with_culprits_last
from arena.engine.game import Game
from arena.engine.judged import Judgement
from arena.engine.live import LiveGames
from arena.engine.records import (
    ENDINGS,
    FINGERPRINT_RANGE,
    FINISHED,
    LIMIT,
    NOBODY,
    FinishedGames,
    action_offsets,
    action_type,
    outcome_type,
)
from arena.engine.rules import Array, Stats
from arena.engine.states import States

MAX_DETAIL, MAX_OUTPUT = 4000, 16_000
# The FNV-1a hash, cut to the range of a fingerprint.
_FNV_BASIS, _FNV_PRIME, _HASH_MASK = 0x0BF29CE484222325, 0x100000001B3, FINGERPRINT_RANGE - 1


@dataclass(frozen=True)
class Moves:
    """What was played in one `LiveGames`."""

    counts: Array
    """(seats, games): how many moves each seat chose."""
    actions: Array
    """Each game's actions, with its opening, one game after another: as bytes, or JSON texts."""


class MoveLog:
    """Only bytes are copied until the end, as this runs on every turn."""

    def __init__(self, game: Game, games: int) -> None:
        self._shape = game.players, games
        self._action_type = action_type(game)
        self._rows, self._actions = io.BytesIO(), io.BytesIO()
        self._texts: list[str] | None = [] if game.rules.json else None
        self._turn_sizes, self._turn_seats = array("q"), array("q")

    def note(self, rows: Array, actions: Array, seat: int) -> None:
        """`seat` is NOBODY for an opening's moves."""
        self._rows.write(rows.astype(np.uint32).data)
        if self._texts is None:
            self._actions.write(actions.astype(self._action_type.base).data)
        else:
            self._texts += actions.tolist()
        self._turn_sizes.append(len(rows))
        self._turn_seats.append(seat)

    def note_each(self, rows: Array, actions: Array, seats: list[int]) -> None:
        """Moves that were played one after another, each by its own seat."""
        self._rows.write(rows.astype(np.uint32).data)
        self._actions.write(actions.astype(self._action_type.base).data)
        self._turn_sizes.extend([1] * len(seats))
        self._turn_seats.extend(seats)

    def moves(self, openings: Array) -> Moves:
        rows = np.frombuffer(self._rows.getvalue(), np.uint32)
        counts = np.zeros(self._shape, np.int64)
        _count(rows, np.array(self._turn_sizes), np.array(self._turn_seats), counts)
        if self._texts is not None:
            return Moves(counts, np.array(self._texts, object)[rows.argsort(kind="stable")])
        noted, width = np.frombuffer(self._actions.getvalue(), np.uint8), self._action_type.itemsize
        lengths = (counts.sum(axis=0) + openings) * width
        return Moves(counts, _sort_by_game(rows, noted, width, np.cumsum(lengths) - lengths))


@kernel
def _count(rows: Array, turn_sizes: Array, turn_seats: Array, counts: Array) -> None:
    start = 0
    for turn in range(len(turn_sizes)):
        if turn_seats[turn] != NOBODY:
            by_game = counts[turn_seats[turn]]
            for row in rows[start : start + turn_sizes[turn]]:
                by_game[row] += 1
        start += turn_sizes[turn]


@kernel
def _sort_by_game(rows: Array, noted: Array, width: int, ends: Array) -> Array:
    actions = np.empty(len(noted), np.uint8)
    for byte in range(len(noted)):
        row = rows[byte if width == 1 else byte // width]
        actions[ends[row]] = noted[byte]
        ends[row] += 1
    return actions


class Recorder:
    """Games are known by their numbers, which are their places in `FinishedGames`."""

    def __init__(self, game: Game, seeds: Array, openings: Array) -> None:
        self._game = game
        self._openings = openings
        self._action_type = action_type(game)
        self._outcomes = np.zeros(len(seeds), outcome_type(game.players))
        self._outcomes["seed"] = seeds
        self._played: list[tuple[Array, Array]] = []
        self._stats: dict[str, Array] = {}
        self._outputs: dict[int, str] = {}
        self._forfeits: dict[int, list[SeatForfeit]] = {}

    def finish(self, numbers: Array, live: LiveGames, moves: Moves, seconds: Array) -> None:
        """Record the games in `live`. `seconds` is each seat's thinking time over all of them."""
        self._played.append((numbers, moves.actions))
        # A batch is timed as a whole, so each move is charged an equal share.
        shares = seconds / np.maximum(moves.counts.sum(axis=1), 1)
        if not live.run(_record, numbers, moves.counts, shares, self._outcomes):
            raise self._game.fault(
                ValueError("a score is not a finite number, one for each player")
            )
        if self._game.rules.team and np.ptp(self._outcomes["scores"][numbers], axis=1).any():
            raise self._game.fault(ValueError("the seats of a team have different scores"))
        try:
            self._take_stats(numbers, live)
        except Exception as error:
            raise self._game.fault(error) from error

    def charge(self, numbers: Array, seconds: Array) -> None:
        """In place of equal shares, for games that were timed apart: (games, seats)."""
        self._outcomes["seconds"][numbers] = seconds

    def judged(self, number: int, judgement: Judgement, forfeits: list[SeatForfeit]) -> None:
        outcome, output = self._outcomes[number], judgement.output
        outcome["scores"], outcome["ending"], outcome["culprit"] = (
            judgement.scores,
            FINISHED,
            NOBODY,
        )
        if len(output) > MAX_OUTPUT:
            output = f"{output[: MAX_OUTPUT // 2]}\n[...]\n{output[-MAX_OUTPUT // 2 :]}"
        self._outputs[number] = output
        self._played.append((np.array([number]), np.zeros(0, object)))
        try:
            self._note_stats(number, judgement.stats)
        except Exception as error:
            raise self._game.fault(error) from error
        if forfeits:
            self._note_forfeits(number, forfeits)

    def _take_stats(self, numbers: Array, live: LiveGames) -> None:
        if callable(stats := self._game.rules.stats or ()):
            for number, state in zip(numbers.tolist(), live.states, strict=True):
                self._note_stats(number, stats(state))
        else:
            for name in stats:
                values = live.column(name)
                self._column(name, values[0])[numbers] = values

    def _note_stats(self, number: int, stats: Stats) -> None:
        for name, value in stats.items():
            self._column(name, value)[number] = value

    def _column(self, name: str, value: object) -> Array:
        if name not in self._stats:
            seats = (self._game.players,) * np.ndim(np.asarray(value))
            self._stats[name] = np.full((len(self._outcomes), *seats), np.nan)
        return self._stats[name]

    @property
    def forfeit_count(self) -> int:
        return len(self._forfeits)

    def forfeit(self, number: int, forfeits: list[SeatForfeit]) -> None:
        outcome, seats = self._outcomes[number], [forfeit.seat for forfeit in forfeits]
        outcome["scores"] = with_culprits_last(self._game, outcome["scores"], seats)
        self._note_forfeits(number, forfeits)

    def _note_forfeits(self, number: int, forfeits: list[SeatForfeit]) -> None:
        outcome, first = self._outcomes[number], forfeits[0]
        outcome["ending"], outcome["culprit"] = ENDINGS.index(first.reason), first.seat
        self._forfeits[number] = [replace(f, detail=f.detail[-MAX_DETAIL:]) for f in forfeits]

    def games(self) -> FinishedGames:
        offsets = action_offsets(self._outcomes, self._openings)
        actions = (
            self._placed_texts(offsets) if self._game.rules.json else self._placed_bytes(offsets)
        )
        notes = self._stats, self._forfeits, self._outputs
        return FinishedGames(self._outcomes, self._openings, actions, *notes)

    def _placed_bytes(self, offsets: Array) -> Array:
        offsets *= self._action_type.itemsize
        actions = np.empty(offsets[-1], np.uint8)
        for numbers, played in self._played:
            _place_actions(numbers, played, offsets, actions, self._outcomes)
        return np.frombuffer(actions.data, self._action_type)

    def _placed_texts(self, offsets: Array) -> Array:
        actions = np.empty(offsets[-1], object)
        for numbers, played in self._played:
            by_game = np.split(played, np.diff(offsets)[numbers].cumsum()[:-1])
            for number, texts in zip(numbers, by_game, strict=True):
                actions[offsets[number] : offsets[number + 1]] = texts
                outcome = self._outcomes[number]
                outcome["fingerprint"] = text_key(*texts, *outcome["scores"].tolist())
        return actions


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
def _place_actions(
    numbers: Array, played: Array, offsets: Array, actions: Array, outcomes: Array
) -> None:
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
