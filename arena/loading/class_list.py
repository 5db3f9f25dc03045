"""The list of entrants that `arena collect` leaves in its folder, for a league to read."""

from pathlib import Path

import pydantic

from arena.errors import InputError
from arena.files import read_text

FILE_NAME = "entrants.json"


class Collected(pydantic.BaseModel, frozen=True):
    name: str
    id: str | None
    late: bool
    folder: str
    """Its name in the class's folder. It is unique, and is the entrant's label."""
    problem: str | None
    """What needs the teacher's attention. The entry may play all the same."""


class ClassList(pydantic.BaseModel, frozen=True):
    entrants: list[Collected]


def read_class_list(folder: Path) -> ClassList | None:
    """None for a folder that was not collected."""
    if not (path := folder / FILE_NAME).is_file():
        return None
    try:
        return ClassList.model_validate_json(read_text(path))
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path} is damaged ({place}: {problem['msg']}); collect again") from error
