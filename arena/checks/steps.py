"""What a step is, and the report that a list of them makes."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from arena.errors import ArenaError
from arena.terminal import printable
from arena.text import one_line

Status = Literal["ok", "warning", "failed", "skipped"]
Finding = tuple[Status, str]

_LOG_LINES = 15


class Failure(ArenaError):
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
        except Failure as failure:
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
