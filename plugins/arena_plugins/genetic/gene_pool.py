"""`cns-agent`'s algorithm: compressed network search, over a bounded pool of genomes."""

import numpy as np

from arena import Array
from arena_plugins.genetic.blueprint import Blueprint
from arena_plugins.genetic.breed import Judge, tournament_winners
from arena_plugins.genetic.genome import Code
from arena_plugins.genetic.options import CnsOptions

_LONGEST_MEMORY = 10  # Scorings. Older ones fade, as rivals may have grown stronger since.


class GenePool:
    """Genomes ranked by their mean score, the best first.

    The games that pick out the best children flatter them, so only later ones count. The elites
    are scored again in every generation, and one that was merely lucky soon sinks.
    """

    def __init__(self, blueprint: Blueprint, options: CnsOptions, rng: np.random.Generator) -> None:
        self._options = options
        self._rng = rng
        self._code = Code(blueprint, options.compression)
        self._genomes = self._code.founders(rng, 1)
        self._means = np.zeros(1)
        self._scorings = np.zeros(1, np.int64)

    @property
    def champion(self) -> Array:
        return self._code.decode(self._proven_best())[0]

    def evolve(self, judge: Judge) -> None:
        options, code = self._options, self._code
        children = self._children(options.population)
        fitness = judge(code.decode(children), options.episodes)
        newcomers = children[np.argsort(-fitness, kind="stable")[: options.elite_count]]
        # Ties go to the young, so that a plateau is crossed by drift.
        genomes = np.concatenate([newcomers, self._genomes])
        means = np.pad(self._means, (len(newcomers), 0))
        scorings = np.pad(self._scorings, (len(newcomers), 0))

        scored = slice(2 * options.elite_count)  # The newcomers, and as many elites.
        scores = judge(code.decode(genomes[scored]), options.retests)
        scorings[scored] += 1
        means[scored] += (scores - means[scored]) / np.minimum(scorings[scored], _LONGEST_MEMORY)
        kept = np.argsort(-means, kind="stable")[: options.pool]
        self._genomes, self._means, self._scorings = genomes[kept], means[kept], scorings[kept]

    def heritage(self) -> dict[str, Array]:
        return {"genome": self._proven_best()[0]}

    def arrays(self) -> dict[str, Array]:
        return {"genomes": self._genomes, "means": self._means, "scorings": self._scorings}

    def restore(self, arrays: dict[str, Array]) -> None:
        self._genomes, self._means = arrays["genomes"], arrays["means"]
        self._scorings = arrays["scorings"]

    def _proven_best(self) -> Array:
        """The first that has been scored again; failing that, the first."""
        return self._genomes[[np.argmax(self._scorings > 1)]]

    def _children(self, count: int) -> Array:
        options, rng, genomes = self._options, self._rng, self._genomes
        if not self._scorings.any():
            return self._code.founders(rng, count)
        children = genomes[tournament_winners(rng, len(genomes), count)]
        crossed = np.flatnonzero(rng.random(count) < options.crossover)
        mates = genomes[tournament_winners(rng, len(genomes), len(crossed))]
        children[crossed] = self._code.splice(rng, children[crossed], mates)
        return self._code.mutate(rng, children, options.mutation, options.strength)
