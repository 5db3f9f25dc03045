"""The Q-learning update."""

import copy
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from arena import Array
from arena_plugins.deep.arrays import load_module, load_optimiser, module_arrays, optimiser_arrays
from arena_plugins.deep.runtime import choose_device
from arena_plugins.qlearning.encoding import Encoding, Inputs
from arena_plugins.qlearning.network import QNetwork, RecurrentQNetwork
from arena_plugins.qlearning.options import QOptions
from arena_plugins.replay.memory import Experience
from arena_plugins.replay.sequences import Sequences


class Estimates(NamedTuple):
    """The value of every action, for each row of an `Experience`."""

    now: Tensor
    following: Tensor
    """At the next observation, by the target network."""
    preferences: Tensor
    """The same, by the network that picks the next action."""


class Learner:
    """A network, its target network and its optimiser. Takes NumPy arrays."""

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

    def estimate(self, sample: Experience) -> Estimates:
        with torch.no_grad():
            inputs = self._encode(sample.next_observations)
            following = self._run(self._target, inputs)
            preferences = self._run(self.online, inputs) if self._options.double else following
        now = self._run(self.online, self._encode(sample.observations))
        return Estimates(now, following, preferences)

    def update(
        self, sample: Experience, estimates: Estimates, importance: Array, learning_rate: float
    ) -> Array:
        """One step of descent, with each row's loss weighted. Returns each row's error."""
        actions = self._tensor(sample.actions).long()[:, None]
        values = estimates.now.gather(1, actions)[:, 0]
        targets = self._targets(sample, estimates)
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
    def move_target(self, share: float) -> None:
        for target, online in zip(self._target.parameters(), self._parameters, strict=True):
            target.lerp_(online, share)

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

    def _targets(self, sample: Experience, estimates: Estimates) -> Tensor:
        legal = self._tensor(sample.next_legal)
        best = estimates.preferences.where(legal, -torch.inf).argmax(1, keepdim=True)
        future = self._tensor(sample.discounts) * estimates.following.gather(1, best)[:, 0]
        return self._tensor(sample.returns) + future

    def _run(self, network: QNetwork, inputs: Inputs) -> Tensor:
        return self._in_game_order(network(self._tensor(inputs.planes)), inputs)

    def _in_game_order(self, values: Tensor, inputs: Inputs) -> Tensor:
        return values if inputs.outputs is None else values.gather(1, self._tensor(inputs.outputs))

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)


class RecurrentLearner(Learner):
    online: RecurrentQNetwork
    _target: RecurrentQNetwork

    @torch.no_grad()
    def step(self, stacks: Array, states: Array) -> tuple[Array, Array]:
        """Each game's values, and its state once it has seen its stack."""
        values, after = self._unroll(self.online, self._encode(stacks), states)
        return values.cpu().numpy(), after.cpu().numpy()

    def estimate_along(self, sequences: Sequences) -> Estimates:
        """One pass of each network gives both ends of every step."""
        inputs = self._encode(sequences.observations.reshape(-1, *sequences.observations.shape[2:]))
        places, next_places = self._tensor(sequences.places), self._tensor(sequences.next_places)
        online, _ = self._unroll(self.online, inputs, sequences.states)
        following = self._unroll(self._target, inputs, sequences.states)[0][next_places]
        preferences = online.detach()[next_places] if self._options.double else following
        return Estimates(online[places], following, preferences)

    def _unroll(
        self, network: RecurrentQNetwork, inputs: Inputs, states: Array
    ) -> tuple[Tensor, Tensor]:
        values, after = network.unroll(self._tensor(inputs.planes), self._tensor(states))
        return self._in_game_order(values, inputs), after
