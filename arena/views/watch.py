"""Watching in a window, with pause, step and speed."""

import itertools
import time
from collections.abc import Iterator

from arena.engine.game import Game
from arena.views.display import FASTEST, SLOWEST, seconds_per_step
from arena.views.moments import Line, Moment, Series, whole_ticks
from arena.views.window import Window, pressed

_REDRAW_SECONDS = 1 / 60
_MOST_LAG = 0.25  # Seconds. After a longer stall the game goes on, instead of racing to catch up.
_SPEED_KEYS = {"up": 2, "+": 2, "=": 2, "down": 0.5, "-": 0.5}


class WatchWindow:
    """A stored game has no next one, but can be stepped back."""

    _moments: Iterator[Moment]
    _moment: Moment

    def __init__(self, game: Game, title: str, games: Series, speed: float, stored: bool) -> None:
        steps, again = ("Left, Right", "restart") if stored else ("Right", "next game")
        keys = f"Space: pause    {steps}: step    Up, Down: speed    Enter: {again}    Esc: quit"
        self._window = Window(game, title, keys)
        self._period = seconds_per_step(game)
        self._games = games
        self._stored = stored
        self._speed = speed
        self._number = self._position = 0
        self._due = 0.0  # The time of the next step.
        self._stale = True  # Whether the window shows something older than `_moment`.
        self._paused = False
        self._finished: dict[int, Line] = {}

    def run(self) -> list[Line]:
        """Until the window is closed. Returns the games that were seen to their end."""
        with self._window as window:
            self._go_to(0)
            while True:
                if self._stale:
                    window.show(self._moment, self._remark())
                    self._stale = False
                wait = self._due - time.monotonic() if self._running else 1
                for event in window.events(wait):
                    if key := pressed(event):
                        self._handle_key(key)
                self._catch_up()
        return list(self._finished.values())

    @property
    def _running(self) -> bool:
        return not self._paused and self._moment.line is None

    def _remark(self) -> str:
        remarks = {"paused": self._paused, f"{self._speed:g}x": self._speed != 1}
        return ", ".join(remark for remark, applies in remarks.items() if applies)

    def _handle_key(self, key: str) -> None:
        if key == "space":
            self._paused = not self._paused
        elif key == "right":
            self._paused = True
            self._advance()
        elif key == "left" and self._stored:
            self._paused = True
            self._go_to(max(self._position - 1, 0))
        elif key == "return":
            self._number += not self._stored
            self._go_to(0)
        elif key in _SPEED_KEYS:
            self._speed = min(max(self._speed * _SPEED_KEYS[key], SLOWEST), FASTEST)
        self._wait_a_step()

    def _catch_up(self) -> None:
        """Play the steps that are due, which at high speed are many to one picture."""
        now = time.monotonic()
        self._due = max(self._due, now - _MOST_LAG)
        while self._running and self._due <= time.monotonic() < now + _REDRAW_SECONDS:
            self._advance()
            self._due += self._period / self._speed

    def _advance(self) -> None:
        if self._moment.line is None:
            self._set_moment(next(self._moments), self._position + 1)

    def _go_to(self, position: int) -> None:
        moments = itertools.islice(whole_ticks(self._games(self._number)), position, None)
        self._moments = moments if self._stored else self._window.responsively(moments)
        self._set_moment(next(self._moments), position)
        self._wait_a_step()

    def _set_moment(self, moment: Moment, position: int) -> None:
        self._moment = moment
        self._position = position
        self._stale = True
        if moment.line:
            self._finished[self._number] = moment.line

    def _wait_a_step(self) -> None:
        self._due = time.monotonic() + self._period / self._speed
        self._stale = True
