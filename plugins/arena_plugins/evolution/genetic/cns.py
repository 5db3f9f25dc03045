"""`cns-agent`'s algorithm: weights as a few coefficients of their discrete cosine transform.

A gene is a (frequency, value) pair. Each weight tensor has a chromosome: a fixed number of rows,
with its genes first, from the lowest frequency up. A row whose value is 0 is empty. A genome is
the chromosomes end to end, and everything here works on many at once: (genomes, rows, 2).
"""

import math

import numpy as np
from scipy.fft import idctn

import arena
from arena import Array
from arena_plugins.evolution.genetic.base import CnsOptions, Evaluate, tournament_winners
from arena_plugins.networks.layers import Network, Shape

FREQUENCY, VALUE = 0, 1
_NEW_GENE_CHANCE = 0.2  # Of the mutations. The rest change a value.
_LONGEST_MEMORY = 10  # Scorings. Older ones fade, as rivals may have grown stronger since.


class Chromosome:
    """One tensor's code. Frequency 0 is its mean, and later ones vary faster along its axes."""

    def __init__(self, shape: Shape, rows: int, spread: float) -> None:
        self.rows = rows
        self._shape = shape
        self._size = math.prod(shape)
        self._places = np.argsort(np.indices(shape).sum(axis=0), axis=None, kind="stable")
        # With values near 1 in every row, weights then have this spread.
        self._gain = spread * math.sqrt(self._size / rows)

    def decode(self, genes: Array) -> Array:
        """Each tensor, flattened."""
        spectra = np.zeros((len(genes), self._size), np.float32)
        owner, row = np.nonzero(genes[..., VALUE])
        frequencies, values = genes[owner, row].T
        spectra[owner, self._places[frequencies.astype(int)]] = values * self._gain
        axes = range(1, 1 + len(self._shape))
        tensors = idctn(spectra.reshape(-1, *self._shape), axes=axes, norm="ortho")
        return tensors.reshape(len(genes), self._size)

    def new_genes(self, rng: np.random.Generator, count: int) -> Array:
        """Low frequencies are the likeliest, but any can arise."""
        frequencies = np.floor(rng.exponential(2 * self.rows, (count, self.rows))) % self._size
        return np.stack([frequencies, rng.standard_normal(frequencies.shape)], axis=-1)

    def tidy(self, genes: Array) -> Array:
        """Put any number of genes in order. Of two at one frequency, the earlier stays.

        If there are more than there are rows, the faintest go.
        """
        genes = _sorted_by(genes, _frequencies(genes))
        genes[:, 1:][genes[:, 1:, FREQUENCY] == genes[:, :-1, FREQUENCY]] = 0
        genes = _sorted_by(genes, -np.abs(genes[..., VALUE]))[:, : self.rows]
        return _sorted_by(genes, _frequencies(genes))

    def splice(self, rng: np.random.Generator, heads: Array, tails: Array) -> Array:
        """Cut each parent at a point of its own, and join one's head to the other's tail."""
        lengths = np.count_nonzero([heads[..., VALUE], tails[..., VALUE]], axis=-1)
        head_cuts, tail_cuts = rng.integers(lengths + 1)[..., None]
        rows = np.arange(self.rows)
        kept = np.concatenate([rows < head_cuts, rows >= tail_cuts], axis=1)
        return self.tidy(np.concatenate([heads, tails], axis=1) * kept[..., None])

    def mutate(self, rng: np.random.Generator, genes: Array, rates: Array, step: float) -> Array:
        """Each row changes with its genome's rate: a new gene replaces it, or its value moves."""
        fresh, chances = self.new_genes(rng, len(genes)), rng.random(genes.shape[:2])
        changed = chances < rates[:, None]
        replaced = chances < rates[:, None] * _NEW_GENE_CHANCE
        replaced |= changed & (genes[..., VALUE] == 0)
        fresh[..., VALUE] *= step
        genes = genes.copy()
        genes[..., VALUE] += changed * fresh[..., VALUE]
        return self.tidy(np.where(replaced[..., None], fresh, genes))


