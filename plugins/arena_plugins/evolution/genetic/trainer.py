"""Evolves one population, or in self-play one for each seat."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import arena
from arena import Array
from arena_plugins.common.training import restore_in_place
from arena_plugins.evolution.genetic.base import Algorithm, CnsOptions, GaOptions, GeneticOptions
from arena_plugins.evolution.genetic.cns import GenePool
from arena_plugins.evolution.genetic.ssne import Ssne
from arena_plugins.evolution.metrics import fitness_metrics
from arena_plugins.evolution.population import Generation, check_population
from arena_plugins.evolution.trials import Rivals
from arena_plugins.networks.layers import policy_network
from arena_plugins.networks.policy import Normaliser, Policy

_SCALING_SAMPLES = 5000  # Observations. After these the scaling is fixed, or elites would change.
_REIGNING_EVERY = 4  # One game in this many is against the other seat's present champion.


class HallOfFame:
    """A uniform sample of a seat's champions so far, however long the run.

    Rivals that had to beat only the latest could go round in circles.
    """

    def __init__(self, size: int, first: Array) -> None:
        self._members = np.tile(first, (size, 1))
        self._champions_seen = np.ones((), np.int64)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        return {"members": self._members, "champions_seen": self._champions_seen}

    def consider(self, rng: np.random.Generator, champion: Array) -> None:
        seen, size = int(self._champions_seen), len(self._members)
        place = seen if seen < size else rng.integers(seen + 1)
        if place < size:
            self._members[place] = champion
        self._champions_seen += 1

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        filled = min(int(self._champions_seen), len(self._members))
        return self._members[rng.integers(filled, size=count)]


class GeneticTrainer(arena.Trainer):
    quick_steps = 1_000_000
    uses_cluster = True

    def __init__(
        self, training: arena.Training, options: GeneticOptions, algorithm: Callable[..., Algorithm]
    ) -> None:
        game = training.game
        self._training = training
        self._options = options
        network = policy_network(game, options.hidden, options.channels, options.history)
        check_population(options.population, network.weight_count)
        self._normaliser = Normaliser(game.rules.observation)
        self._policy = Policy(game, network, self._normaliser.scaling())
        seats = 1 if training.opponent else game.players
        self._populations = [algorithm(network, options, training.rng) for _ in range(seats)]
        self._halls = [
            HallOfFame(options.hall, each.champion) for each in self._populations if seats > 1
        ]
        self._steps = 0
        self._fitness: dict[int, Array] = {}

    def learn(self) -> int:
        self._steps, self._fitness = 0, {}
        self._policy.scaling = self._normaliser.scaling()
        for seat, each in enumerate(self._populations):
            each.evolve(partial(self._evaluate, seat))
            if self._halls:
                self._halls[seat].consider(self._training.rng, each.champion)
        return max(1, self._steps)

    def metrics(self) -> dict[str, float]:
        return fitness_metrics(self._fitness[0]) if self._fitness else {}

    def weights(self) -> dict[str, Array]:
        champions = np.array([each.champion for each in self._populations])
        origins = _by_seat("", [each.model_arrays() for each in self._populations])
        return self._policy.model(champions) | origins

    def checkpoint(self) -> dict[str, Array]:
        return self._fixed_arrays() | _by_seat(
            "breed.", [each.arrays() for each in self._populations]
        )

    def restore(self, checkpoint: dict[str, Array]) -> None:
        restore_in_place(self._fixed_arrays(), checkpoint)
        for seat, each in enumerate(self._populations):
            each.restore({name: checkpoint[f"breed.{name}.{seat}"] for name in each.arrays()})

    def _fixed_arrays(self) -> dict[str, Array]:
        halls = _by_seat("hall.", [hall.arrays() for hall in self._halls])
        return {"sums": self._normaliser.sums, "scaling": self._policy.scaling, **halls}

    def _evaluate(self, seat: int, candidates: Array, games: int) -> Array:
        generation = Generation(self._training, self._policy, candidates)
        rivals = self._rivals(seat, games) if self._halls else None
        sampling = self._normaliser.sums[0, 0] < _SCALING_SAMPLES
        seeds = self._training.seeds(games)
        results = generation.play_episodes(seeds, rivals, sampling and self._normaliser.learns)
        self._steps += generation.steps
        if sampling:
            self._normaliser.sums += generation.sums
        fitness = results.mean(axis=1)
        self._fitness.setdefault(seat, fitness)  # Later calls retest only the best few.
        return fitness

    def _rivals(self, seat: int, games: int) -> Rivals:
        weights = self._halls[1 - seat].draw(self._training.rng, games)
        weights[_REIGNING_EVERY - 1 :: _REIGNING_EVERY] = self._populations[1 - seat].champion
        return Rivals(weights, np.full(games, seat), np.full(games, self._options.rival_noise))


class GaTrainer(GeneticTrainer):
    def __init__(self, training: arena.Training, options: GaOptions) -> None:
        super().__init__(training, options, Ssne)

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return _games_to_play(game)


class CnsTrainer(GeneticTrainer):
    def __init__(self, training: arena.Training, options: CnsOptions) -> None:
        super().__init__(training, options, GenePool)

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        # Neighbouring cells of a board can matter quite differently, which takes more genes.
        board = {"hidden": "32", "compression": 2} if game.players > 1 else {}
        return _games_to_play(game) | board


def _games_to_play(game: arena.Game) -> dict[str, Any]:
    """A win or a loss says little, so several players need more. Plain Python can afford fewer."""
    compiled = game.rules.record is not None
    if game.players > 1:
        return {"episodes": 64, "retests": 256} if compiled else {"episodes": 8, "retests": 32}
    return {} if compiled else {"episodes": 2, "retests": 4}


def _by_seat(prefix: str, seats: list[dict[str, Array]]) -> dict[str, Array]:
    return {
        f"{prefix}{name}.{seat}": array
        for seat, arrays in enumerate(seats)
        for name, array in arrays.items()
    }
