"""The errors that arena explains in a line instead of a traceback."""

import difflib
from collections.abc import Iterable


class ArenaError(Exception):
    """Something went wrong that is not the caller's input."""

    exit_code = 1


class InputError(ArenaError, ValueError):
    """A name, option or file that arena cannot use."""

    exit_code = 2


class GameFault(ArenaError):
    """A game's own code failed, so no agent is to blame."""


class AgentUnavailable(ArenaError):
    """Raised by an agent that cannot play just now. The run stops, and nobody loses a game."""


def unknown(kind: str, name: str, known: Iterable[str], where: str = "") -> InputError:
    """The error for a mistyped name, offering the nearest valid one."""
    choices = sorted(known)
    abbreviated = [each for each in choices if "_" in each and _initials(each) == name.lower()]
    nearest = abbreviated or difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0.5)
    if nearest:
        hint = f"did you mean '{nearest[0]}'?"
    elif choices:
        hint = "choose from " + ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    else:
        hint = "there are none"
    return InputError(f"unknown {kind} '{name}'{' ' + where if where else ''}; {hint}")


def _initials(name: str) -> str:
    return "".join(word[:1] for word in name.split("_"))


def describe(error: BaseException) -> str:
    """An exception's type and message on one line."""
    message = " ".join(str(error).split())
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
