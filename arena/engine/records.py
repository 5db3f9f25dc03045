"""Writes down moves and outcomes, in arrays because a run can have millions of games."""

import io
from array import array
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from arena.engine.chance import derive_key, text_key
from arena.engine.compilation.kernels import kernel
from arena.engine.forfeits import SeatForfeit, with_culprits_last
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.rules import Array
from arena.engine.states import States

ENDINGS = ("finished", "limit", "illegal", "error", "timeout", "crash", "memory")
FINISHED, LIMIT = ENDINGS.index("finished"), ENDINGS.index("limit")
NOBODY = -1
FINGERPRINT_RANGE = 2**62
MAX_DETAIL = 4000
# The FNV-1a hash, cut to the range of a fingerprint.
_FNV_BASIS, _FNV_PRIME, _HASH_MASK = 0x0BF29CE484222325, 0x100000001B3, FINGERPRINT_RANGE - 1


def action_type(game: Game) -> np.dtype[Any]:
    """How one action is stored."""
    if game.discrete:
        return np.min_scalar_type(game.action_count - 1).newbyteorder("<")
    return np.dtype(("<f4", game.rules.actions.shape or ()))


@cache
def outcome_type(players: int) -> np.dtype[np.void]:
    """One game's fixed-size fields."""
    return np.dtype(
        [
            ("seed", "<i8"),
            ("fingerprint", "<i8"),  # A hash of the actions and scores.
            ("scores", "<f8", (players,)),
            ("seconds", "<f4", (players,)),  # Thinking time.
            ("moves", "<u4", (players,)),  # Actions chosen, which leaves out the opening.
            ("ending", "u1"),  # An index into ENDINGS.
            ("culprit", "i1"),  # The first seat to forfeit, or NOBODY.
        ]
    )


