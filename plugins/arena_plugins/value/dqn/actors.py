"""Ape-X: actors play in processes of their own, while the learner learns from earlier rounds.

Rounds are taken in a fixed order, so the speed of a process changes nothing that is learned.
This module loads no torch, which would add seconds to the start of every actor.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

import arena
from arena import Array
from arena_plugins.common.training import plies_or_double

if TYPE_CHECKING:
    from arena_plugins.common.replay import ReplayMemory
    from arena_plugins.value.dqn.options import QOptions

_TURNS_A_ROUND = 16
_ROUNDS_AHEAD = 2  # With one, a quick actor's core would wait for the slowest actor.
_BOLDEST_EPSILON = 0.4

Player = Callable[..., arena.Agent]
"""The class of the learner's agent."""


class Turn(NamedTuple):
    """One move in each of some games."""

    observations: Array
    actions: Array
    after: arena.Transitions


@dataclass(frozen=True)
class _Round:
    """What the actors are to play. Its first two fields let it serve as a model."""

    weights: dict[str, Array]
    options: dict[str, Any]
    player: Player
    number: int
    games: int
    opening_plies: int


class Actors:
    """The learner's side. It takes the place of the learner's own environments."""

    def __init__(self, training: arena.Training, options: "QOptions", player: Player) -> None:
        self._training = training
        self._options = options
        self._player = player
        self._games_each = min(math.ceil(options.games / options.actors), training.games_at_once)
        self._final_epsilons = final_epsilons(options.actors, options.epsilon_end)
        self._playing: deque[list[Future[tuple[list[Turn], bool]]]] = deque()
        self._turns: deque[Turn] = deque()
        self._rounds = 0

    def __len__(self) -> int:
        return self._options.actors * self._games_each

    def next_turn(self, memory: "ReplayMemory", weights: Callable[[], dict[str, Array]]) -> Turn:
        """One move in every actor's games, in a fixed order. The caller adds it to `memory`."""
        if not self._turns:
            self._take_round(memory, weights())
        return self._turns.popleft()

    def _take_round(self, memory: "ReplayMemory", weights: dict[str, Array]) -> None:
        while len(self._playing) < _ROUNDS_AHEAD:
            self._ask_for_round(weights, memory.added)
        played, restarted = zip(*(task.result() for task in self._playing.popleft()), strict=True)
        self._ask_for_round(weights, memory.added)
        if any(restarted):  # Or a return would run on from one episode into another.
            memory.abandon_episodes()
        self._turns.extend(map(_side_by_side, zip(*played, strict=True)))

    def _ask_for_round(self, weights: dict[str, Array], steps: int) -> None:
        self._rounds += 1
        training, options = self._training, self._options
        plies = plies_or_double(training.game, options.opening_plies)
        settings = options.model_dump(mode="json")
        asked = _Round(weights, settings, self._player, self._rounds, self._games_each, plies)
        left = max(0.0, 1 - steps / options.epsilon_steps)
        epsilons = left * options.epsilon_start + (1 - left) * self._final_epsilons
        self._playing.append(
            [training.submit(_play, asked, each, lane=actor) for actor, each in enumerate(epsilons)]
        )


def final_epsilons(actors: int, lowest: float) -> Array:
    """From `lowest` up to the boldest, by equal ratios."""
    boldness = np.linspace(0, 1, actors)
    return lowest ** (1 - boldness) * max(lowest, _BOLDEST_EPSILON) ** boldness


def _side_by_side(turns: Sequence[Turn]) -> Turn:
    observations, actions, afters = zip(*turns, strict=True)
    fields = zip(*(vars(after).values() for after in afters), strict=True)
    after = arena.Transitions(*map(np.concatenate, fields))
    return Turn(np.concatenate(observations), np.concatenate(actions), after)


def _play(training: arena.Training, asked: _Round, epsilon: float) -> tuple[list[Turn], bool]:
    """In an actor's process. Also says whether the games of its last round were lost."""
    kept = training.kept
    is_new = kept.get("round") != asked.number - 1
    if is_new:
        kept["games"] = training.environments(asked.games, asked.opening_plies)
    kept["round"] = asked.number
    games: arena.Environments = kept["games"]
    agent, turns = asked.player(training.game, cast(arena.Model, asked)), []
    for _ in range(_TURNS_A_ROUND):
        batch = games.batch
        observations, exploring = batch.observations, training.rng.random(len(batch)) < epsilon
        actions = np.where(exploring, batch.random_actions(), agent.act(batch))
        turns.append(Turn(observations, actions, games.step(actions)))
    return turns, is_new and asked.number > 1
