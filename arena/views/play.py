"""Playing in a window with keys and the mouse: by turns, or against the clock."""

import itertools
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pygame

from arena.engine.game import Game
from arena.views.captions import action_name
from arena.views.moments import Line, Moment, Person, Series
from arena.views.window import Window, key_name, pressed

_REPLY_SECONDS = 0.35  # Before an agent moves, so that the person sees their own move first.


class PlayWindow:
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
                for moment in self._window.responsively(games(number)):
                    if moment.line:
                        finished.append(moment.line)
                        self._await_restart(moment)
                    elif (seat := moment.to_move) is not None and seat in self._people:
                        ask = self._ask_in_time if self._period else self._ask
                        self._people[seat].choice = ask(moment)
                    elif moment.game.rules.simultaneous:
                        if not (moment.mid_tick or moment.state["acting"][moment.viewer]):
                            self._show_for(moment, self._period or _REPLY_SECONDS)
                    elif not self._period:
                        self._show_for(moment, _REPLY_SECONDS)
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

    def _show_for(self, moment: Moment, seconds: float) -> None:
        self._window.show(moment)
        until = time.monotonic() + seconds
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


class Controls:
    def __init__(self, game: Game, window: Window) -> None:
        self._game = game
        self._window = window
        self._chords = {
            frozenset(keys.split("+")): action for keys, action in game.rules.held_keys.items()
        }
        self._down: list[str] = []  # In the order pressed.
        self._tapped: list[str] = []  # Since the last step, even if let go by now.
        self._pointer: tuple[int, int] | None = None

    def read(self, event: pygame.Event, moment: Moment) -> Any:
        """Note an event. Returns the action of a single press or click, if it was one."""
        if key := pressed(event):
            self._down.append(key)
            self._tapped.append(key)
            return self._game.rules.keys.get(key)
        if event.type == pygame.KEYUP:
            self._down = [key for key in self._down if key != key_name(event)]
        elif event.type == pygame.WINDOWLEAVE:
            self._pointer = None
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            self._pointer = self._window.on_canvas(event.pos)
            if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                return self.pointed(moment)
        return None

    def pointed(self, moment: Moment) -> Any:
        """The legal action under the mouse, if any."""
        if self._game.rules.click is None or self._pointer is None:
            return None
        try:
            action = self._game.rules.click(moment.state, *self._pointer)
        except Exception as error:
            raise self._game.fault(error) from error
        return action if action is not None and moment.allows(action) else None

    def take_held(self) -> Any:
        """The action of the longest chord that is down, with later keys winning ties."""
        recency = {key: order for order, key in enumerate([*self._down, *self._tapped])}
        self._tapped.clear()
        down = [chord for chord in self._chords if chord <= recency.keys()]
        if not down:
            return None
        return self._chords[max(down, key=lambda keys: (len(keys), sum(recency[k] for k in keys)))]


def idle_action(game: Game) -> Any:
    return 0 if game.discrete else np.zeros(game.rules.actions.shape or ())


def describe_controls(game: Game) -> str:
    rules = game.rules
    keys_by_name = defaultdict(list)
    for key, action in {**rules.keys, **rules.held_keys}.items():
        if key and "+" not in key:
            keys_by_name[action_name(game, action)].append(key)
    # A key that is named after its action explains itself.
    plain = [keys[0].title() for name, keys in keys_by_name.items() if name == keys[0]]
    parts = [
        f"{', '.join(keys).title()}: {name}"
        for name, keys in keys_by_name.items()
        if name != keys[0]
    ]
    if rules.fps is None and rules.click:
        return f"Click{' or press ' + ' '.join(rules.keys) if rules.keys else ''} to move"
    return "    ".join([*([", ".join(plain) + ": move"] if plain else []), *parts])
