"""A network as a player: observations are scaled on the way in, and outputs become an action."""

import math

import numpy as np
from gymnasium.spaces import Box

import arena
from arena import Array, Game
from arena_plugins.networks.centred import Surroundings
from arena_plugins.networks.compiled import Layout, forward_one, lay_out
from arena_plugins.networks.layers import Network

_COUNTLESS = 2.0**200  # A count of observations so large that new ones change no mean.


class Normaliser:
    """Learns from the observations seen, unless their bounds already say how to scale them.

    Standardising a board or a picture would blow up the cells that are nearly always empty.
    """

    def __init__(self, space: Box) -> None:
        size = math.prod(space.shape)
        reach = float(max(np.abs(space.low.astype(float)).max(), space.high.max()))
        self._fixed_scale = 1 / reach if 0 < reach <= 1 or space.dtype == np.uint8 else None
        self.sums = np.zeros((3, size))
        """Of ones, of values and of squared values."""

    @property
    def learns(self) -> bool:
        return not self._fixed_scale

    def scaling(self) -> Array:
        """Two rows: the network's input is `(observation - scaling[0]) * scaling[1]`."""
        if self._fixed_scale and self.sums[0, 0] < _COUNTLESS:
            return np.array([[0], [self._fixed_scale]], np.float32).repeat(self.sums.shape[1], 1)
        mean, square = self.sums[1:] / np.maximum(self.sums[0], 1)
        spread = np.sqrt(np.maximum(square - mean**2, 0))
        constant = spread <= 1e-6 * np.maximum(np.abs(mean), 1e-6)
        return np.array([mean, 1 / np.where(constant, np.maximum(np.abs(mean), 1), spread)], "f4")

    def hold(self, scaling: Array) -> None:
        """Keep to a model's `scaling`, as if it came from too many observations to be moved."""
        mean, scale = scaling.astype(np.float64)
        self.sums[:] = np.ones_like(mean), mean, mean**2 + scale**-2
        self.sums *= _COUNTLESS


@arena.kernel
def add_observations(sums: Array, observations: Array) -> None:
    """Add flattened observations, one a row, to a `Normaliser.sums`."""
    for row in range(len(observations)):
        for index in range(observations.shape[1]):
            value = np.float64(observations[row, index])
            sums[0, index] += 1
            sums[1, index] += value
            sums[2, index] += value * value


class Policy:
    """Everything about a player but its weights. `scaling` is a `Normaliser`'s."""

    def __init__(
        self, game: Game, network: Network, scaling: Array, view: Surroundings | None = None
    ) -> None:
        self._game = game
        self.view = view
        self.network = network
        self.layout = lay_out(network)
        self.scaling = scaling
        space = game.rules.actions
        corners = arena.finite_bounds(space) if isinstance(space, Box) else np.zeros((2, 0))
        self.bounds = np.array(corners).reshape(2, -1)
        """The low and the high corner of a continuous action. No columns for a discrete one."""

    def model(self, weights: Array) -> dict[str, Array]:
        """`weights` is one vector, or a row for each seat."""
        view = {"view": self.view.settings} if self.view else {}
        return {"weights": weights, "scaling": self.scaling, **self.network.arrays(), **view}

    def see(self, batch: arena.Batch) -> Array:
        return self.view(batch.observations) if self.view else batch.observations

    def normalise(self, stacks: Array) -> Array:
        """A network's inputs, from a replay memory's stacks of one frame."""
        return (stacks[:, 0].astype(np.float32) - self.scaling[0]) * self.scaling[1]

    def stretch(self, actions: Array) -> Array:
        """The game's continuous actions, from rows of numbers between -1 and 1."""
        low, high = self.bounds
        stretched = low + (high - low) * (actions.reshape(-1, len(low)) + 1) / 2
        return stretched.reshape(-1, *self._game.rules.actions.shape or ())

    def blank_actions(self, count: int) -> Array:
        shape = self._game.rules.actions.shape or ()
        return np.zeros((count, *shape), np.int64 if self._game.discrete else np.float64)

    def act(self, weights: Array, owners: Array, batch: arena.Batch, observations: Array) -> Array:
        """Game `i` is played by `weights[owners[i]]`."""
        count, layout, scaling = len(batch), self.layout, self.scaling
        windows = np.zeros((count, layout.inputs), np.float32)
        if layout.inputs > scaling.shape[1]:
            for window, memory in zip(windows, batch.memory, strict=True):
                window[:] = memory.get("window", 0)
                memory["window"] = window
        actions = self.blank_actions(count)
        seen, chosen = observations.reshape(count, -1), actions.reshape(count, -1)
        _act(layout, scaling, self.bounds, weights, owners, windows, seen, batch.legal, chosen)
        return actions


class MlpAgent(arena.Agent):
    def __init__(self, game: Game, model: arena.Model) -> None:
        self.game = game
        arrays, space = model.weights, game.rules.observation
        view = Surroundings(space, *arrays["view"].tolist()) if "view" in arrays else None
        self._policy = Policy(game, Network.from_arrays(arrays), arrays["scaling"], view)
        self._weights = np.atleast_2d(model.weights["weights"])
        if 1 < len(self._weights) < game.players:
            raise arena.InputError(
                f"the model has networks for {len(self._weights)} seats, "
                f"but this game has {game.players}"
            )

    def act(self, batch: arena.Batch) -> Array:
        owners = batch.players if len(self._weights) > 1 else np.zeros(len(batch), np.int64)
        return self._policy.act(self._weights, owners, batch, self._policy.see(batch))


def best_legal(values: Array, legal: Array) -> Array:
    return np.where(legal, values, -np.inf).argmax(axis=1)


@arena.kernel
def _act(
    layout: Layout,
    scaling: Array,
    bounds: Array,
    weights: Array,
    owners: Array,
    windows: Array,
    observations: Array,
    legal: Array,
    actions: Array,
) -> None:
    activations = np.zeros(layout.activations, np.float32)
    outputs = activations[layout.first_output :]
    for index in range(len(actions)):
        remember(scaling, windows[index], observations[index])
        forward_one(weights[owners[index]], layout, windows[index], activations)
        decide(bounds, outputs, legal[index], actions[index])


@arena.kernel
def remember(scaling: Array, window: Array, observation: Array) -> None:
    """Put a normalised observation at the front of `window`, pushing the older ones back."""
    size = len(observation)
    for index in range(len(window) - 1, size - 1, -1):
        window[index] = window[index - size]
    for index in range(size):
        window[index] = (np.float32(observation[index]) - scaling[0, index]) * scaling[1, index]


def decide(bounds: Array, outputs: Array, mask: Array, action: Array) -> None:
    """Write into the flat `action`, which has one element if actions are discrete."""
    for index in range(bounds.shape[1]):
        low, high = bounds[0, index], bounds[1, index]
        action[index] = low + (high - low) * (math.tanh(outputs[index]) + 1) / 2
    best = -1
    for index in range(len(mask)):
        if mask[index] and (best < 0 or outputs[index] > outputs[best]):
            best = index
    if best >= 0:
        action[0] = best
