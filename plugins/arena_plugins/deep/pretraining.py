"""Training before any reward matters: networks learn from random play, one stage after another."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.deep.arrays import load_module, load_optimiser, module_arrays, optimiser_arrays
from arena_plugins.deep.random_play import RandomPlay

_UPDATES_PER_CALL = 20
_LONGEST_GRADIENT = 100.0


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
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self._network.parameters(), _LONGEST_GRADIENT, foreach=True)
        rate = self._learning_rate * self.updates_left / self._updates
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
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
