"""Simultaneous games in which a learner moves for every seat, a tick at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arena.engine.chance import derive_keys
from arena.engine.compilation.kernels import kernel
from arena.engine.game import Game
from arena.engine.rules import Array
from arena.engine.states import States
from arena.training.environments import Episodes, check_finite


@dataclass(frozen=True)
class Tick:
    """What each seat has to choose from. Each array begins with the axes (games, seats)."""

    observations: Array
    """Zeros for a seat that is not acting."""
    legal: Array
    """All false for a seat that is not acting."""
    acting: Array
    """Whether the seat chooses in this tick. None does after a real ending."""


@dataclass(frozen=True)
class JointTransitions:
    """What followed one tick in each game."""

    rewards: Array
    """(games, seats), each as in `Transitions`."""
    tick: Tick
    """The next, from before any restart."""
    terminated: Array
    truncated: Array


class JointEnvironments:
    """Games that restart by themselves."""

    def __init__(self, game: Game, count: int, seeds: Callable[[int], Array]) -> None:
        self._games = Episodes(game, seeds(count), None, 0)
        self._seeds = seeds
        self.tick = self._look()
        """Every game, in a fixed order. Each `step` replaces it."""

    def __len__(self) -> int:
        return len(self._games)

    def step(self, actions: Array) -> JointTransitions:
        """`actions` is (games, seats, ...). Those of seats that are not acting are ignored."""
        live, before = self._games._live, self._standings()
        for seat in range(live.game.players):
            batch = live.batch(seat)
            # A game whose tick has ended may already be waiting for this seat in its next.
            if len(batch := batch.where(self.tick.acting[batch.rows, seat])):
                self._games._move(batch, actions[batch.rows, seat])
        done, truncated = live.column("done"), live.column("truncated")
        self.tick = self._look()
        after = JointTransitions(
            self._standings() - before, self.tick, done & ~truncated, truncated
        )
        if done.any():
            seeds = self._seeds(int(done.sum()))
            live.restart(np.flatnonzero(done), seeds, derive_keys(seeds, 1))
            self.tick = self._look()
        return after

    def _standings(self) -> Array:
        seats = range(self._games.game.players)
        return np.column_stack([self._games._standing(np.full(len(self), seat)) for seat in seats])

    def _look(self) -> Tick:
        game, shape = self._games.game, (len(self), self._games.game.players)
        observations = game.blank_observations(shape[0] * shape[1])
        legal = np.zeros((*shape, game.action_count), np.bool_)
        acting = np.zeros(shape, np.bool_)
        self._games._live.run(_look, observations, legal, acting)
        check_finite(game, observations)
        return Tick(observations.reshape(*shape, *observations.shape[1:]), legal, acting)


@kernel
def _look(game: Game, states: States, observations: Array, legal: Array, acting: Array) -> None:
    for row in range(len(states)):
        state = states[row]
        mover, goes_on = state["player"], state["truncated"] or not state["done"]
        for seat in range(game.players):
            if goes_on and state["acting"][seat]:
                state["player"], acting[row, seat] = seat, True
                game.observe(state, observations[row * game.players + seat])
                if game.action_count:
                    game.legal(state, legal[row, seat])
        state["player"] = mover
