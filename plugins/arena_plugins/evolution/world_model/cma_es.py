"""CMA-ES by pycma, on the run's own random generator and with a state of plain arrays."""

import warnings

import numpy as np

from arena import Array

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Could not import matplotlib")
    import cma

_FIRST_SIGMA, _WIDEST_SIGMA = 0.1, 100.0
_WIDENING = 1.3


class CmaEs:
    """The covariance is diagonal: a full one would take far more games than a run plays."""

    def __init__(self, size: int, population: int, rng: np.random.Generator) -> None:
        options = {
            "popsize": population,
            "CMA_diagonal": True,
            # Its default in many dimensions trusts single pairs of scores, which are noisy here.
            "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": np.nan,  # Otherwise it seeds NumPy's global generator.
            "verbose": -10,  # It neither prints, nor writes or reads a file.
        }
        self._strategy = cma.CMAEvolutionStrategy(np.zeros(size), _FIRST_SIGMA, options)
        self._asked: list[Array] = []
        # pycma finishes setting itself up in its first generation, which a restored search skips.
        blank = {name: np.array(array) for name, array in self.arrays().items()}
        self.tell(self.ask()[:, 0])
        self.restore(blank)

    @property
    def mean(self) -> Array:
        return np.array(self._strategy.mean, np.float32)

    @property
    def generations(self) -> int:
        return self._strategy.countiter

    def ask(self) -> Array:
        self._asked = self._strategy.ask()
        return np.array(self._asked, np.float32)

    def tell(self, scores: Array) -> None:
        """The higher the better, for each of the candidates last asked for."""
        strategy = self._strategy
        strategy.tell(self._asked, (-scores).tolist())
        if np.ptp(scores) == 0:  # On a plateau, look further until the candidates differ.
            strategy.sigma *= _WIDENING
        strategy.sigma = min(strategy.sigma, _WIDEST_SIGMA)

    def arrays(self) -> dict[str, Array]:
        strategy = self._strategy
        return {
            "search.generations": np.array(strategy.countiter),
            "search.mean": strategy.mean,
            "search.sigma": np.array(strategy.sigma),
            "search.scales": strategy.sigma_vec.scaling * np.ones(strategy.N),
            "search.scale_path": strategy.pc,
            "search.diagonal_path": strategy.pc2,
            "search.sigma_path": strategy.adapt_sigma.ps,
        }

    def restore(self, arrays: dict[str, Array]) -> None:
        strategy = self._strategy
        strategy.countiter = int(arrays["search.generations"])
        strategy.mean = np.array(arrays["search.mean"])
        strategy.sigma = float(arrays["search.sigma"])
        strategy.sigma_vec.scaling = np.array(arrays["search.scales"])
        strategy.pc = np.array(arrays["search.scale_path"])
        strategy.pc2 = np.array(arrays["search.diagonal_path"])
        strategy.adapt_sigma.ps = np.array(arrays["search.sigma_path"])
