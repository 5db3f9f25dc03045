"""Playing in a window: by turns, or against the clock in a game that does not wait."""

import itertools
import time
from collections.abc import Mapping
from typing import Any

import pygame

from arena.engine.game import Game
from arena.viewing.controls import Controls, describe_controls, idle_action
from arena.viewing.moments import Line, Moment, Person, Series
from arena.viewing.window import Window, pressed

_REPLY_SECONDS = 0.35  # Before an agent moves, so that the person sees their own move first.


class Seat:
    def __init__(self, game: Game, title: str, people: Mapping[int, Person], speed: float) -> None:
        fps = game.rules.fps
        keys = f"{describe_controls(game)}\n{'P: pause    ' if fps else ''}Esc: quit"
        self._window = Window(game, title, keys)
        self._controls = Controls(game, self._window)
        self._people = people
        self._period = 1 / fps / speed if fps else 0.0
        self._due: float | None = None  # The time of the next step, unless the clock is stopped.

    def run(self, games: Series) -> list[Line]:
        """Until the window is closed. Returns the games that were finished."""
        finished = []
        with self._window:
            for number in itertools.count():
                self._due = None
                for moment in games(number):
                    if moment.line:
                        finished.append(moment.line)
                        self._await_restart(moment)
                    elif (seat := moment.to_move) is not None and seat in self._people:
                        ask = self._ask_in_time if self._period else self._ask
                        self._people[seat].choice = ask(moment)
                    elif not self._period:
                        self._linger(moment)
        return finished

    def _ask(self, moment: Moment) -> Any:
        pointed = self._controls.pointed(moment)
        self._window.show(moment, pointed=pointed)
        while True:
            for event in self._window.events():
                action = self._controls.read(event, moment)
                if action is None and pressed(event):
                    action = self._controls.take_held()
                if action is not None and moment.allows(action):
                    return action
            if repr(now := self._controls.pointed(moment)) != repr(pointed):  # Arrays have no `!=`.
                self._window.show(moment, pointed=(pointed := now))

    def _ask_in_time(self, moment: Moment) -> Any:
        self._window.show(moment, "press a key to start" if self._due is None else "")
        while True:
            press = self._await_step(moment)
            choices = press, self._controls.take_held(), idle_action(moment.game)
            for action in choices:
                if action is not None and moment.allows(action):
                    return action

    def _await_step(self, moment: Moment) -> Any:
        """Wait until the next step is due. Returns the last single press or click meanwhile."""
        press = None
        while True:
            for event in self._window.events(self._due - time.monotonic() if self._due else 1):
                if (action := self._controls.read(event, moment)) is not None:
                    press = action
                elif pressed(event) == "p" and self._due:
                    self._due = None
                    self._window.show(moment, "paused")
                    continue
                if self._due is None and event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN):
                    self._due = time.monotonic()
            if self._due and time.monotonic() >= self._due:
                self._due = max(self._due + self._period, time.monotonic())
                return press

    def _linger(self, moment: Moment) -> None:
        self._window.show(moment)
        until = time.monotonic() + _REPLY_SECONDS
        while (left := until - time.monotonic()) > 0:
            for event in self._window.events(left):
                self._controls.read(event, moment)

    def _await_restart(self, moment: Moment) -> None:
        self._window.show(moment, "Enter: again")
        while True:
            for event in self._window.events():
                if event.type != pygame.MOUSEBUTTONDOWN:  # `click` is not asked once it is over.
                    self._controls.read(event, moment)
                if pressed(event) == "return":
                    self._controls.take_held()
                    return
