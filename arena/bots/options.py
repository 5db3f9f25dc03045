"""A bot's options: the keyword parameters of its function or class, set from typed text.

Unlike a plugin's, only those that are given are looked at, so the others may be of any type.
"""

import ast
import contextlib
import functools
import inspect
import json
from collections.abc import Callable, Mapping
from inspect import Parameter
from types import SimpleNamespace
from typing import Any, NamedTuple, get_type_hints

import numpy as np
import pydantic

from arena.errors import InputError, unknown
from arena.plugins.options import Options, Signature

_FINITE = pydantic.ConfigDict(allow_inf_nan=False)


class Configured(NamedTuple):
    call: Callable[..., Any]
    """The target, which now needs only its leading arguments."""
    values: dict[str, Any]
    """The options that were given, converted."""


def configure(
    target: Callable[..., Any], given: Mapping[str, str], owner: str, skip: int
) -> Configured:
    """Arena supplies the first `skip` arguments. Raises `InputError`."""
    try:
        parameters = list(inspect.signature(target).parameters.values())
    except ValueError:
        raise InputError(f"{owner} does not say what parameters it takes") from None
    by_keyword = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
    supplied = [each.name for each in parameters[:skip] if each.kind < each.VAR_POSITIONAL]
    named = {p.name: p for p in parameters if p.kind in by_keyword and p.name not in supplied}
    if "options" in named and _is_options_class(kind := _type_of(named["options"], target)):
        options = kind.model_validate(Signature(target, owner, skip).check(given))
        values = {key: getattr(options, key) for key in given}
        return Configured(functools.partial(target, options=options), values)

    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    values = {}
    for key, text in given.items():
        if key in named:
            values[key] = _converted(text, named[key], target, owner)
        elif takes_any and key not in supplied:
            values[key] = literal(text)
        else:
            raise unknown("option", key, named, f"for {owner}")
    for key, parameter in named.items():
        if parameter.default is parameter.empty and key not in given:
            raise InputError(f"{owner} needs its option '{key}'")
    return Configured(functools.partial(target, **values), values)


def literal(text: str) -> Any:
    """What `text` means in JSON or in Python, or else the text itself."""
    for read in (ast.literal_eval, json.loads):
        with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError):
            return read(text)
    return text


def _is_options_class(kind: Any) -> bool:
    return inspect.isclass(kind) and Options in getattr(kind, "__mro__", ())


def _type_of(parameter: Parameter, target: Any) -> Any:
    """Its annotation, unless that names what is not imported; or else its default's type."""
    if parameter.annotation is not parameter.empty:
        function = target.__init__ if inspect.isclass(target) else target
        scope = getattr(inspect.unwrap(function), "__globals__", {})
        written = SimpleNamespace(__annotations__={"it": parameter.annotation})
        with contextlib.suppress(Exception):
            return get_type_hints(written, scope, include_extras=True)["it"]
    default = parameter.default
    if default is None or default is parameter.empty:
        return Any
    return type(default.item() if isinstance(default, np.generic) else default)


def _converted(text: str, parameter: Parameter, target: Any, owner: str) -> Any:
    kind, subject = _type_of(parameter, target), f"{owner} option {parameter.name}={text}"
    value = literal(text)
    if kind is Any:
        return value
    try:
        adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(tuple[kind], config=_FINITE)  # type: ignore[valid-type]
    except pydantic.PydanticUserError:
        name = getattr(kind, "__name__", kind)
        raise InputError(f"{subject}: a value of type {name} cannot be typed as text") from None
    # As text first, so that `007` stays a string. `true` must not pass for the number 1.
    for attempt in (text,) if isinstance(value, bool) else (text, value):
        try:
            return adapter.validate_python((attempt,))[0]
        except pydantic.ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if kind is int and parameter.annotation is parameter.empty and isinstance(value, float):
        default = parameter.default
        reason = f"should be a whole number, as its default is {default} and not {default}.0"
    raise InputError(f"{subject}: {reason}")
