"""Scores a model on seeds that neither training nor any match uses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arena.engine.agent import Agent, RandomMoves
from arena.engine.game import Game
from arena.engine.openings import Openings, usual_plies
from arena.engine.referee import LabelledAgent, play_rounds
from arena.engine.rules import Array
from arena.engine.seeds import Purpose
from arena.errors import ArenaError
from arena.store.models import Model

_FEWEST_EPISODES, _MOST_EPISODES = 32, 200
_COMPILED_STEPS = 100_000  # Short episodes are cheap, so there are more of them.
_ROUNDS = 200
_ROUNDS_AGAINST_POOL = 10
_ROUNDS_AGAINST_SLOW_OPPONENT = 20


@dataclass(frozen=True)
class Verdict:
    score: float
    results: tuple[int, int, int] | None
    best: bool


class Validation:
    """In self-play, reports against random moves, and keeps a model that holds off the best so far.

    Random moves alone would soon tell no two models apart.
    """

    def __init__(
        self,
        game: Game,
        seed: int,
        opponent: Agent | None,
        build: Callable[[Model], Agent],
        games: int | None,
    ) -> None:
        self._game = game
        self._seed = seed
        self._opponent = opponent
        self._build = build
        self._rounds = max(1, games // game.players) if games else _usual_rounds(game, opponent)
        self._openings = Openings(game, usual_plies(game), seed, Purpose.VALIDATION)

    def judge(self, model: Model, best: Model | None) -> Verdict:
        """A tie goes to the newer model, which has trained longer."""
        best_score = -np.inf if best is None or best.info.score is None else best.info.score
        if self._game.players == 1:
            score = float(self._play(model, None).mean())
            return Verdict(score, None, score >= best_score)
        scores = self._play(model, self._opponent or RandomMoves(self._game))
        leads = scores[:, 0] - scores[:, 1]
        results = int((leads > 0).sum()), int((leads == 0).sum()), int((leads < 0).sum())
        score = float(np.sign(leads).mean())
        if self._opponent or best is None:
            return Verdict(score, results, score >= best_score)
        scores = self._play(model, self._build(best))
        return Verdict(score, results, bool(np.sign(scores[:, 0] - scores[:, 1]).sum() >= 0))

    def share(self, model: Model, rival: Agent) -> float:
        """The share of the points that `model` takes in a few games."""
        scores = self._play(model, rival, min(self._rounds, _ROUNDS_AGAINST_POOL))
        return float(np.sign(scores[:, 0] - scores[:, 1]).mean() + 1) / 2

    def _play(self, model: Model, rival: Agent | None, count: int | None = None) -> Array:
        """Each game's scores, the model's first."""
        players = [
            LabelledAgent("model", self._build(model)),
            *([LabelledAgent("rival", rival)] if rival else []),
        ]
        rounds = range(count or self._rounds)
        openings = self._openings.of(rounds)
        games = play_rounds(self._game, players, self._seed, rounds, openings, Purpose.VALIDATION)
        for index, detail in games.details.items():
            if games.outcomes["culprit"][index] == index % len(players):
                raise ArenaError(f"the model forfeited a validation game: {detail}")
        scores = games.outcomes["scores"].copy()
        if rival:
            scores[1::2] = scores[1::2, ::-1].copy()
        return scores


def _usual_rounds(game: Game, opponent: Agent | None) -> int:
    if game.players == 1:
        affordable = _COMPILED_STEPS // game.rules.max_steps if game.rules.record else 0
        return min(max(affordable, _FEWEST_EPISODES), _MOST_EPISODES)
    return _ROUNDS_AGAINST_SLOW_OPPONENT if opponent and opponent.batch_size == 1 else _ROUNDS
