"""Finished games, held in arrays because a run can have millions."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from arena.engine.rules import Array

ENDINGS = ("finished", "limit", "illegal", "error", "timeout", "crash", "memory")
FINISHED, LIMIT = ENDINGS.index("finished"), ENDINGS.index("limit")
NOBODY = -1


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
            ("culprit", "i1"),  # The seat that forfeited, or NOBODY.
        ]
    )


@dataclass(frozen=True)
class Games:
    outcomes: Array
    opening: int
    """How many of each game's actions are its opening."""
    actions: Array
    """Every game's actions, end to end."""
    stats: dict[str, Array]
    """A value for each game, NaN where the game gave none."""
    details: dict[int, str]
    """Why each forfeited game was forfeited."""

    def __len__(self) -> int:
        return len(self.outcomes)

    @cached_property
    def offsets(self) -> Array:
        """Where each game's actions begin, and where the last game's end."""
        return action_offsets(self.outcomes, self.opening)

    def part(self, start: int, stop: int) -> "Games":
        if (start, stop) == (0, len(self)):
            return self
        return Games(
            self.outcomes[start:stop],
            self.opening,
            self.actions[self.offsets[start] : self.offsets[stop]],
            {name: values[start:stop] for name, values in self.stats.items()},
            {index - start: text for index, text in self.details.items() if start <= index < stop},
        )

    def line(self, index: int, players: list[str]) -> dict[str, Any]:
        """One game as `arena export` prints it."""
        seed, _, scores, _, _, ending, culprit = self.outcomes[index].item()
        stats = {name: float(values[index]) for name, values in self.stats.items()}
        line = {
            "seed": seed,
            "players": players,
            "opening": self.opening,
            "actions": self.actions[self.offsets[index] : self.offsets[index + 1]].tolist(),
            "scores": [_plain(score) for score in scores.tolist()],
            "ending": ENDINGS[ending],
            "culprit": None if culprit == NOBODY else culprit,
            "detail": self.details.get(index, ""),
        }
        if stats := {
            name: _plain(stats[name]) for name in sorted(stats) if np.isfinite(stats[name])
        }:
            line["stats"] = stats
        return line


def action_offsets(outcomes: Array, opening: int) -> Array:
    offsets = np.full(len(outcomes) + 1, opening)
    offsets[0] = 0
    for moves in outcomes["moves"].T:
        offsets[1:] += moves
    return np.cumsum(offsets, out=offsets)


def _plain(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
