"""Finished games, in arrays because a run can have millions of games."""

import json
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from arena.engine.chance import text_key
from arena.engine.forfeits import SeatForfeit
from arena.engine.game import Game
from arena.engine.rules import Array

ENDINGS = ("finished", "limit", "illegal", "error", "timeout", "crash", "memory")
FINISHED, LIMIT = ENDINGS.index("finished"), ENDINGS.index("limit")
NOBODY = -1
FINGERPRINT_RANGE = 2**62


def action_type(game: Game) -> np.dtype[Any]:
    """How one action is stored."""
    if game.rules.json:
        return np.dtype(object)  # Its text.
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
    """A value for each game, or each game and seat; NaN where the game gave none."""
    forfeits: dict[int, list[SeatForfeit]]
    """For each game that has any, in the order in which they happened."""
    outputs: dict[int, str] = field(default_factory=dict)
    """What an outside judge printed."""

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
            {game - start: text for game, text in self.outputs.items() if start <= game < stop},
        )

    def line(self, index: int, players: list[str], round_: int) -> dict[str, Any]:
        """One game as `arena export` prints it. `players` has a label a seat, or a team's."""
        seed, _, scores, _, _, ending, culprit = self.outcomes[index].item()
        actions = self.actions[self.offsets[index] : self.offsets[index + 1]].tolist()
        group, rotation = group_id(*players)
        forfeits = self.forfeits.get(index, [])
        line = {
            "id": f"{group}-{round_}-{rotation}",
            "seed": seed,
            "players": players * (len(scores) // len(players)),
            "opening": int(self.openings[index]),
            "actions": list(map(json.loads, actions)) if self.actions.dtype == object else actions,
            "scores": [_plain(score) for score in scores.tolist()],
            "ending": ENDINGS[ending],
            "culprit": None if culprit == NOBODY else culprit,
            "culprits": [forfeit.seat for forfeit in forfeits],
            "detail": forfeits[0].detail if forfeits else "",
        }
        if len(forfeits) > 1 or (forfeits and len(players) > 2):
            line["forfeits"] = [dict(vars(forfeit)) for forfeit in forfeits]
        stats = {name: self.stats[name][index] for name in sorted(self.stats)}
        if stats := {name: _plain(each) for name, each in stats.items() if np.isfinite(each).any()}:
            line["stats"] = stats
        if index in self.outputs:
            line["output"] = self.outputs[index]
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


def _plain(numbers: Any) -> Any:
    """A number, or one for each seat, as JSON has them."""
    if not isinstance(numbers, float):
        return [_plain(each) if np.isfinite(each) else None for each in numbers.tolist()]
    return int(numbers) if numbers.is_integer() and abs(numbers) < 2**53 else float(numbers)
