"""What a step is, and the report that a list of them makes."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from arena.errors import ArenaError
from arena.terminal import printable
from arena.text import Table, one_line, table_text

Status = Literal["ok", "warning", "failed", "skipped"]
Finding = tuple[Status, str]

_LOG_LINES = 15


class StepFailed(ArenaError):
    """Fails the step that raises it."""


@dataclass(frozen=True)
class Step:
    name: str
    run: Callable[[], Finding]
    vital: bool = False
    """Whether the later steps are pointless if this one fails."""


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Status
    detail: str


def run_steps(steps: Iterable[Step]) -> list[Outcome]:
    outcomes, stopped = [], False
    for step in steps:
        try:
            finding: Finding = ("skipped", "") if stopped else step.run()
        except StepFailed as failure:
            finding = "failed", str(failure)
        outcomes.append(Outcome(step.name, *finding))
        stopped |= step.vital and finding[0] == "failed"
    return outcomes


@dataclass(frozen=True, repr=False)
class CheckReport:
    game: str
    agent: str | None
    steps: list[Outcome]
    log: str = ""

    @property
    def passed(self) -> bool:
        return all(step.status != "failed" for step in self.steps)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"passed": self.passed, **asdict(self)}

    def __repr__(self) -> str:
        width = max(len(step.name) for step in self.steps)
        lines = []
        for step in self.steps:
            status = step.status.upper() if step.status == "failed" else step.status
            head = f"{status:9}{step.name:{width + 2}}"
            detail = printable(step.detail).replace("\n", "\n" + " " * len(head))
            lines.append(f"{head}{detail}".rstrip())
        if printed := printable(self.log).splitlines():
            rest = ["..."] * (len(printed) > _LOG_LINES)
            lines += [
                "",
                "It printed:",
                textwrap.indent("\n".join(printed[:_LOG_LINES] + rest), "  "),
            ]
        subject = one_line(f"{self.agent} on {self.game}" if self.agent else self.game)
        return "\n".join([*lines, "", f"{subject}: {'passed' if self.passed else 'failed'}"])


@dataclass(frozen=True, repr=False)
class CheckSheet:
    """The checks of a folder of bots."""

    game: str
    entrants: list[CheckReport]

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.entrants)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        entrants = [{"name": each.agent, **each.to_dict()} for each in self.entrants]
        return {"passed": self.passed, "game": self.game, "entrants": entrants}

    def __repr__(self) -> str:
        rows = [
            [each.agent or "", "passed" if each.passed else "FAILED", _worst_finding(each)]
            for each in self.entrants
        ]
        count = sum(each.passed for each in self.entrants)
        note = f"{count:,} of {len(rows):,} passed. For more, check one on its own."
        return table_text(Table(["Entrant", "Result", "Why"], rows, (0, 1, 2), note=note))


def _worst_finding(report: CheckReport) -> str:
    for status in ("failed", "warning"):
        for step in report.steps:
            if step.status == status:
                lines = step.detail.strip().splitlines() or [""]
                # A traceback ends with its cause, and a warning with its remedy.
                line = lines[-1] if status == "failed" else lines[0].rstrip(";")
                return textwrap.shorten(f"{step.name}: {line}", 160, placeholder=" ...")
    return ""
