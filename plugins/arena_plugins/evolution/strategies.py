"""`es-agent`: evolution strategies, with mirrored sampling, rank shaping and Adam."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

import arena
from arena import Array
from arena_plugins.common.training import Episodes, History, check_same_network
from arena_plugins.evolution.metrics import fitness_metrics
from arena_plugins.evolution.population import Generation, check_population
from arena_plugins.evolution.rehearsal import Rehearsal
from arena_plugins.evolution.trials import Rivals
from arena_plugins.networks.centred import PLAYER_PLANES, Plane, Surroundings
from arena_plugins.networks.layers import Widths, policy_network
from arena_plugins.networks.mlp import Adam
from arena_plugins.networks.policy import Normaliser, Policy

_WIDENING = 1.3
_WIDEST = 100.0
_FINAL_SIGMA_SHARE, _FINAL_RATE_SHARE = 0.4, 0.1

PopulationSize = Annotated[int, Field(ge=4, le=10_000, multiple_of=2)]
Sigma = Annotated[float, Field(gt=0, le=100)]
LearningRate = Annotated[float, Field(gt=0, le=10)]
WeightDecay = Annotated[float, Field(ge=0, le=1)]
_RIVAL_NOISE = 0.25  # In self-play, the share of random moves that keeps the rival varied.
_LAST_ATTEMPT = 0.8  # Past this share of the budget, a fresh start would not catch up.


def anneal(sigma: float, learning_rate: float, age: float) -> tuple[float, float]:
    """What the two have fallen to at an `age` from 0 to 1."""
    return sigma * _FINAL_SIGMA_SHARE**age, learning_rate * _FINAL_RATE_SHARE**age


class Strategy:
    """The optimiser. It knows nothing of games."""

    def __init__(self, centre: Array, population: int, weight_decay: float) -> None:
        self.centre = centre
        self._pairs = population // 2
        self._weight_decay = weight_decay
        self._adam = Adam(len(centre))
        self._widening = np.ones(())
        self._noise = np.zeros((0, len(centre)), np.float32)

    def arrays(self) -> dict[str, Array]:
        """Its whole state between generations. Writing into these arrays restores it."""
        return {"centre": self.centre, "widening": self._widening, **self._adam.arrays()}

    def ask(self, rng: np.random.Generator, sigma: float) -> Array:
        """A generation of candidates. The second half mirrors the first."""
        self._noise = rng.standard_normal((self._pairs, len(self.centre)), np.float32)
        offsets = self._noise * np.float32(sigma * self._widening)
        return np.concatenate([self.centre + offsets, self.centre - offsets])

    def tell(self, fitness: Array, learning_rate: float) -> None:
        """Step towards the fitter of the candidates last asked for."""
        ranks = _ranks(fitness)
        advantage = (ranks[: self._pairs] - ranks[self._pairs :]).astype(np.float32)
        if advantage.any():
            self.centre *= np.float32(max(0.0, 1 - learning_rate * self._weight_decay))
            gradient = -np.einsum("p,pw->w", advantage, self._noise)
            self._adam.descend(self.centre, gradient, learning_rate)
        # On a plateau, where the candidates fare alike, look further until they differ.
        widening = self._widening * (1 / _WIDENING if advantage.any() else _WIDENING)
        self._widening[...] = np.clip(widening, 1, _WIDEST)


def _ranks(scores: Array) -> Array:
    """From 0 to 1. Equal scores share their mean rank, or their order would pass for a slope."""
    _, levels, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts + 1) / 2)[levels] / (len(scores) - 1)


class EsOptions(arena.Options):
    hidden: Widths = "16"
    population: PopulationSize = 64
    """Candidates in a generation."""
    episodes: Episodes | None = None
    """Games for each candidate: by default 2 with one player, and 16 with more."""
    sigma: Sigma = 0.2
    """How far candidates lie from the centre at first. It falls to 40% over the run."""
    learning_rate: LearningRate = 0.05
    """Adam's first step size. It falls to a tenth over the run."""
    weight_decay: WeightDecay = 0.002
    history: History = 1
    centre_on: Plane = None
    """The plane of a map that marks the player, around whom the network then sees the rest."""
    sight: Annotated[int, Field(ge=1, le=64)] = 2
    """With `centre_on`: how many cells the view reaches. Whatever is further lies on its rim."""
    rehearse: bool = True
    """Once episodes pass 500 steps, train on short stretches and above all on their endings."""

    @model_serializer(mode="wrap")
    def _without_unused_view(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Stored runs know a model by a hash of its options, which these two must not change."""
        unused = ("centre_on", "sight") if self.centre_on is None else ()
        return {name: value for name, value in dump(self).items() if name not in unused}


class EsTrainer(arena.Trainer):
    quick_steps = 1_000_000
    uses_cluster = True

    def __init__(self, training: arena.Training, options: EsOptions) -> None:
        game = training.game
        self._training = training
        self._options = options
        self._episodes = options.episodes or (2 if game.players == 1 else 16)
        space, view = game.rules.observation, None
        if options.centre_on is not None:
            if game.players > 1 and training.opponent is None:
                raise arena.InputError("centre_on needs --opponent pool, or an agent, in this game")
            view = Surroundings(space, options.centre_on, options.sight)
            space = view.space
        network = policy_network(game, options.hidden, history=options.history, seen=space)
        check_population(options.population, network.weight_count)
        self._normaliser = Normaliser(space)
        self._policy = Policy(game, network, self._normaliser.scaling(), view)
        self._metrics: dict[str, float] = {}
        self._begin_attempt()

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return {"centre_on": PLAYER_PLANES.get(game.name)}

    def _begin_attempt(self) -> None:
        training, options = self._training, self._options
        centre = self._policy.network.initial_weights(training.rng)
        self._strategy = Strategy(centre, options.population, options.weight_decay)
        rehearses = options.rehearse and not self._policy.view and Rehearsal.suits(training.game)
        self._rehearsal = Rehearsal(training) if rehearses else None
        self._begun_at = np.array(training.progress)

    def learn(self) -> int:
        if self._rehearsal and self._rehearsal.stuck and self._training.progress < _LAST_ATTEMPT:
            self._begin_attempt()  # The host keeps the best model, so this risks nothing.
        training, strategy, rehearsal = self._training, self._strategy, self._rehearsal
        age = max(0.0, (training.progress - self._begun_at) / (1 - self._begun_at))
        age = max(age, rehearsal.maturity) if rehearsal else age
        sigma, learning_rate = anneal(self._options.sigma, self._options.learning_rate, age)
        self._policy.scaling = self._normaliser.scaling()
        generation = Generation(training, self._policy, strategy.ask(training.rng, sigma))
        if rehearsal and rehearsal.due:
            results = rehearsal.play(generation, strategy.centre)
        else:
            seeds = training.seeds(self._episodes)
            results = generation.play_episodes(seeds, self._rivals(seeds), self._normaliser.learns)
            self._normaliser.sums += generation.sums
            if rehearsal:
                rehearsal.note_episodes(generation.steps / results.size)
        strategy.tell(fitness := results.mean(axis=1), learning_rate)
        self._metrics = fitness_metrics(fitness) | {"sigma": float(sigma)}
        return max(1, generation.steps)

    def metrics(self) -> dict[str, float]:
        return self._metrics

    def weights(self) -> dict[str, Array]:
        self._policy.scaling = self._normaliser.scaling()
        return self._policy.model(self._strategy.centre)

    def start_from(self, model: arena.Model) -> None:
        fixed = "hidden", "history", "centre_on", "sight"
        check_same_network(model, self._options, fixed, self.weights())
        self._strategy.centre[:] = model.weights["weights"]
        self._normaliser.hold(model.weights["scaling"])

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
