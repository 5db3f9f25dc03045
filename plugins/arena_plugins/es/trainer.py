"""`es-agent`: one generation at a time."""

from typing import Annotated

from pydantic import Field

import arena
from arena import Array
from arena_plugins.es.evaluation import evaluate
from arena_plugins.es.strategy import Strategy
from arena_plugins.mlp.network import Hidden, initial_weights, layer_sizes
from arena_plugins.mlp.normaliser import Normaliser
from arena_plugins.mlp.policy import Policy, make_policy, model_weights

_MAX_POPULATION_WEIGHTS = 100_000_000
_FINAL_RATE_SHARE = 0.1


class EsOptions(arena.Options):
    hidden: Hidden = "16"
    """The widths of the hidden layers."""
    population: Annotated[int, Field(ge=4, le=10_000, multiple_of=2)] = 128
    """Candidates in a generation."""
    episodes: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Games for each candidate: by default 1 with one player, and 16 with two."""
    sigma: Annotated[float, Field(gt=0, le=100)] = 0.1
    """How far candidates lie from the centre."""
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 0.03
    """Adam's first step size. It falls to a tenth over the run."""
    weight_decay: Annotated[float, Field(ge=0, le=1)] = 0.01
    history: Annotated[int, Field(ge=1, le=64)] = 1
    """How many of the latest observations the network sees."""


class EsTrainer(arena.Trainer):
    quick_steps = 5_000_000

    def __init__(self, training: arena.Training, options: EsOptions) -> None:
        game = training.game
        self._training = training
        self._options = options
        self._episodes = options.episodes or (1 if game.players == 1 else 16)
        self._sizes = layer_sizes(game, options.hidden, options.history)
        self._normaliser = Normaliser(game.rules.observation)
        centre = initial_weights(self._sizes, training.rng)
        if len(centre) * options.population > _MAX_POPULATION_WEIGHTS:
            raise arena.InputError(
                f"population={options.population} of {len(centre):,} weights each is past the "
                f"limit of {_MAX_POPULATION_WEIGHTS:,} in all"
            )
        self._strategy = Strategy(centre, options.population, options.sigma, options.weight_decay)

    def learn(self) -> int:
        training, strategy = self._training, self._strategy
        candidates, seeds = strategy.ask(training.rng), training.seeds(self._episodes)
        evaluation = evaluate(training, self._policy(), candidates, strategy.centre, seeds)
        share = 1 - (1 - _FINAL_RATE_SHARE) * training.progress
        strategy.tell(evaluation.fitness, self._options.learning_rate * share)
        self._normaliser.sums += evaluation.sums
        return max(1, evaluation.steps)

    def weights(self) -> dict[str, Array]:
        return model_weights(self._policy(), self._strategy.centre)

    def checkpoint(self) -> dict[str, Array]:
        return {**self._strategy.arrays(), "sums": self._normaliser.sums}

    def _policy(self) -> Policy:
        return make_policy(self._training.game, self._sizes, self._normaliser.scaling())
