"""`ga-agent`'s algorithm: sub-structure neuroevolution, which breeds the weights themselves."""

import math
from collections.abc import Iterable

import numpy as np

from arena import Array
from arena_plugins.evolution.genetic.base import Evaluate, GaOptions, tournament_winners
from arena_plugins.networks.layers import Network, Shape

_LEAP_CHANCE, _RESET_CHANCE = 0.05, 0.05
_LEAP = 10  # Ordinary steps.
_LARGEST_WEIGHT = 100.0  # Steps grow with the weight, which would overflow in a long run.
NOBODY = -1


class Operators:
    """Each takes and returns rows of weights."""

    def __init__(self, layers: list[Shape], rng: np.random.Generator) -> None:
        self._rng = rng
        units, spreads = [], []
        self._unit_count = 0
        for *inputs, outputs in layers:
            fan_in = math.prod(inputs)
            units.append(self._unit_count + np.tile(np.arange(outputs), fan_in + 1))
            spreads.append(np.full((fan_in + 1) * outputs, fan_in**-0.5, np.float32))
            self._unit_count += outputs
        # For each weight: the unit that it feeds, and the usual size of a new one.
        self._units, self._spreads = np.concatenate(units), np.concatenate(spreads)

    def founders(self, count: int) -> Array:
        return self._rng.standard_normal((count, len(self._units)), np.float32) * self._spreads

    def cross(self, parents: Array, mates: Array) -> Array:
        """Up to half of the units come from the mate, each with all its weights and its bias."""
        taken = self._some((len(parents), self._unit_count), 0.5)
        return np.where(taken[:, self._units], mates, parents)

    def mutate(self, weights: Array, share: float, strength: float) -> Array:
        """Up to `share` of the weights take a step. A few of those leap, or are drawn afresh."""
        rows, columns = np.nonzero(self._some(weights.shape, share))
        old, spreads = weights[rows, columns], self._spreads[columns]
        noise, kind = self._rng.standard_normal(len(old)), self._rng.random(len(old))
        steps = noise * strength * (np.abs(old) + spreads)
        steps[kind < _LEAP_CHANCE] *= _LEAP
        new = np.where(kind > 1 - _RESET_CHANCE, noise * spreads, old + steps)
        mutants = weights.copy()
        mutants[rows, columns] = new.clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        return mutants

    def _some(self, shape: Shape, most: float) -> Array:
        """A mask in which each row has its own density, so that children vary in boldness."""
        densities = self._rng.uniform(0, most, (shape[0], 1)).astype(np.float32)
        return self._rng.random(shape, np.float32) < densities


class Ssne:
    def __init__(self, network: Network, options: GaOptions, rng: np.random.Generator) -> None:
        self._options = options
        self._rng = rng
        self._operators = Operators(network.shapes, rng)
        self._genealogy = Genealogy()
        self._generation = np.zeros((), np.int64)
        # The champion is always the first.
        self._weights = self._operators.founders(options.population)
        self._numbers = self._genealogy.register(0, *np.full((2, options.population), NOBODY))

    @property
    def champion(self) -> Array:
        return self._weights[0]

    def evolve(self, evaluate: Evaluate) -> None:
        fitness = evaluate(self._weights, self._options.episodes)
        # Ties go to the young, so that a plateau is crossed by drift.
        best, *_ = ranking = np.argsort(fitness, kind="stable")[::-1]
        champion = best if best == 0 or self._beats_champion(best, evaluate) else 0
        elites = [champion, *ranking[ranking != champion]][: self._options.elite_count]
        self._generation += 1
        children, numbers = self._children(ranking, len(ranking) - len(elites))
        self._weights = np.concatenate([self._weights[elites], children])
        self._numbers = np.concatenate([self._numbers[elites], numbers])
        self._genealogy.forget_extinct(self._numbers.tolist())

    def model_arrays(self) -> dict[str, Array]:
        return {"genealogy": self._genealogy.lines([int(self._numbers[0])])}

    def arrays(self) -> dict[str, Array]:
        return {
            "weights": self._weights,
            "numbers": self._numbers,
            "generation": self._generation,
            "births": self._genealogy.lines(self._numbers.tolist()),
        }

    def restore(self, arrays: dict[str, Array]) -> None:
        self._weights, self._numbers = arrays["weights"], arrays["numbers"]
        self._generation[...] = arrays["generation"]
        self._genealogy = Genealogy(arrays["births"].tolist())

    def _beats_champion(self, challenger: int, evaluate: Evaluate) -> bool:
        """The best of many on a few games was probably lucky, so fresh games decide."""
        holding, challenging = evaluate(self._weights[[0, challenger]], self._options.retests)
        return bool(challenging >= holding)

    def _children(self, ranking: Array, count: int) -> tuple[Array, Array]:
        """Their weights, and their numbers in the genealogy."""
        options, rng = self._options, self._rng
        parents, mates = (ranking[tournament_winners(rng, len(ranking), count)] for _ in range(2))
        mates = np.where(rng.random(count) < options.crossover, mates, parents)
        children = self._operators.cross(self._weights[parents], self._weights[mates])
        named_mates = np.where(mates == parents, NOBODY, self._numbers[mates])
        numbers = self._genealogy.register(
            int(self._generation), self._numbers[parents], named_mates
        )
        return self._operators.mutate(children, options.mutation, options.strength), numbers


class Genealogy:
    """A birth is a row: the child's number, its generation, its parent, and that parent's mate.

    Only lines of parents are followed. Through mates, nearly everyone is an ancestor.
    """

    def __init__(self, births: Iterable[list[int]] = ()) -> None:
        self._births = {birth[0]: birth for birth in births}
        self._next_number = max(self._births, default=NOBODY) + 1
        self._kept = len(self._births)

    def register(self, generation: int, parents: Array, mates: Array) -> Array:
        """Returns the children's numbers."""
        children = self._next_number + np.arange(len(parents))
        rows = np.column_stack([children, np.full(len(parents), generation), parents, mates])
        self._births.update(zip(children.tolist(), rows.tolist(), strict=True))
        self._next_number += len(children)
        return children

    def lines(self, members: Iterable[int]) -> Array:
        """The births of `members` and of their ancestors, the oldest first."""
        found = {NOBODY}
        for member in members:
            while member not in found:
                found.add(member)
                member = self._births[member][2]
        return np.array([self._births[member] for member in sorted(found - {NOBODY})])

    def forget_extinct(self, living: Iterable[int]) -> None:
        if len(self._births) > 2 * self._kept:  # Seldom, since it walks every line.
            self._births = {birth[0]: birth for birth in self.lines(living).tolist()}
            self._kept = len(self._births)
