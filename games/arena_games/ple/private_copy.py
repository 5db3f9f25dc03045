"""A copy of PLE that has a pygame of its own.

PLE draws on pygame's one display and sends its actions through pygame's one event queue, so two
episodes, or an episode and arena's window, would disturb each other. This copy draws on plain
surfaces and keeps its events in a list. It never starts SDL's video, and a caller who imports
`ple` gets the untouched original.
"""

import contextlib
import functools
import importlib
import io
import sys
import threading
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pygame

if not getattr(pygame, "IS_CE", False):
    raise ImportError("it needs pygame-ce: pip uninstall pygame, and reinstall pygame-ce")


class _Surface(pygame.Surface):
    """pygame's own conversions ask the display for its format."""

    def convert(self, *_: Any) -> "_Surface":
        opaque = _Surface(self.size, 0, 32)
        if key := self.get_colorkey():
            opaque.fill(key)
            opaque.set_colorkey(key)
        opaque.blit(self)
        return opaque

    def convert_alpha(self, *_: Any) -> "_Surface":
        return _adopt(self)


class _Events(threading.local):
    Event = pygame.Event

    def __init__(self) -> None:
        self._queue: list[pygame.Event] = []

    def post(self, event: pygame.Event) -> None:
        self._queue.append(event)

    def get(self) -> list[pygame.Event]:
        events, self._queue = self._queue, []
        return events


def _adopt(surface: pygame.Surface) -> _Surface:
    adopted = _Surface(surface.size, pygame.SRCALPHA, 32)
    adopted.blit(surface)
    return adopted


def _line(surface: pygame.Surface, colour: Any, start: Any, end: Any, width: int) -> None:
    """RaycastMaze gives coordinates as arrays of one number, which NumPy no longer converts."""
    start, end = ([np.asarray(value).item() for value in point] for point in (start, end))
    pygame.draw.line(surface, colour, start, end, width)


def _altered(module: ModuleType, **changes: Any) -> ModuleType:
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module), **changes)
    return copy


def _stand_ins() -> dict[str, ModuleType]:
    """By the names under which PLE imports them."""
    own_pygame = _altered(
        pygame,
        init=lambda: None,
        Surface=_Surface,
        event=_Events(),
        draw=_altered(pygame.draw, line=_line),
        sprite=_altered(pygame.sprite, RenderPlain=pygame.sprite.Group),  # Its deprecated alias.
        display=SimpleNamespace(set_mode=lambda size, *_: _Surface(size, 0, 32)),
        image=SimpleNamespace(load=functools.cache(lambda path: _adopt(pygame.image.load(path)))),
        transform=_altered(
            pygame.transform, scale=lambda *args: _adopt(pygame.transform.scale(*args))
        ),
    )
    return {"pygame": own_pygame, "np": _altered(np, int=int)}  # NumPy has since dropped `int`.


def _take_ple_modules() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] == "ple"]
    return {name: sys.modules.pop(name) for name in names}


@functools.cache
def private_ple() -> ModuleType:
    callers = _take_ple_modules()
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It complains if Doom is missing.
            importlib.import_module("ple.games")
    finally:
        modules = _take_ple_modules()
        sys.modules.update(callers)
    for name, stand_in in _stand_ins().items():
        for module in modules.values():
            if name in vars(module):
                setattr(module, name, stand_in)
    return modules["ple"]