@dataclass(frozen=True)
class FinishedGames:
    outcomes: Array
    openings: Array
    """How many of each game's actions are its opening."""
    actions: Array
    """Every game's actions, end to end."""
    stats: dict[str, Array]
    """A value for each game, NaN where the game gave none."""
    forfeits: dict[int, list[SeatForfeit]]
    """For each game that has any, in the order in which they happened."""

    def __len__(self) -> int:
        return len(self.outcomes)

    @cached_property
    def offsets(self) -> Array:
        """Where each game's actions begin, and where the last game's end."""
        return action_offsets(self.outcomes, self.openings)

    @cached_property
    def own_moves(self) -> Array:
        """(games, seats): the moves that agents chose, without those made for a culprit."""
        moves = self.outcomes["moves"].copy()
        for index, forfeits in self.forfeits.items():
            for forfeit in forfeits:
                moves[index, forfeit.seat] -= forfeit.random_moves
        return moves

    def part(self, start: int, stop: int) -> "FinishedGames":
        if (start, stop) == (0, len(self)):
            return self
        return FinishedGames(
            self.outcomes[start:stop],
            self.openings[start:stop],
            self.actions[self.offsets[start] : self.offsets[stop]],
            {name: values[start:stop] for name, values in self.stats.items()},
            {game - start: each for game, each in self.forfeits.items() if start <= game < stop},
        )

    def line(self, index: int, players: list[str], round_: int) -> dict[str, Any]:
        """One game as `arena export` prints it. `players` has a label a seat, or a team's."""
        seed, _, scores, _, _, ending, culprit = self.outcomes[index].item()
        stats = {name: float(values[index]) for name, values in self.stats.items()}
        group, rotation = group_id(*players)
        forfeits = self.forfeits.get(index, [])
        line = {
            "id": f"{group}-{round_}-{rotation}",
            "seed": seed,
            "players": players * (len(scores) // len(players)),
            "opening": int(self.openings[index]),
            "actions": self.actions[self.offsets[index] : self.offsets[index + 1]].tolist(),
            "scores": [_plain(score) for score in scores.tolist()],
            "ending": ENDINGS[ending],
            "culprit": None if culprit == NOBODY else culprit,
            "culprits": [forfeit.seat for forfeit in forfeits],
            "detail": forfeits[0].detail if forfeits else "",
        }
        if forfeits and len(players) > 2:
            line["forfeits"] = [dict(vars(forfeit)) for forfeit in forfeits]
        if stats := {
            name: _plain(stats[name]) for name in sorted(stats) if np.isfinite(stats[name])
        }:
            line["stats"] = stats
        return line


@lru_cache(maxsize=64)
def group_id(*seated: str) -> tuple[str, int]:
    """The part of a game's id that these labels share in every rotation, and this rotation."""
    first = min(range(len(seated)), key=lambda seat: seated[seat:] + seated[:seat])
    key = text_key("group", *seated[first:], *seated[:first])
    return f"{key % 2**48:012x}", -first % len(seated)


def action_offsets(outcomes: Array, openings: Array) -> Array:
    offsets = np.zeros(len(outcomes) + 1, np.int64)
    offsets[1:] = openings
    for moves in outcomes["moves"].T:
        offsets[1:] += moves
    return np.cumsum(offsets, out=offsets)


def _plain(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


@dataclass(frozen=True)
class Moves:
    """What was played in one `LiveGames`."""

    counts: Array
    """(seats, games): how many moves each seat chose."""
    actions: Array
    """The bytes of each game's actions, with its opening, one game after another."""


class MoveLog:
    """Only bytes are copied until the end, as this runs on every turn."""

    def __init__(self, game: Game, games: int) -> None:
        self._shape = game.players, games
        self._action_type = action_type(game)
        self._rows, self._actions = io.BytesIO(), io.BytesIO()
        self._turn_sizes, self._turn_seats = array("q"), array("q")

    def note(self, rows: Array, actions: Array, seat: int) -> None:
        """`seat` is NOBODY for an opening's moves."""
        self._rows.write(rows.astype(np.uint32).data)
        self._actions.write(actions.astype(self._action_type.base).data)
        self._turn_sizes.append(len(rows))
        self._turn_seats.append(seat)

    def moves(self, openings: Array) -> Moves:
        rows = np.frombuffer(self._rows.getvalue(), np.uint32)
        counts = np.zeros(self._shape, np.int64)
        _count(rows, np.array(self._turn_sizes), np.array(self._turn_seats), counts)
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
        self._stats: dict[str, Array] = defaultdict(lambda: np.full(len(seeds), np.nan))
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

    def _take_stats(self, numbers: Array, live: LiveGames) -> None:
        if callable(stats := self._game.rules.stats or ()):
            for number, state in zip(numbers.tolist(), live.states, strict=True):
                for name, value in stats(state).items():
                    self._stats[name][number] = value
        else:
            for name in stats:
                self._stats[name][numbers] = live.column(name)

    @property
    def forfeit_count(self) -> int:
        return len(self._forfeits)

    def forfeit(self, number: int, forfeits: list[SeatForfeit]) -> None:
        outcome, seats = self._outcomes[number], [forfeit.seat for forfeit in forfeits]
        outcome["ending"], outcome["culprit"] = ENDINGS.index(forfeits[0].reason), seats[0]
        outcome["scores"] = with_culprits_last(self._game, outcome["scores"], seats)
        self._forfeits[number] = [
            replace(each, detail=each.detail[-MAX_DETAIL:]) for each in forfeits
        ]

    def games(self) -> FinishedGames:
        offsets = action_offsets(self._outcomes, self._openings) * self._action_type.itemsize
        actions = np.empty(offsets[-1], np.uint8)
        for numbers, played in self._played:
            _place_actions(numbers, played, offsets, actions, self._outcomes)
        actions = np.frombuffer(actions.data, self._action_type)
        return FinishedGames(
            self._outcomes, self._openings, actions, dict(self._stats), self._forfeits
        )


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
