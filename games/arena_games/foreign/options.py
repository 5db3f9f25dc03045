"""Checks the names and options that a bridge passes on to another library."""

import difflib
import inspect
import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

import pydantic

import arena

_MOST_LISTED = 20
_WORDS = {"true": True, "false": False, "none": None}


def hint(name: str, known: Collection[str]) -> str:
    """What to say after "unknown name"."""
    spellings = {choice.lower(): choice for choice in known}
    if nearest := difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.5):
        return f"did you mean '{spellings[nearest[0]]}'?"
    more = ", ..." if len(known) > _MOST_LISTED else ""
    return f"choose from {', '.join(list(known)[:_MOST_LISTED])}{more}"


def parameter_names(function: Callable[..., Any]) -> list[str]:
    """Its named parameters, without any `**options`."""
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]


def refuse_unknown(owner: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise arena.InputError(f"unknown option '{name}' for {owner}; {hint(name, known)}")


def constructor_options(
    owner: str, constructor: Callable[..., Any], given: Mapping[str, Any], own: Collection[str]
) -> dict[str, Any]:
    """`given`, with typed numbers and flags read as such. `own` are the bridge's own options."""
    if "render_mode" in given:
        raise arena.InputError(f"{owner} takes no render_mode; `arena watch` draws it")
    names = parameter_names(constructor)
    if len(names) == len(inspect.signature(constructor).parameters):
        refuse_unknown(owner, given, [name for name in [*names, *own] if name != "render_mode"])
    return {name: _literal(value) for name, value in given.items()}


def checked_option(owner: str, name: str, value: Any, kind: Any) -> Any:
    """`value` as `kind`, which is any type that pydantic knows."""
    try:
        return pydantic.TypeAdapter(kind).validate_python(value)
    except pydantic.ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Input ")
        raise arena.InputError(f"{owner} option {name}={value}: {reason}") from error


def _literal(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return _WORDS[value.lower()] if value.lower() in _WORDS else json.loads(value)
    except (ValueError, RecursionError):
        return value


def refusal(owner: str, options: Mapping[str, Any], error: Exception) -> arena.InputError:
    """The error for a game that its library would not make."""
    given = ", ".join(f"{name}={value}" for name, value in options.items())
    reason = " ".join(str(error).split()) or type(error).__name__
    return arena.InputError(f"cannot make {owner}{' with ' + given if given else ''}: {reason}")
