"""The figures that a run comes to."""

from dataclasses import dataclass
from typing import Any

from arena.engine.rules import Rank
from arena.text import Table


@dataclass(frozen=True)
class Record:
    wins: int
    draws: int
    losses: int

    def __str__(self) -> str:
        return f"{self.wins}-{self.draws}-{self.losses}"

    def flipped(self) -> "Record":
        return Record(self.losses, self.draws, self.wins)


@dataclass(frozen=True)
class PairingResult:
    """`a`'s results against `b`."""

    a: str
    b: str
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class Standing:
    """Results and ratings are None for a lone agent; scores are None before its first game."""

    agent: str
    games: int
    wins: int | None
    draws: int | None
    losses: int | None
    forfeits: int
    forfeit_reasons: dict[str, int]
    mean_score: float | None
    score_low: float | None
    score_high: float | None
    stats: dict[str, float]
    rating: float | None
    rating_low: float | None
    rating_high: float | None
    clear_of_next: bool | None
    """Whether the 95% interval of its lead over the next agent lies above zero."""
    never_moved: bool = False
    """Whether it has forfeited without ever making a legal move, which ranks it last."""
    first_places: int | None = None
    """With three or more seats: the games in which it outscored every rival."""
    mean_place: float | None = None
    """From 1, for always first. Equal scores share their places."""
    student: dict[str, Any] | None = None
    """For an entrant of a collected class: `name`, `id` and `late`."""


@dataclass(frozen=True, repr=False)
class Summary:
    """The figures of a `Result`, which is all that `formats` needs of one."""

    run: str
    game: str
    players: int
    seed: int
    games: int
    planned_games: int
    distinct_games: int
    rounds: int
    distinct_rounds: int
    standings: list[Standing]
    """Best first."""
    by_seat: list[Record]
    """Empty in a one-player or team game."""
    pairings: list[PairingResult]
    score_quantiles: dict[str, float] | None
    """For a lone agent: its lowest, median and highest score, and those between."""
    rank: Rank
    """What orders the standings."""
    rated: bool
    """Whether its tables show the ratings."""
    cut_short: int
    """The games that the game's own limit ended."""
    schedule: str
    team: bool
    """Whether one agent takes every seat, so that agents are compared as if there were one."""
    where: str | None
    """The conditions of `show --where`, if only some games are counted."""

    @property
    def _group_size(self) -> int:
        return 1 if self.team else self.players

    def _matches(self) -> Table | None:
        """What to print in place of the crosstable."""
        return None

    def _conclusions(self) -> list[str]:
        """Sentences to print below the tables."""
        return []
