"""What a setting scored on one seed's games, and how settings that forfeited are ranked."""

from collections.abc import Sequence

import pydantic

from arena.results.comparison import FORFEIT_GAP


class Tally(pydantic.BaseModel, frozen=True):
    games: int
    total: float = 0.0
    """Of the scores, or of the points, in the games that have any."""
    lowest: float | None = None
    highest: float | None = None
    worst: int = 0
    best: int = 0
    """These games have no score, because the agent or its only rival forfeited."""
    forfeits: int = 0
    cause: str = ""
    """Of its first forfeit, or why it did not play at all."""
    fingerprint: str = ""
    """Equal for settings that played the same games."""
    rounds: list[float] = []
    """For a learner: its model's score in each round."""

    @classmethod
    def failed(cls, games: int, cause: str) -> "Tally":
        return cls(games=games, worst=games, forfeits=games, cause=cause)


def mean_scores(tallies: Sequence[Sequence[Tally]]) -> list[float]:
    """One for each setting. A forfeit lies below every score that any of them made.

    Its own lowest would not do: where all scores are negative, giving up at once would win.
    """
    seen = [
        score
        for setting in tallies
        for each in setting
        for score in (each.lowest, each.highest)
        if score is not None
    ]
    lowest, highest = min(seen, default=0), max(seen, default=0)
    lowest -= FORFEIT_GAP * (highest - lowest or 1)
    return [
        sum(each.total + each.worst * lowest + each.best * highest for each in setting)
        / sum(each.games for each in setting)
        for setting in tallies
    ]
