"""The flags that commands share, with their limits."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field

from arena.engine.seeds import SECRET_SEEDS, SHORT_SEEDS
from arena.errors import InputError, unknown
from arena.files import typed_path

MAX_GAMES = 1_000_000_000
_MAX_BYTES = 2**44
_SECONDS = {"": 1, "s": 1, "ms": 0.001, "m": 60, "min": 60, "h": 3600}
_BYTES = {"": 2**20, "m": 2**20, "mb": 2**20, "mib": 2**20, "g": 2**30, "gb": 2**30, "gib": 2**30}

ScheduleName = Literal["round-robin", "swiss", "knockout", "adaptive"]
Checked = TypeVar("Checked", bound=pydantic.BaseModel)


def _quantity(value: object, units: Mapping[str, float], examples: str) -> float:
    found = re.fullmatch(r"(\d+\.?\d*(?:e-?\d+)?|\.\d+)\s*([a-z]*)", str(value).strip().lower())
    if found is None or found[2] not in units:
        raise ValueError(f"should be like {examples}")
    return float(found[1]) * units[found[2]]


def _seconds(value: object) -> float:
    return _quantity(value, _SECONDS, "250ms, 30s, 2m or 1h")


def _bytes(value: object) -> int:
    size = _quantity(value, _BYTES, "512MB or 2GB")
    if size > _MAX_BYTES:
        raise ValueError(f"should be at most {_MAX_BYTES // 2**30}GB")
    return round(size)


def _seed(value: int) -> int:
    if value not in SHORT_SEEDS and value not in SECRET_SEEDS:
        raise ValueError(f"should be less than {SHORT_SEEDS.stop}")
    return value


def _path(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Seconds = Annotated[float, BeforeValidator(_seconds), Field(le=365 * 86400)]
Bytes = Annotated[int, BeforeValidator(_bytes)]


class Strict(pydantic.BaseModel):
    """Refuses unknown keys, and reads `move-time` as `move_time`."""

    # Building a validator is slow, and a command needs few of them.
    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _underscores(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        return {key.replace("-", "_"): value for key, value in values.items()}


class Flags(Strict):
    """`None` means not given, so that `arena.toml` or a stored run can supply the value."""

    games: Annotated[int, Field(ge=1, le=MAX_GAMES)] | None = None
    seed: Annotated[int, Field(ge=0), AfterValidator(_seed)] | None = None
    jobs: Annotated[int, Field(ge=1, le=1024)] | None = None
    name: str | None = None
    opening_plies: Annotated[int, Field(ge=0, le=1000)] | None = None
    openings: Annotated[str, BeforeValidator(_path)] | None = None
    adapter: Annotated[str, BeforeValidator(_path)] | None = None
    anchor: str | None = None
    rank: Literal["wins", "score"] | None = None
    move_time: Annotated[Seconds, Field(gt=0)] | None = None
    time_bank: Seconds | None = None
    load_time: Annotated[Seconds, Field(gt=0)] | None = None
    memory: Annotated[Bytes, Field(ge=64 * 2**20)] | None = None
    isolate: bool | None = None
    sandbox: bool | None = None
    cluster: str | None = None
    as_json: bool | None = Field(default=None, alias="json")

    def from_folder(self, folder: Path) -> Self:
        """With its paths taken as relative to `folder`."""
        paths = {"openings": self.openings, "adapter": self.adapter}
        return self.model_copy(
            update={key: str(folder / typed_path(path)) for key, path in paths.items() if path}
        )

    def over(self, *fallbacks: "Flags") -> "Flags":
        """These flags, with each gap filled by the first fallback that has a value."""
        values: dict[str, Any] = {}
        for flags in (*reversed(fallbacks), self):
            if flags.openings is not None or flags.opening_plies is not None:  # Alternatives.
                values |= {"openings": None, "opening_plies": None}
            values.update(flags.model_dump(include=set(Flags.model_fields), exclude_none=True))
        return Flags.model_construct(**values)


class ScheduleFlags(Strict):
    """Those of a league alone."""

    schedule: ScheduleName | None = None
    budget: Annotated[int, Field(ge=1, le=MAX_GAMES)] | None = None
    stages: Annotated[int, Field(ge=1, le=1000)] | None = None
    seeding: str | None = None


def check(model: type[Checked], values: Mapping[str, Any], where: str = "") -> Checked:
    """`values` as a `model`, or one line about the first that is wrong."""
    try:
        return model.model_validate(values)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
    key = str(problem["loc"][0]) if problem["loc"] else "the table"
    if problem["type"] == "extra_forbidden":
        known = [field.alias or name for name, field in model.model_fields.items()]
        raise unknown("key" if where else "option", key, known, where)
    subject = f"{key} {where}" if where else as_flag(key)
    if problem["type"] == "missing":
        raise InputError(f"{subject} is missing")
    reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    raise InputError(f"{subject} {reason}, not {problem['input']!r}")


def as_flag(keyword: str) -> str:
    """`move_time` is `--move-time` on a command line."""
    return "--" + keyword.replace("_", "-")
