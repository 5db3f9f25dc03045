"""The Q-learning update."""

import copy

import torch
from torch import Tensor
from torch.nn import functional

from arena import Array
from arena_plugins.deep.arrays import load_module, load_optimiser, module_arrays, optimiser_arrays
from arena_plugins.deep.runtime import choose_device
from arena_plugins.qlearning.encoding import Encoding, Inputs
from arena_plugins.qlearning.network import QNetwork
from arena_plugins.qlearning.options import QOptions
from arena_plugins.replay import Experience


class Learner:
    """A network, its target network and its optimiser. Takes and returns NumPy arrays."""

    def __init__(self, network: QNetwork, encode: Encoding, options: QOptions) -> None:
        self._options = options
        self._encode = encode
        self._device = choose_device(options.device)
        self.online = network.to(self._device)
        self._target = copy.deepcopy(self.online).requires_grad_(False)
        self._parameters = list(self.online.parameters())
        self._optimiser = torch.optim.Adam(self._parameters, fused=True)

    @torch.no_grad()
    def values(self, stacks: Array) -> Array:
        return self._run(self.online, self._encode(stacks)).cpu().numpy()

    def update(self, sample: Experience, importance: Array, learning_rate: float) -> Array:
        """One step of descent, with each row's loss weighted. Returns each row's error."""
        actions = self._tensor(sample.actions).long()[:, None]
        values = self._run(self.online, self._encode(sample.observations)).gather(1, actions)[:, 0]
        targets = self._targets(sample)
        losses = functional.huber_loss(values, targets, reduction="none")
        self._optimiser.zero_grad()
        (losses * self._tensor(importance)).mean().backward()  # type: ignore[no-untyped-call]
        if self._options.gradient_clip:
            torch.nn.utils.clip_grad_norm_(
                self._parameters, self._options.gradient_clip, foreach=True
            )
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.step()
        return (targets - values.detach()).cpu().numpy()

    @torch.no_grad()
    def move_target(self) -> None:
        for target, online in zip(self._target.parameters(), self._parameters, strict=True):
            target.lerp_(online, self._options.tau)

    def arrays(self) -> dict[str, Array]:
        return {
            **module_arrays(self.online, "online"),
            **module_arrays(self._target, "target"),
            **optimiser_arrays(self._optimiser, "adam"),
        }

    def restore(self, arrays: dict[str, Array]) -> None:
        load_module(self.online, arrays, "online")
        load_module(self._target, arrays, "target")
        load_optimiser(self._optimiser, arrays, "adam")

    @torch.no_grad()
    def _targets(self, sample: Experience) -> Tensor:
        following = self._encode(sample.next_observations)
        values = self._run(self._target, following)
        preferences = self._run(self.online, following) if self._options.double else values
        legal = self._tensor(sample.next_legal)
        best = preferences.where(legal, -torch.inf).argmax(1, keepdim=True)
        future = self._tensor(sample.discounts) * values.gather(1, best)[:, 0]
        return self._tensor(sample.returns) + future

    def _run(self, network: QNetwork, inputs: Inputs) -> Tensor:
        values = network(self._tensor(inputs.planes))
        return values if inputs.outputs is None else values.gather(1, self._tensor(inputs.outputs))

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)
