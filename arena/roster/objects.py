"""Tells whether a function or class passed from Python is the one that a stored run played."""

import io
from collections.abc import Callable
from typing import Any

import cloudpickle

from arena.engine.agent import Agent
from arena.engine.reach import digest


def object_identity(target: Callable[..., Any]) -> str:
    """The pickle covers the values that it uses, and the digest covers imported code."""
    lineage = (target if isinstance(target, type) else type(target)).__mro__
    members = [
        each for base in lineage if base not in Agent.__mro__ for each in vars(base).values()
    ]
    pickled = io.BytesIO()
    try:
        _SteadyPickler(pickled).dump(target)
    except Exception:
        return digest(target, *members)
    return digest(pickled.getvalue(), target, *members)


class _SteadyPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes the same bytes in every process. They are only hashed, and could not be loaded."""

    def persistent_id(self, obj: Any) -> Any:
        return sorted(obj, key=repr) if type(obj) in (set, frozenset) else None

    def reducer_override(self, obj: Any) -> Any:
        reduced = super().reducer_override(obj)
        if not isinstance(obj, type) or reduced is NotImplemented:
            return reduced
        # Among the strings that rebuild a class is a random one, by which cloudpickle tracks it.
        build, arguments, *rest = reduced
        return build, (obj.__name__, *(a for a in arguments if not isinstance(a, str))), *rest
