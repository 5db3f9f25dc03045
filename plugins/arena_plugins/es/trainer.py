"""`es-agent`: one generation at a time."""

from typing import Annotated

import numpy as np
from pydantic import Field

import arena
from arena import Array
from arena_plugins.common.limits import check_population
from arena_plugins.es.rehearsal import Rehearsal
from arena_plugins.es.strategy import (
    LearningRate,
    PopulationSize,
    Sigma,
    Strategy,
    WeightDecay,
    anneal,
)
from arena_plugins.mlp.network import Hidden, initial_weights, layer_sizes, weight_count
from arena_plugins.mlp.normaliser import Normaliser
from arena_plugins.mlp.policy import Policy, make_policy, model_weights
from arena_plugins.population.evaluation import Generation
from arena_plugins.population.lanes import Rivals

_RIVAL_NOISE = 0.25  # In self-play, the share of random moves that keeps the rival varied.
_LAST_ATTEMPT = 0.8  # Past this share of the budget, a fresh start would not catch up.


class EsOptions(arena.Options):
    hidden: Hidden = "16"
    """The widths of the hidden layers."""
    population: PopulationSize = 64
    """Candidates in a generation."""
    episodes: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Games for each candidate: by default 2 with one player, and 16 with two."""
    sigma: Sigma = 0.2
    """How far candidates lie from the centre at first. It falls to 40% over the run."""
    learning_rate: LearningRate = 0.05
    """Adam's first step size. It falls to a tenth over the run."""
    weight_decay: WeightDecay = 0.002
    history: Annotated[int, Field(ge=1, le=64)] = 1
    """How many of the latest observations the network sees."""
    rehearse: bool = True
    """Once episodes pass 500 steps, train on short stretches and above all on their endings."""


class EsTrainer(arena.Trainer):
    quick_steps = 1_000_000

    def __init__(self, training: arena.Training, options: EsOptions) -> None:
        game = training.game
        self._training = training
        self._options = options
        self._episodes = options.episodes or (2 if game.players == 1 else 16)
        self._sizes = layer_sizes(game, options.hidden, options.history)
        self._normaliser = Normaliser(game.rules.observation)
        check_population(options.population, weight_count(self._sizes))
        self._begin_attempt()

    def _begin_attempt(self) -> None:
        training, options = self._training, self._options
        centre = initial_weights(self._sizes, training.rng)
        self._strategy = Strategy(centre, options.population, options.weight_decay)
        rehearses = options.rehearse and Rehearsal.suits(training.game)
        self._rehearsal = Rehearsal(training) if rehearses else None
        self._begun_at = np.array(training.progress)

    def learn(self) -> int:
        if self._rehearsal and self._rehearsal.stuck and self._training.progress < _LAST_ATTEMPT:
            self._begin_attempt()  # The host keeps the best model, so this risks nothing.
        training, strategy, rehearsal = self._training, self._strategy, self._rehearsal
        age = max(0.0, (training.progress - self._begun_at) / (1 - self._begun_at))
        age = max(age, rehearsal.maturity) if rehearsal else age
        sigma, learning_rate = anneal(self._options.sigma, self._options.learning_rate, age)
        generation = Generation(training, self._policy(), strategy.ask(training.rng, sigma))
        if rehearsal and rehearsal.due:
            results = rehearsal.play(generation, strategy.centre)
        else:
            seeds = training.seeds(self._episodes)
            results = generation.play_episodes(seeds, self._rivals(seeds))
            self._normaliser.sums += generation.sums
            if rehearsal:
                rehearsal.note_episodes(generation.steps / results.size)
        strategy.tell(results.mean(axis=1), learning_rate)
        return max(1, generation.steps)

    def weights(self) -> dict[str, Array]:
        return model_weights(self._policy(), self._strategy.centre)

    def checkpoint(self) -> dict[str, Array]:
        rehearsal = self._rehearsal.arrays() if self._rehearsal else {}
        own = {"sums": self._normaliser.sums, "begun_at": self._begun_at}
        return {**self._strategy.arrays(), **rehearsal, **own}

    def _rivals(self, seeds: Array) -> Rivals | None:
        """In self-play the candidates meet their centre, from the seat that each seed picks."""
        if self._training.game.players == 1 or self._training.opponent:
            return None
        centres = np.tile(self._strategy.centre, (len(seeds), 1))
        seats = np.array([arena.derive_key(seed, -2) % 2 for seed in seeds.tolist()])
        return Rivals(centres, seats, np.full(len(seeds), _RIVAL_NOISE))

    def _policy(self) -> Policy:
        return make_policy(self._training.game, self._sizes, self._normaliser.scaling())
