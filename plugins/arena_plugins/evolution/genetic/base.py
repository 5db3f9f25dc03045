"""What both genetic algorithms share: their options, their interface and their selection."""

from collections.abc import Callable
from typing import Annotated, Protocol

import numpy as np
from pydantic import Field

import arena
from arena import Array
from arena_plugins.common.training import Episodes, History, Rate, Share
from arena_plugins.networks.layers import Widths

Elites = Annotated[float, Field(gt=0, le=0.75)]
Strength = Annotated[float, Field(gt=0, le=100)]
_TOURNAMENT_SIZE = 3

Evaluate = Callable[[Array, int], Array]
"""Takes rows of weights and a number of games. Gives each row's mean over the same fresh ones."""


class GeneticOptions(arena.Options):
    hidden: Widths = "16"
    channels: Widths = "0"
    history: History = 1
    population: Annotated[int, Field(ge=4, le=10_000)] = 64
    """Candidates that play in a generation."""
    episodes: Episodes = 4
    retests: Episodes = 8
    """Fresh games for those that did best."""
    elites: Elites = 0.2
    """How many of the best go on unchanged, as a share of `population`."""
    crossover: Share = 0.5
    """The chance that a child has two parents."""
    hall: Annotated[int, Field(ge=1, le=1000)] = 32
    """In self-play: past champions kept for each seat."""
    rival_noise: Share = 0.75
    """In self-play: the share of a rival's moves that are random, which keeps games varied."""

    @property
    def elite_count(self) -> int:
        return max(1, round(self.elites * self.population))


class GaOptions(GeneticOptions):
    mutation: Rate = 0.1
    """The largest share of a child's weights that mutate."""
    strength: Strength = 0.3
    """The size of an ordinary mutation, relative to the weight."""


class CnsOptions(GeneticOptions):
    hidden: Widths = "64"
    elites: Elites = 0.125
    compression: Annotated[float, Field(ge=1, le=1_000_000)] = 10.0
    """The network's weights for each number in a genome. A gene is two numbers."""
    pool: Annotated[int, Field(ge=1, le=10_000)] = 16
    """The most genomes kept to breed from."""
    mutation: Rate = 0.3
    """The largest share of a child's genes that mutate."""
    strength: Strength = 0.5
    """The size of a mutation, relative to a new gene's value."""


class Algorithm(Protocol):
    """A population that evolves: the only one, or one seat's."""

    @property
    def champion(self) -> Array:
        """The weights to play with."""

    def evolve(self, evaluate: Evaluate) -> None:
        """One generation."""

    def model_arrays(self) -> dict[str, Array]:
        """What a model keeps of the champion besides its weights."""

    def arrays(self) -> dict[str, Array]:
        """Its whole state between generations."""

    def restore(self, arrays: dict[str, Array]) -> None: ...


def tournament_winners(rng: np.random.Generator, entrants: int, count: int) -> Array:
    """Places in a ranking that has the best first."""
    return rng.integers(entrants, size=(count, _TOURNAMENT_SIZE)).min(axis=1)
