"""A plugin's options are its target's keyword parameters; pydantic checks what users type."""

import contextlib
import inspect
import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, get_type_hints

import pydantic

from arena.errors import ArenaError, InputError, describe, unknown
from arena.files import hash_file, read_text, typed_path
from arena.terminal import split_command


class Options(pydantic.BaseModel):
    """A class of documented settings, for a target with too many to list as parameters.

    The target then takes a single parameter, `options`, annotated with the subclass.
    """

    model_config = pydantic.ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        protected_namespaces=(),
    )


class TextFile(pydantic.BaseModel, frozen=True, defer_build=True):
    """An option typed as a path. Its text is kept with the run, which then never needs the file."""

    name: str
    text: str

    @pydantic.model_validator(mode="before")
    @classmethod
    def _read(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        if not isinstance(value, str | os.PathLike):
            return value
        path = Path(info.context or "") / typed_path(value)
        return {"name": path.name, "text": read_text(path)}


class DataFile(pydantic.BaseModel, frozen=True, defer_build=True):
    """An option typed as the path of any file. A run knows the file by `digest`, a hash of it."""

    path: Path
    digest: str

    @pydantic.model_validator(mode="before")
    @classmethod
    def _hash(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        if not isinstance(value, str | os.PathLike):
            return value
        path = Path(info.context or "") / typed_path(value)
        return {"path": path.absolute(), "digest": hash_file(path).hex()}


class Command(pydantic.BaseModel, frozen=True, defer_build=True):
    """An option typed as a command line, or as the path of a program. No shell runs it."""

    words: list[str]
    folder: Path | None
    """Where it was typed, and must run. None for one word that means the same anywhere."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _split(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        if not isinstance(value, str | os.PathLike):
            return value
        folder, path = Path(info.context or "").absolute(), typed_path(value)
        if os.path.isfile(folder / path):  # noqa: PTH113 - never raises
            return {"words": [str(folder / path)], "folder": None if path.is_absolute() else folder}
        words = split_command(os.fspath(value))
        # The quotes around a command keep a shell from expanding `~` in it.
        words = [str(typed_path(word)) if word.startswith("~") else word for word in words]
        return {"words": words, "folder": folder}


class Signature:
    """The options of a target whose first `skip` parameters are supplied by the host."""

    def __init__(self, target: Callable[..., Any], owner: str, skip: int = 0) -> None:
        self._target = target
        self._owner = owner
        self._parameters = [
            parameter
            for parameter in list(inspect.signature(target).parameters.values())[skip:]
            if parameter.kind is not parameter.VAR_POSITIONAL
        ]

    @property
    def names(self) -> list[str]:
        return list(self._model.model_fields)

    def check(
        self, given: Mapping[str, Any], first: str | None = None, folder: Path | None = None
    ) -> dict[str, Any]:
        """Every option as JSON data. `first` is the first option's value; paths are in `folder`."""
        if first is not None:
            if not self.names:
                raise InputError(f"{self._owner} takes no options, but was given '{first}'")
            given = {**given, self.names[0]: first}
        return self._validate(given, folder).model_dump(mode="json")

    def filled(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """`options`, with those that `check` leaves out while they have their defaults."""
        fields = self._model.model_fields.items()
        return {name: field.default for name, field in fields if field.exclude_if} | dict(options)

    def inherited(self, earlier: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """The `earlier` options, to stand in for the defaults of those not `given`.

        A default may depend on another option. If one was left alone, it follows those `given`.
        """
        fields = self._model.model_fields
        kept = {name: value for name, value in self.filled(earlier).items() if name in fields}
        chosen = {name: value for name, value in kept.items() if value != fields[name].default}
        with contextlib.suppress(InputError):  # Whatever is still wrong is reported by `check`.
            before, after = self.check(chosen), self.check({**chosen, **given})
            for name in kept.keys() & before.keys() & after.keys():
                if kept[name] == before[name]:
                    kept[name] = after[name]
        return kept

    def call(self, options: Mapping[str, Any], *args: Any) -> Any:
        checked = self._validate(options, None)
        if self._options_class:
            return self._target(*args, options=checked)
        return self._target(*args, **dict(checked))

    def _validate(self, given: Mapping[str, Any], folder: Path | None) -> pydantic.BaseModel:
        try:
            return self._model.model_validate(given, context=folder)
        except pydantic.ValidationError as error:
            problems = error.errors()
            problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        name = str(problem["loc"][0]) if problem["loc"] else None
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if name is None:
            raise InputError(f"{self._owner}: {reason}")
        if problem["type"] == "extra_forbidden":
            raise unknown("option", name, self.names, f"for {self._owner}")
        if problem["type"] == "missing":
            raise InputError(f"{self._owner} needs its option '{name}'")
        raise InputError(f"{self._owner} option {name}={given.get(name)}: {reason}")

    @cached_property
    def _hints(self) -> dict[str, Any]:
        """Only the options' own, as the others may name what is imported for type checkers."""
        target: Any = self._target
        function = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
        written = {p.name: p.annotation for p in self._parameters if p.annotation is not p.empty}
        scope = getattr(inspect.unwrap(function), "__globals__", {})
        try:
            return get_type_hints(
                SimpleNamespace(__annotations__=written), scope, include_extras=True
            )
        except Exception as error:
            cause = describe(error)
            raise ArenaError(f"cannot read the options of {self._owner}: {cause}") from error

    @cached_property
    def _options_class(self) -> type[Options] | None:
        hint = self._hints.get("options")
        return hint if isinstance(hint, type) and issubclass(hint, Options) else None

    @cached_property
    def _model(self) -> type[pydantic.BaseModel]:
        if self._options_class:
            return self._options_class
        fields: dict[str, Any] = {}
        config = Options.model_config.copy()
        for parameter in self._parameters:
            if parameter.kind is parameter.VAR_KEYWORD:
                config["extra"] = "allow"
            elif parameter.default is parameter.empty:
                fields[parameter.name] = (self._hints.get(parameter.name, Any), ...)
            else:
                guess = Any if parameter.default is None else type(parameter.default)
                fields[parameter.name] = (self._hints.get(parameter.name, guess), parameter.default)
        try:
            return pydantic.create_model("Options", __config__=config, **fields)
        except (pydantic.PydanticUserError, NameError) as error:
            cause = str(error).partition(". ")[0]
            raise ArenaError(f"cannot read the options of {self._owner}: {cause}") from error
