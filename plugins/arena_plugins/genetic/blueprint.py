"""The network whose weights evolve."""

import math
from itertools import pairwise

import arena
from arena import Array
from arena_plugins.genetic.options import GeneticOptions
from arena_plugins.mlp.convolution import filter_shapes, plan_convolutions
from arena_plugins.mlp.network import sizes_from
from arena_plugins.mlp.policy import Policy, make_policy

Shape = tuple[int, ...]


class Blueprint:
    def __init__(self, game: arena.Game, options: GeneticOptions) -> None:
        self._game = game
        space = game.rules.observation
        self._convolutions, features = plan_convolutions(space, options.channels, options.history)
        self._sizes = sizes_from(features, game, options.hidden)
        self.layers: list[Shape] = [
            *filter_shapes(self._convolutions),
            *pairwise(self._sizes.tolist()),
        ]
        """The shape of each layer's weights. The last axis is its units, whose biases follow."""
        self.weight_count = sum(math.prod(shape) + shape[-1] for shape in self.layers)

    def policy(self, scaling: Array) -> Policy:
        return make_policy(self._game, self._sizes, scaling, self._convolutions)
