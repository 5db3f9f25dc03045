"""The figures that a run comes to."""

from dataclasses import dataclass

from arena.engine.rules import Rank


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
    """Empty in a one-player game."""
    pairings: list[PairingResult]
    score_quantiles: dict[str, float] | None
    """For a lone agent: its lowest, median and highest score, and those between."""
    rank: Rank
    """What orders the standings."""
    rated: bool
    """Whether its tables show the ratings."""
    cut_short: int
    """The games that the game's own limit ended."""

    def _conclusions(self) -> list[str]:
        """Sentences to print below the tables."""
        return []
