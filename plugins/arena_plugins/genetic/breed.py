"""What the trainer asks of a genetic algorithm, and the selection that both use."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from arena import Array

TOURNAMENT = 3

Judge = Callable[[Array, int], Array]
"""Takes rows of weights and a number of games. Gives each row's mean over the same fresh ones."""


class Breed(Protocol):
    """A population that evolves: the only one, or one seat's."""

    @property
    def champion(self) -> Array:
        """The weights to play with."""

    def evolve(self, judge: Judge) -> None:
        """One generation."""

    def heritage(self) -> dict[str, Array]:
        """What a model keeps of the champion besides its weights."""

    def arrays(self) -> dict[str, Array]:
        """Its whole state between generations."""

    def restore(self, arrays: dict[str, Array]) -> None: ...


def tournament_winners(rng: np.random.Generator, entrants: int, count: int) -> Array:
    """Places in a ranking that has the best first."""
    return rng.integers(entrants, size=(count, TOURNAMENT)).min(axis=1)
