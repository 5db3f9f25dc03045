"""Lends environments to games, since making one can cost more than playing a game in it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

import arena
from arena_games.foreign.global_random import GlobalRandomUse, OwnGenerators


class EnvironmentPool:
    """Its environments are never closed, because many shut down pygame for the whole process."""

    def __init__(self, owner: str, make: Callable[..., Any], reuse: bool) -> None:
        self._make = make
        self.reuse = reuse
        self.random_use = GlobalRandomUse(owner)
        self._idle: dict[bool, list[Any]] = {False: [], True: []}

    def sample(self) -> Any:
        """An environment to read the spaces of."""
        return OwnGenerators(self.random_use, 0).call(self._make)

    def take(self, drawn: bool) -> Any:
        try:
            return self._idle[drawn].pop()
        except IndexError:
            return self._make(render_mode="rgb_array") if drawn else self._make()

    def stop_reusing(self) -> None:
        self.reuse, self._idle = False, {False: [], True: []}

    def give_back(self, environment: Any, drawn: bool) -> None:
        if self.reuse:
            self._idle[drawn].append(environment)


class Episode(ABC):
    """One game in a borrowed environment, which goes back when the state lets go of this."""

    _shown: int | None = None
    """How many of the actions a picture may show, if not all."""

    def __init__(self, pool: EnvironmentPool, seed: int, drawn: bool = False) -> None:
        self._generators = OwnGenerators(pool.random_use, seed)
        self.environment = self._generators.call(pool.take, drawn)
        if self._generators.have_drawn:  # What its constructor drew belongs to this seed.
            pool.stop_reusing()
        self._pool, self.seed, self._drawn = pool, seed, drawn
        self._history: list[Any] = []
        self._twin: Episode | None = None
        self._generators.call(self._reset, seed)

    def __del__(self) -> None:
        if hasattr(self, "_pool"):
            self._pool.give_back(self.environment, self._drawn)

    def act(self, action: Any) -> None:
        self._history.append(action)
        self._generators.call(self._step, action)

    def picture(self) -> arena.Array:
        """Drawn by a twin that follows the game, as being drawable slows some environments."""
        self._twin = twin = self._twin or type(self)(self._pool, self.seed, drawn=True)
        for action in self._history[len(twin._history) : self._shown]:
            twin.act(action)
        return np.asarray(twin.environment.render())

    @abstractmethod
    def _reset(self, seed: int) -> None: ...

    @abstractmethod
    def _step(self, action: Any) -> None: ...


def seed_from(state: arena.State) -> int:
    return arena.random_key(state) >> 31  # Many environments hand their seed to C as an int.


def draw(state: arena.State, surface: Any) -> None:
    import pygame

    picture = pygame.surfarray.make_surface(state["episode"].picture()[..., :3].swapaxes(0, 1))
    place = picture.get_rect().fit(surface.get_rect())
    surface.blit(pygame.transform.smoothscale(picture, place.size), place)
