"""Training before any reward matters: networks learn from random play, one stage after another."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.common.replay import affordable_steps
from arena_plugins.common.sequences import SequenceMemory, Sequences
from arena_plugins.common.training import restore_in_place
from arena_plugins.networks.torch_runtime import (
    descend,
    load_module,
    load_optimiser,
    module_arrays,
    optimiser_arrays,
)

_GAMES = 16
_STEPS_PER_UPDATE = 8
_STEPS_KEPT = 50_000
_PERSISTENCE = 0.75  # The chance of repeating an action. Fresh draws would only jitter on the spot.
_UPDATES_PER_CALL = 20
_LONGEST_GRADIENT = 100.0


class StickyActions:
    """Draws random actions, and tends to keep to them."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._last: Array | None = None

    def act(self, batch: arena.Batch) -> Array:
        """For the same games each time."""
        actions = batch.random_actions()
        if self._last is not None:
            repeating = self._rng.random(len(batch)) < _PERSISTENCE
            if batch.legal.size:
                repeating &= batch.legal[np.arange(len(batch)), self._last]
            actions[repeating] = self._last[repeating]
        self._last = actions
        return actions


class RandomPlay:
    def __init__(self, training: arena.Training) -> None:
        game = training.game
        self.rng = training.rng
        self._games = training.environments(_GAMES)
        self._actions = StickyActions(self.rng)
        self._memory = SequenceMemory(game, affordable_steps(game, _STEPS_KEPT), len(self._games))

    def add_steps_for(self, updates: int) -> int:
        """Play enough to feed so many updates. Returns the number of steps."""
        turns = max(1, updates * _STEPS_PER_UPDATE // len(self._games))
        for _ in range(turns):
            self._memory.see(self._games.batch.observations)
            actions = self._actions.act(self._games.batch)
            after = self._games.step(actions)
            self._memory.add(actions, after.rewards, after)
        return turns * len(self._games)

    def frames(self, count: int) -> Array:
        return self._memory.sample(count, self.rng, gamma=1).observations

    def sequences(self, count: int, length: int, burn_in: int) -> Sequences:
        return self._memory.sample_sequences(count, self.rng, length, burn_in)

    def arrays(self) -> dict[str, Array]:
        return {f"random.{name}": array for name, array in self._memory.arrays().items()}

    def restore(self, arrays: dict[str, Array]) -> None:
        restore_in_place(self.arrays(), arrays)
        self._memory.abandon_episodes()


class Stage:
    """So many `updates` by Adam, whose step size falls to nothing over them."""

    def __init__(
        self,
        name: str,
        network: nn.Module,
        loss: Callable[[RandomPlay], Tensor],
        updates: int,
        learning_rate: float,
    ) -> None:
        self._name = name
        self._network = network
        self._loss = loss
        self._updates = updates
        self._learning_rate = learning_rate
        self._optimiser = torch.optim.Adam(network.parameters(), fused=True)
        self._done = 0

    @property
    def updates_left(self) -> int:
        return self._updates - self._done

    def skip(self) -> None:
        self._done = self._updates

    def learn(self, play: RandomPlay, updates: int) -> str:
        """Returns a few words on how far it has come."""
        loss = np.mean([self._update(play) for _ in range(updates)])
        if not np.isfinite(loss):
            raise arena.ArenaError(f"the {self._name} loss is no longer finite")
        return f"{self._name} {self._done / self._updates:.0%}, loss {loss:.2f}"

    def arrays(self) -> dict[str, Array]:
        return {
            f"{self._name}.done": np.array(self._done),
            **module_arrays(self._network, f"{self._name}.network"),
            **optimiser_arrays(self._optimiser, f"{self._name}.adam"),
        }

    def restore(self, arrays: dict[str, Array]) -> None:
        self._done = int(arrays[f"{self._name}.done"])
        load_module(self._network, arrays, f"{self._name}.network")
        load_optimiser(self._optimiser, arrays, f"{self._name}.adam")

    def _update(self, play: RandomPlay) -> float:
        loss = self._loss(play)
        rate = self._learning_rate * self.updates_left / self._updates
        descend(self._optimiser, loss, rate, _LONGEST_GRADIENT)
        self._done += 1
        return loss.item()


class Pretraining:
    """A trainer hands its calls on to this until it is `finished`."""

    def __init__(self, training: arena.Training, *stages: Stage) -> None:
        self._stages = stages
        self._play = RandomPlay(training)
        self.status = ""

    @property
    def finished(self) -> bool:
        return not any(stage.updates_left for stage in self._stages)

    def skip(self) -> None:
        """For networks that have been trained already."""
        for stage in self._stages:
            stage.skip()

    def learn(self) -> int:
        stage = next(stage for stage in self._stages if stage.updates_left)
        updates = min(_UPDATES_PER_CALL, stage.updates_left)
        steps = self._play.add_steps_for(updates)
        self.status = stage.learn(self._play, updates)
        return steps

    def arrays(self) -> dict[str, Array]:
        """The frames are large, so they are kept only while a stage needs them."""
        arrays = {} if self.finished else self._play.arrays()
        for stage in self._stages:
            arrays |= stage.arrays()
        return arrays

    def restore(self, arrays: dict[str, Array]) -> None:
        for stage in self._stages:
            stage.restore(arrays)
        if not self.finished:
            self._play.restore(arrays)
