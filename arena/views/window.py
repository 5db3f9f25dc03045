"""The window itself: a picture of any size, a line of help, and the events that come back."""

import threading
from collections.abc import Iterator
from concurrent import futures
from concurrent.futures import Future
from typing import Any, Self

import pygame

from arena.engine.game import Game
from arena.views import captions
from arena.views.moments import Moment
from arena.views.painter import FAINT_INK, PADDING, PANEL, Painter, paragraph

_LONGEST_WAIT = 0.1  # Seconds. Python cannot act on Ctrl-C while SDL waits.
_PUMP_SECONDS = 0.03


class Closed(Exception):
    """The person closed the window."""


class Window:
    """As a context manager, it ends its block quietly when it is closed."""

    def __init__(self, game: Game, title: str, help_: str) -> None:
        self._title = title
        self._deferred: list[pygame.Event] = []
        self._painter = Painter(game)
        width, height = self._painter.size
        keys = paragraph(help_, 18, FAINT_INK, width - PADDING)
        self._page = pygame.Surface((width, height + keys.height + PADDING // 2))
        self._page.fill(PANEL)
        self._page.blit(keys, keys.get_rect(midtop=(width // 2, height)))

    def __enter__(self) -> Self:
        pygame.display.init()
        pygame.display.set_caption(self._title)
        desktop = pygame.Rect((0, 0), pygame.display.get_desktop_sizes()[0]).scale_by(0.9)
        page = self._page.get_rect()
        fits = page.width <= desktop.width and page.height <= desktop.height
        self._screen = pygame.display.set_mode(
            page.size if fits else page.fit(desktop).size, pygame.RESIZABLE
        )
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        pygame.display.quit()
        return kind is Closed

    def show(self, moment: Moment, remark: str = "", pointed: Any = None) -> None:
        caption = captions.status(moment) + (f" ({remark})" if remark else "")
        self._page.blit(self._painter.paint(moment, caption, pointed))
        self._refresh()
        pygame.display.set_caption(f"{self._title} - {caption}")

    def responsively(self, moments: Iterator[Moment]) -> Iterator[Moment]:
        """`moments`, each worked out in a thread, so the window responds while agents think."""
        while True:
            coming: Future[Moment | None] = Future()
            threading.Thread(target=_fetch, args=(moments, coming), daemon=True).start()
            try:
                while not futures.wait([coming], _PUMP_SECONDS).done:
                    self._deferred += self._new_events(0)
            except Closed:
                pygame.display.quit()
                futures.wait([coming])  # The agent must not be closed in the middle of its move.
                raise
            if (moment := coming.result()) is None:
                return
            yield moment

    def events(self, wait: float = _LONGEST_WAIT) -> Iterator[pygame.Event]:
        """The events that are waiting, or else the first to come within `wait` seconds."""
        while self._deferred:
            yield self._deferred.pop(0)
            wait = 0
        yield from self._new_events(wait)

    def _new_events(self, wait: float) -> Iterator[pygame.Event]:
        event = pygame.event.wait(max(1, int(1000 * min(wait, _LONGEST_WAIT))))
        while event.type != pygame.NOEVENT:
            if event.type == pygame.QUIT or pressed(event) == "escape":
                raise Closed
            if event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
                self._refresh()
            yield event
            event = pygame.event.poll()

    def on_canvas(self, position: tuple[int, int]) -> tuple[int, int] | None:
        """A point of the window in the game's own pixels, if it lies on the game."""
        place, canvas = self._place(), self._painter.canvas
        x, y = (pygame.Vector2(position) - place.topleft) * self._page.width / max(place.width, 1)
        return (int(x) - canvas.x, int(y) - canvas.y) if canvas.collidepoint(x, y) else None

    def _place(self) -> pygame.Rect:
        return self._page.get_rect().fit(self._screen.get_rect())

    def _refresh(self) -> None:
        page, place = self._page, self._place()
        self._screen.fill(PANEL)
        resized = place.size != page.size
        self._screen.blit(
            pygame.transform.smoothscale(page, place.size) if resized else page, place
        )
        pygame.display.flip()


def _fetch(moments: Iterator[Moment], coming: Future[Moment | None]) -> None:
    try:
        coming.set_result(next(moments, None))
    except BaseException as error:
        coming.set_exception(error)


def pressed(event: pygame.Event) -> str | None:
    return key_name(event) if event.type == pygame.KEYDOWN else None


def key_name(event: pygame.Event) -> str:
    """pygame's name for the key, with the keypad's `[7]` and `enter` read as `7` and `return`."""
    name = pygame.key.name(event.key)
    return "return" if name == "enter" else name[1:-1] if name[:1] + name[2:] == "[]" else name
