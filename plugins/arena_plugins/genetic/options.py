"""How the genetic learners are trained."""

from typing import Annotated

from pydantic import Field

import arena
from arena_plugins.common.options import Rate, Share
from arena_plugins.mlp.network import Hidden

Games = Annotated[int, Field(ge=1, le=1000)]
Elites = Annotated[float, Field(gt=0, le=0.75)]
Strength = Annotated[float, Field(gt=0, le=100)]


class GeneticOptions(arena.Options):
    hidden: Hidden = "16"
    """The widths of the dense layers."""
    channels: Hidden = "0"
    """The widths of the convolutions before them."""
    history: Annotated[int, Field(ge=1, le=64)] = 1
    """How many of the latest observations the network sees."""
    population: Annotated[int, Field(ge=4, le=10_000)] = 64
    """Candidates that play in a generation."""
    episodes: Games = 4
    """Games for each candidate."""
    retests: Games = 8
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
    hidden: Hidden = "64"
    elites: Elites = 0.125
    compression: Annotated[float, Field(ge=1, le=1_000_000)] = 10.0
    """The network's weights for each number in a genome. A gene is two numbers."""
    pool: Annotated[int, Field(ge=1, le=10_000)] = 16
    """The most genomes kept to breed from."""
    mutation: Rate = 0.3
    """The largest share of a child's genes that mutate."""
    strength: Strength = 0.5
    """The size of a mutation, relative to a new gene's value."""
