"""Evolves one population, or in self-play one for each seat."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import arena
from arena import Array
from arena_plugins.common.limits import check_population
from arena_plugins.common.training import restore_in_place
from arena_plugins.genetic.blueprint import Blueprint
from arena_plugins.genetic.breed import Breed
from arena_plugins.genetic.gene_pool import GenePool
from arena_plugins.genetic.hall import HallOfFame
from arena_plugins.genetic.options import CnsOptions, GaOptions, GeneticOptions
from arena_plugins.genetic.ssne import Ssne
from arena_plugins.mlp.normaliser import Normaliser
from arena_plugins.mlp.policy import model_weights
from arena_plugins.population.evaluation import Generation
from arena_plugins.population.lanes import Rivals

_SCALING_SAMPLES = 5000  # Observations. After these the scaling is fixed, or elites would change.
_REIGNING_EVERY = 4  # Of so many games, one is against the other seat's present champion.


class GeneticTrainer(arena.Trainer):
    quick_steps = 1_000_000

    def __init__(
        self, training: arena.Training, options: GeneticOptions, new_breed: Callable[..., Breed]
    ) -> None:
        game = training.game
        self._training = training
        self._options = options
        self._blueprint = Blueprint(game, options)
        check_population(options.population, self._blueprint.weight_count)
        self._normaliser = Normaliser(game.rules.observation)
        self._policy = self._blueprint.policy(self._normaliser.scaling())
        seats = 1 if training.opponent else game.players
        self._breeds = [new_breed(self._blueprint, options, training.rng) for _ in range(seats)]
        self._halls = [
            HallOfFame(options.hall, each.champion) for each in self._breeds if seats > 1
        ]
        self._steps = 0

    def learn(self) -> int:
        self._steps = 0
        self._policy = self._blueprint.policy(self._normaliser.scaling())
        for seat, breed in enumerate(self._breeds):
            breed.evolve(partial(self._judge, seat))
            if self._halls:
                self._halls[seat].consider(self._training.rng, breed.champion)
        return max(1, self._steps)

    def weights(self) -> dict[str, Array]:
        champions = np.array([breed.champion for breed in self._breeds])
        heritage = _by_seat("", [breed.heritage() for breed in self._breeds])
        return model_weights(self._policy, champions) | heritage

    def checkpoint(self) -> dict[str, Array]:
        return self._fixed_arrays() | _by_seat("breed.", [each.arrays() for each in self._breeds])

    def restore(self, checkpoint: dict[str, Array]) -> None:
        restore_in_place(self._fixed_arrays(), checkpoint)
        for seat, breed in enumerate(self._breeds):
            breed.restore({name: checkpoint[f"breed.{name}.{seat}"] for name in breed.arrays()})

    def _fixed_arrays(self) -> dict[str, Array]:
        halls = _by_seat("hall.", [hall.arrays() for hall in self._halls])
        return {"sums": self._normaliser.sums, "scaling": self._policy.scaling, **halls}

    def _judge(self, seat: int, candidates: Array, games: int) -> Array:
        generation = Generation(self._training, self._policy, candidates)
        rivals = self._rivals(seat, games) if self._halls else None
        results = generation.play_episodes(self._training.seeds(games), rivals)
        self._steps += generation.steps
        if self._normaliser.sums[0, 0] < _SCALING_SAMPLES:
            self._normaliser.sums += generation.sums
        return results.mean(axis=1)

    def _rivals(self, seat: int, games: int) -> Rivals:
        weights = self._halls[1 - seat].draw(self._training.rng, games)
        weights[_REIGNING_EVERY - 1 :: _REIGNING_EVERY] = self._breeds[1 - seat].champion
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
        board = {"hidden": "32", "compression": 2} if game.players == 2 else {}
        return _games_to_play(game) | board


def _games_to_play(game: arena.Game) -> dict[str, Any]:
    """A win or a loss says little, so two players need more. Plain Python can afford fewer."""
    compiled = game.rules.record is not None
    if game.players == 2:
        return {"episodes": 64, "retests": 256} if compiled else {"episodes": 8, "retests": 32}
    return {} if compiled else {"episodes": 2, "retests": 4}


def _by_seat(prefix: str, seats: list[dict[str, Array]]) -> dict[str, Array]:
    return {
        f"{prefix}{name}.{seat}": array
        for seat, arrays in enumerate(seats)
        for name, array in arrays.items()
    }
