"""The TD3 update. With one critic, no delay and no smoothing, it is DDPG's."""

import numpy as np

import arena
from arena import Array
from arena_plugins.control.network import Network
from arena_plugins.control.options import ControlOptions
from arena_plugins.mlp.network import layer_sizes
from arena_plugins.replay.memory import Experience

_TANH_REACH = 2.5  # Beyond this, tanh is within 2% of its limit and has hardly any slope.


class Learner:
    """Takes normalised observations. Its actions are flat, and run from -1 to 1."""

    def __init__(self, game: arena.Game, options: ControlOptions, rng: np.random.Generator) -> None:
        self._options = options
        self._rng = rng
        self.actor = Network(layer_sizes(game, options.hidden), rng)
        observed, *hidden, chosen = self.actor.sizes
        critic_sizes = np.array([observed + chosen, *hidden, 1])
        self._critics = [Network(critic_sizes, rng) for _ in range(options.critics)]
        self.updates = np.zeros((), np.int64)

    def act(self, observations: Array) -> Array:
        return np.tanh(self.actor.activations(observations)[-1])

    def update(self, sample: Experience, rate: float) -> None:
        self._fit_critics(sample, rate)
        self.updates += 1
        if self.updates % self._options.policy_delay == 0:
            self._improve_actor(sample.observations, rate)
            for network in self.actor, *self._critics:
                network.move_target(self._options.tau)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        arrays = {"updates": self.updates, **self.actor.arrays("actor")}
        for index, critic in enumerate(self._critics):
            arrays |= critic.arrays(f"critic{index}")
        return arrays

    def _fit_critics(self, sample: Experience, rate: float) -> None:
        # The lowest value is taken before any change of sign: it is the next mover who overrates.
        targets = sample.returns + sample.discounts * self._lowest_values(sample.next_observations)
        if not np.isfinite(targets).all():
            raise arena.ArenaError(
                "the critics' values are no longer finite; lower learning_rate or reward_scale"
            )
        inputs = np.hstack([sample.observations, sample.actions])
        for critic in self._critics:
            activations = critic.activations(inputs)
            critic.descend(activations, activations[-1] - targets[:, None], rate)

    def _lowest_values(self, observations: Array) -> Array:
        """What the target critics make of the target actor's choice, blurred by noise."""
        spread, limit = self._options.smoothing, self._options.smoothing_clip
        actions = np.tanh(self.actor.target_outputs(observations))
        actions += self._rng.normal(0, spread, actions.shape).clip(-limit, limit)
        inputs = np.hstack([observations, actions.clip(-1, 1)])
        return np.min([critic.target_outputs(inputs)[:, 0] for critic in self._critics], axis=0)

    def _improve_actor(self, observations: Array, rate: float) -> None:
        """Move each action up the first critic's slope."""
        activations = self.actor.activations(observations)
        outputs = activations[-1]
        actions = np.tanh(outputs)
        slopes = self._critics[0].slopes(np.hstack([observations, actions]))
        slopes = slopes[:, observations.shape[1] :]
        # An output far out on the flat of tanh could never come back, so it is pulled in.
        excess = outputs - outputs.clip(-_TANH_REACH, _TANH_REACH)
        errors = np.abs(slopes).mean() * excess - slopes * (1 - actions**2)
        self.actor.descend(activations, errors, rate)
