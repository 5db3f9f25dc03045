"""The list of entrants that `arena collect` leaves in its folder, for a league to read."""

from collections import Counter
from pathlib import Path, PureWindowsPath
from typing import Annotated, Self

import pydantic

from arena.errors import InputError
from arena.files import read_text

FILE_NAME = "entrants.json"


def _whole_number_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


class Collected(pydantic.BaseModel, frozen=True, defer_build=True):
    name: str
    id: Annotated[str | None, pydantic.BeforeValidator(_whole_number_as_text)]
    late: bool
    folder: str
    """Its name in the class's folder. It is unique, and is the entrant's label."""
    problem: str | None
    """What needs the teacher's attention. The entry may play all the same."""


class ClassList(pydantic.BaseModel, frozen=True, defer_build=True):
    entrants: list[Collected]

    @pydantic.model_validator(mode="after")
    def _each_has_its_own_folder(self) -> Self:
        """Or a slip in an edit by hand would give one entrant the marks of another's bot."""
        for folder, count in Counter(each.folder for each in self.entrants).items():
            if folder in ("", "..") or PureWindowsPath(folder).name != folder:
                raise ValueError(f"'{folder}' is not the name of a folder beside it")
            if count > 1:
                raise ValueError(f"{count} entrants have the folder '{folder}'")
        return self


def read_class_list(folder: Path) -> ClassList | None:
    """None for a folder that was not collected."""
    if not (path := folder / FILE_NAME).is_file():
        return None
    try:
        return ClassList.model_validate_json(read_text(path))
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        place = [f"entrant {at + 1}" if isinstance(at, int) else at for at in problem["loc"][1:]]
        why = ": ".join([*place, problem["msg"].removeprefix("Value error, ")])
        raise InputError(f"{path} is damaged ({why}); correct it, or collect again") from error
