"""What a match, a league or a comparison comes to."""

from dataclasses import asdict, dataclass
from typing import Any, Literal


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
    """Whether the 95% interval of its rating minus the next agent's lies above zero."""


@dataclass(frozen=True, repr=False)
class Result:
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

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self)

    def __repr__(self) -> str:
        from arena.results.formats import as_text

        return as_text(self)


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """A result with the answer to whether `a` is stronger than `b`."""

    a: str
    b: str
    verdict: Literal["stronger", "not stronger", "undecided"]
    sentence: str
    margin: float
    margin_unit: str
    alpha: float
    beta: float
    llr: float
    """The log-likelihood ratio, which decides on leaving `llr_bounds`."""
    llr_bounds: list[float]
