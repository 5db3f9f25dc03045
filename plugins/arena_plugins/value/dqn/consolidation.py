"""Against forgetting: each weight is pulled back to where the last game left it, by its importance.

A model carries the importances that it has gathered over all its games. The two methods differ only
in how they measure those of the present game.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

import arena
from arena import Array

_FISHER_PERIOD = 4  # Updates between draws.
_FISHER_RATE = 0.01
_DAMPING = 0.001  # Keeps a weight that hardly moved from seeming all-important.


class Consolidation(ABC):
    """Its vectors have a number for each of the network's weights."""

    name: ClassVar[str]
    _usual_strength: ClassVar[float]
    _measures: ClassVar[tuple[str, ...]]
    """The names of the method's own vectors."""

    def __init__(self, network: nn.Module, strength: float, rng: np.random.Generator) -> None:
        self._parameters = list(network.parameters())
        self._strength = strength * self._usual_strength
        self._rng = rng
        anchors = _flat(self._parameters).detach()
        blanks = {name: torch.zeros_like(anchors) for name in ("importance", *self._measures)}
        self._state = {"anchors": anchors, **blanks}

    def protect(self, model: arena.Model) -> None:
        """Once the network holds the weights of `model`."""
        if (before := model.options.get("consolidation", "none")) != self.name:
            raise arena.InputError(
                f"consolidation={self.name} measures what to protect during the earlier game, "
                f"and that model was trained with consolidation={before}"
            )
        self._state["anchors"] = _flat(self._parameters).detach()
        self._state["importance"].copy_(torch.tensor(model.weights["importance"]))

    def penalised(self, loss: Tensor, values: Tensor) -> Tensor:
        """Call it once an update, with the action values that `loss` came from."""
        weights = _flat(self._parameters)
        self._measure(weights.detach(), loss, values)
        moved = weights - self._state["anchors"]
        return loss + self._strength * self._state["importance"].dot(moved * moved)

    def model_weights(self) -> dict[str, Array]:
        return {"importance": (self._state["importance"] + self._new_importance()).cpu().numpy()}

    def arrays(self) -> dict[str, Array]:
        return {f"{self.name}.{name}": each.cpu().numpy() for name, each in self._state.items()}

    def restore(self, checkpoint: Mapping[str, Array]) -> None:
        for name, vector in self._state.items():
            vector.copy_(torch.tensor(checkpoint[f"{self.name}.{name}"]))

    def _gradient(self, total: Tensor) -> Tensor:
        parts = torch.autograd.grad(
            total, self._parameters, retain_graph=True, materialize_grads=True
        )
        return _flat(parts).detach()

    @abstractmethod
    def _measure(self, weights: Tensor, loss: Tensor, values: Tensor) -> None: ...

    @abstractmethod
    def _new_importance(self) -> Tensor: ...


class ElasticWeights(Consolidation):
    """A weight matters by its Fisher information: the mean square of the values' slope along it."""

    name, _usual_strength, _measures = "ewc", 30.0, ("fisher",)

    def _measure(self, weights: Tensor, loss: Tensor, values: Tensor) -> None:
        if self._rng.integers(_FISHER_PERIOD) == 0:
            # Under random signs the cross terms cancel, so one pass serves for every value.
            signs = values.new_tensor(self._rng.choice([-1.0, 1.0], values.shape))
            squares = self._gradient((values * signs).sum()).square() / values.numel()
            self._state["fisher"].lerp_(squares, _FISHER_RATE)

    def _new_importance(self) -> Tensor:
        return self._state["fisher"]


class SynapticIntelligence(Consolidation):
    """A weight matters by how much its moves lowered the loss, for the distance that it went."""

    name, _usual_strength, _measures = "si", 1.0, ("credit", "last_weights", "last_gradient")

    def _measure(self, weights: Tensor, loss: Tensor, values: Tensor) -> None:
        state = self._state
        state["credit"] -= state["last_gradient"] * (weights - state["last_weights"])
        state["last_weights"], state["last_gradient"] = weights, self._gradient(loss)

    def _new_importance(self) -> Tensor:
        moved = _flat(self._parameters).detach() - self._state["anchors"]
        return self._state["credit"].clamp(min=0) / (moved.square() + _DAMPING)


METHODS: dict[str, type[Consolidation]] = {"ewc": ElasticWeights, "si": SynapticIntelligence}


def _flat(tensors: Iterable[Tensor]) -> Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors])