class Code:
    """The chromosomes of a network: one for each layer's weights, and one for its biases."""

    def __init__(self, network: Network, compression: float) -> None:
        shapes = [shape for layer in network.shapes for shape in (layer, layer[-1:])]
        spreads = np.repeat([math.prod(layer[:-1]) ** -0.5 for layer in network.shapes], 2)
        genes = int(network.weight_count / compression / 2)
        if genes < len(shapes):
            raise arena.InputError(
                f"compression={compression:g} leaves {genes} genes for the {len(shapes)} tensors "
                f"of a network of {network.weight_count} weights; lower it, or widen hidden"
            )
        # Each tensor has one gene, and its share of the rest by size.
        sizes = np.array([math.prod(shape) for shape in shapes])
        rows = 1 + (genes - len(shapes)) * sizes // sizes.sum()
        self._chromosomes = list(map(Chromosome, shapes, rows.tolist(), spreads))
        self._ends = rows.cumsum()[:-1]

    def decode(self, genomes: Array) -> Array:
        """Rows of weights."""
        return np.hstack([each.decode(genes) for each, genes in self._split(genomes)])

    def founders(self, rng: np.random.Generator, count: int) -> Array:
        return np.hstack([each.tidy(each.new_genes(rng, count)) for each in self._chromosomes])

    def splice(self, rng: np.random.Generator, heads: Array, tails: Array) -> Array:
        pairs = zip(self._split(heads), self._split(tails), strict=True)
        return np.hstack([each.splice(rng, head, tail) for (each, head), (_, tail) in pairs])

    def mutate(self, rng: np.random.Generator, genomes: Array, most: float, step: float) -> Array:
        rates, parts = rng.uniform(0, most, len(genomes)), self._split(genomes)
        return np.hstack([each.mutate(rng, genes, rates, step) for each, genes in parts])

    def _split(self, genomes: Array) -> list[tuple[Chromosome, Array]]:
        return list(zip(self._chromosomes, np.hsplit(genomes, self._ends), strict=True))


def _frequencies(genes: Array) -> Array:
    """With empty rows past every gene."""
    return np.where(genes[..., VALUE] == 0, np.inf, genes[..., FREQUENCY])


def _sorted_by(genes: Array, keys: Array) -> Array:
    return genes[np.arange(len(genes))[:, None], keys.argsort(axis=1, kind="stable")]


class GenePool:
    """Genomes ranked by their mean score, the best first.

    The games that pick out the best children flatter them, so only later ones count. The elites
    are scored again in every generation, and one that was merely lucky soon sinks.
    """

    def __init__(self, network: Network, options: CnsOptions, rng: np.random.Generator) -> None:
        self._options = options
        self._rng = rng
        self._code = Code(network, options.compression)
        self._genomes = self._code.founders(rng, 1)
        self._means = np.zeros(1)
        self._scorings = np.zeros(1, np.int64)

    @property
    def champion(self) -> Array:
        return self._code.decode(self._proven_best())[0]

    def evolve(self, evaluate: Evaluate) -> None:
        options, code = self._options, self._code
        children = self._children(options.population)
        fitness = evaluate(code.decode(children), options.episodes)
        newcomers = children[np.argsort(-fitness, kind="stable")[: options.elite_count]]
        # Ties go to the young, so that a plateau is crossed by drift.
        genomes = np.concatenate([newcomers, self._genomes])
        means = np.pad(self._means, (len(newcomers), 0))
        scorings = np.pad(self._scorings, (len(newcomers), 0))

        scored = slice(2 * options.elite_count)  # The newcomers, and as many elites.
        scores = evaluate(code.decode(genomes[scored]), options.retests)
        scorings[scored] += 1
        means[scored] += (scores - means[scored]) / np.minimum(scorings[scored], _LONGEST_MEMORY)
        kept = np.argsort(-means, kind="stable")[: options.pool]
        self._genomes, self._means, self._scorings = genomes[kept], means[kept], scorings[kept]

    def model_arrays(self) -> dict[str, Array]:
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
