"""What a search found, as data and as text."""

from dataclasses import asdict, dataclass
from typing import Any

import pydantic

from arena.loading.names import as_text
from arena.results.stats.sequential import Verdict
from arena.text import Table, number, one_line, table_text
from arena.tuning.space import Setting

_TRIALS_PRINTED = 8
_OPENINGS = {
    "stronger": "Found a stronger setting.",
    "not stronger": "Found nothing.",
    "undecided": "Found nothing that is clearly stronger.",
}


class Confirmation(pydantic.BaseModel, frozen=True):
    """The winner against the untuned agent, on seeds that played no part in choosing it."""

    verdict: Verdict
    evidence: str
    details: dict[str, Any]

    @property
    def sentence(self) -> str:
        return f"{_OPENINGS[self.verdict]} {self.evidence}"


@dataclass(frozen=True)
class Scored:
    options: Setting
    score: float | None
    """None if it finished no game."""
    forfeits: int
    cause: str | None
    playoff: float | None
    """Its score on further seeds, if it was among the best."""


@dataclass(frozen=True, repr=False)
class Tuned:
    """What `tune` found. Only the `verdict` says whether `best` is any better than no tuning."""

    name: str
    game: str
    seed: int
    best: Setting
    agent: str
    """With the best options, as it would be typed."""
    verdict: Verdict
    sentence: str
    measure: str
    """What the scores are."""
    untuned: Scored
    trials: list[Scored]
    """In the order in which they were tried."""
    confirmation: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self)

    def __repr__(self) -> str:
        count = f"{len(self.trials):,} trial" + "s" * (len(self.trials) > 1)
        headline = f"{self.name}: {count} on {self.game}, seed {self.seed}"
        lines = [f"Best setting: {one_line(self.agent)}", one_line(self.sentence)]
        return "\n\n".join([one_line(headline), table_text(self._table()), "\n".join(lines)])

    def _table(self) -> Table:
        def merit(trial: Scored) -> list[tuple[bool, float]]:
            return [(each is None, -(each or 0)) for each in (trial.playoff, trial.score)]

        numbered = sorted(enumerate(self.trials, 1), key=lambda each: merit(each[1]))
        shown = [*numbered[:_TRIALS_PRINTED], ("untuned", self.untuned)]
        forfeited = any(trial.forfeits for _, trial in shown)
        rows = [
            [
                str(label),
                *(as_text(trial.options.get(key, "")) for key in self.best),
                number(trial.score),
                "" if trial.playoff is None else number(trial.playoff),
                *[f"{trial.forfeits:,}"] * forfeited,
            ]
            for label, trial in shown
        ]
        header = ["Trial", *self.best, "Score", "Playoff", *["Forfeits"] * forfeited]
        note = f"Scores are {self.measure}. Those of the best trials flatter them."
        return Table(header, rows, note=note)
