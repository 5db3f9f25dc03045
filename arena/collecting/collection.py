"""What `arena collect` reports."""

from dataclasses import dataclass
from typing import Any, Literal

from arena.loading.class_list import Collected
from arena.text import Table, one_line, table_text

Status = Literal["new", "changed", "unchanged", "kept"]


class Listed(Collected, frozen=True):
    """Here `folder` is the whole path."""

    label: str
    status: Status
    """`kept` if the download lacks it."""


@dataclass(frozen=True)
class Collection:
    folder: str
    layout: str
    entrants: list[Listed]
    notes: list[str]
    """What concerns no single entrant, such as a file that is nobody's."""

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "entrants": [each.model_dump() for each in self.entrants]}

    def __str__(self) -> str:
        rows = [
            [each.name, each.id or "", "late" * each.late, each.label, each.status]
            for each in self.entrants
        ]
        table = Table(["Name", "Id", "Late", "Folder", "Status"], rows, range(5))
        problems = [f"{each.label}: {each.problem}." for each in self.entrants if each.problem]
        count = f"{len(rows)} entrant{'s' * (len(rows) != 1)} in {self.folder}"
        summary = f"{count}, from the layout '{self.layout}'. Needing attention: {len(problems)}."
        parts = (problems, self.notes, [summary])
        texts = ("\n".join(map(one_line, lines)) for lines in parts if lines)
        return "\n\n".join([table_text(table), *texts])
