"""Turns key presses and clicks into a game's actions."""

from collections import defaultdict
from typing import Any

import numpy as np
import pygame

from arena.engine.game import Game
from arena.viewing.captions import action_name
from arena.viewing.moments import Moment
from arena.viewing.window import Window, key_name, pressed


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
