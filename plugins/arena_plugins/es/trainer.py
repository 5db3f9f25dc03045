"""`es-agent`: one generation at a time."""

from typing import Annotated

import numpy as np
from pydantic import Field

import arena
from arena import Array
from arena_plugins.es.evaluation import Generation
from arena_plugins.es.rehearsal import Rehearsal
from arena_plugins.es.strategy import Strategy
from arena_plugins.mlp.network import Hidden, initial_weights, layer_sizes, weight_count
from arena_plugins.mlp.normaliser import Normaliser
from arena_plugins.mlp.policy import Policy, make_policy, model_weights

_MAX_POPULATION_WEIGHTS = 100_000_000
_FINAL_SIGMA_SHARE, _FINAL_RATE_SHARE = 0.4, 0.1
_LAST_ATTEMPT = 0.8  # Past this share of the budget, a fresh start would not catch up.


class EsOptions(arena.Options):
    hidden: Hidden = "16"
    """The widths of the hidden layers."""
    population: Annotated[int, Field(ge=4, le=10_000, multiple_of=2)] = 64
    """Candidates in a generation."""
    episodes: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Games for each candidate: by default 2 with one player, and 16 with two."""
    sigma: Annotated[float, Field(gt=0, le=100)] = 0.2
    """How far candidates lie from the centre at first. It falls to 40% over the run."""
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 0.05
    """Adam's first step size. It falls to a tenth over the run."""
    weight_decay: Annotated[float, Field(ge=0, le=1)] = 0.002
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
        if (count := weight_count(self._sizes)) * options.population > _MAX_POPULATION_WEIGHTS:
            raise arena.InputError(
                f"population={options.population} of {count:,} weights each is past the limit of "
                f"{_MAX_POPULATION_WEIGHTS:,} in all"
            )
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
        candidates = strategy.ask(training.rng, self._options.sigma * _FINAL_SIGMA_SHARE**age)
        generation = Generation(training, self._policy(), candidates, strategy.centre)
        if rehearsal and rehearsal.due:
            results = rehearsal.play(generation)
        else:
            results = generation.play_episodes(training.seeds(self._episodes))
            self._normaliser.sums += generation.sums
            if rehearsal:
                rehearsal.note_episodes(generation.steps / results.size)
        strategy.tell(results.mean(axis=1), self._options.learning_rate * _FINAL_RATE_SHARE**age)
        return max(1, generation.steps)

    def weights(self) -> dict[str, Array]:
        return model_weights(self._policy(), self._strategy.centre)

    def checkpoint(self) -> dict[str, Array]:
        rehearsal = self._rehearsal.arrays() if self._rehearsal else {}
        own = {"sums": self._normaliser.sums, "begun_at": self._begun_at}
        return {**self._strategy.arrays(), **rehearsal, **own}

    def _policy(self) -> Policy:
        return make_policy(self._training.game, self._sizes, self._normaliser.scaling())
