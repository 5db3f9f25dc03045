"""Scores a model on seeds that neither training nor any match uses."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.engine.agent import Agent, RandomMoves
from arena.engine.compilation.kernels import working_clock
from arena.engine.game import Game
from arena.engine.live import Batch
from arena.engine.openings import Openings, usual_plies
from arena.engine.referee import LabelledAgent, play_rounds
from arena.engine.rules import Array
from arena.engine.seeds import Purpose
from arena.errors import ArenaError
from arena.store.models import Model
from arena.terminal import notice_once
from arena.training.environments import check_finite
from arena.training.pool import MOST_MEMBERS
from arena.training.seats import aims_for_score, comparisons

_FEWEST_EPISODES, _MOST_EPISODES = 32, 200
_COMPILED_STEPS = 100_000  # Short episodes are cheap, so there are more of them.
_GAMES = 400
_ROUNDS_AGAINST_POOL = 10
_GAMES_AGAINST_SLOW_OPPONENT = 40
_GROWTH = 6
_REPORT_SECONDS, _LONG_SECONDS = 0.5, 3.0


@dataclass(frozen=True)
class ValidationResult:
    score: float | None
    results: tuple[int, int, int] | None
    best: bool


class _OutOfTime(KeyboardInterrupt):
    """Leaves games unfinished. The referee blames nobody for an interruption."""


class _Supervised(Agent):
    """The agent under validation, with a look at the clock and the observations on each move."""

    def __init__(self, game: Game, agent: Agent, on_move: Callable[[], None]) -> None:
        super().__init__(game)
        self._agent, self._on_move, self.batch_size = agent, on_move, agent.batch_size
        self.uses_history = agent.uses_history

    def prepare(self) -> None:
        self._agent.prepare()

    def act(self, batch: Batch) -> Array | Sequence[Any]:
        self._on_move()
        if np.dtype(self.game.rules.observation.dtype).kind == "f":
            check_finite(self.game, batch.observations)
        return self._agent.act(batch)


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
        self._rounds = max(1, games // game.group_size) if games else _usual_rounds(game, opponent)
        self._openings = Openings(game, usual_plies(game), seed, Purpose.VALIDATION)
        self._seconds, self._is_quick = np.inf, False
        self.on_progress: Callable[[str], object] = lambda status: None

    def judge(self, model: Model, best: Model | None, seconds: float | None) -> ValidationResult:
        """A tie goes to the newer model, which has trained longer.

        Within `seconds`, if any are given, a slow game is judged on as many rounds as fit.
        """
        self._seconds = seconds or np.inf
        in_self_play = self._game.group_size > 1 and self._opponent is None and best is not None
        if in_self_play:
            self._seconds /= 2
        best_score = -np.inf if best is None or best.info.score is None else best.info.score
        rival = None if self._game.group_size == 1 else self._opponent or RandomMoves(self._game)
        scores = self._play(model, rival, self._rounds)
        if len(scores) == 0:
            return ValidationResult(None, None, best=True)
        if aims_for_score(self._game):
            score, results = float(scores[:, 0].mean()), None
        else:
            leads = _leads(scores)
            results = int((leads > 0).sum()), int((leads == 0).sum()), int((leads < 0).sum())
            score = float(leads.mean())
        if best and in_self_play:
            duel = self._play(model, self._build(best), self._rounds)
            margins = duel[:, :1] - duel[:, 1:] if results is None else _leads(duel)
            return ValidationResult(score, results, bool(margins.sum() >= 0))
        return ValidationResult(score, results, score >= best_score)

    def share(self, model: Model, rival: Agent) -> float:
        """The share of the points that `model` takes in a few games. Teammates are level."""
        if self._game.rules.team:
            return 0.5
        rounds = min(self._rounds, _ROUNDS_AGAINST_POOL)
        leads = _leads(self._play(model, rival, rounds, self._seconds / MOST_MEMBERS))
        return float(leads.mean() + 1) / 2 if len(leads) else 0.5

    def look_for_unsound_observations(self) -> None:
        """Raises the game's fault, if random play meets one."""
        rival = RandomMoves(self._game)
        self._play_agent(rival, rival if self._game.group_size > 1 else None, self._rounds, 3.0)

    def _play(self, model: Model, rival: Agent | None, count: int, seconds: float = 0) -> Array:
        return self._play_agent(self._build(model), rival, count, seconds or self._seconds)

    def _play_agent(self, agent: Agent, rival: Agent | None, count: int, seconds: float) -> Array:
        """The scores, the agent's first, of each game in the rounds that end in time."""
        started, played = working_clock(), [np.zeros((0, self._game.players))]
        next_report = _REPORT_SECONDS

        def on_move() -> None:
            nonlocal next_report
            if (spent := working_clock() - started) > seconds:
                raise _OutOfTime
            if spent > next_report:
                next_report += _REPORT_SECONDS
                self.on_progress(f"validating for {spent:.0f} s")
                if spent > _LONG_SECONDS:
                    notice_once("Validation is slow in this game; it is still going on.")

        supervised, done = _Supervised(self._game, agent, on_move), 0
        # One large batch is far quicker, but until that is known to fit, it might end no game.
        size = count if self._is_quick or seconds == np.inf else 1
        with contextlib.suppress(_OutOfTime):
            while done < count:
                rounds = range(done, min(count, done + size))
                played.append(self._play_rounds(supervised, rival, rounds))
                done, size = rounds.stop, size * _GROWTH
        self._is_quick = done == count and working_clock() - started < seconds / 2
        return np.concatenate(played)

    def _play_rounds(self, agent: Agent, rival: Agent | None, rounds: range) -> Array:
        place = self._seed, rounds, self._openings.of(rounds), Purpose.VALIDATION
        return play_own_first(self._game, agent, rival, *place)[0]


def play_own_first(
    game: Game,
    agent: Agent,
    rival: Agent | None,
    seed: int,
    rounds: range,
    openings: Array,
    purpose: Purpose,
) -> tuple[Array, int]:
    """Each game's scores, with the agent's first, and how many games a rival forfeited."""
    model = LabelledAgent("model", agent)
    players = [model, *[LabelledAgent("rival", rival) if rival else model] * (game.players - 1)]
    games = play_rounds(game, players, seed, rounds, openings, purpose)
    rotations = game.group_size
    for index, forfeits in games.forfeits.items():
        for forfeit in forfeits:
            if rival is None or forfeit.seat == -index % rotations:
                kind = "validation " * (purpose is Purpose.VALIDATION)
                raise ArenaError(f"the model forfeited a {kind}game: {forfeit.detail}")
    scores = games.outcomes["scores"].copy()
    for rotation in range(1, rotations):
        scores[rotation::rotations] = np.roll(scores[rotation::rotations], rotation, axis=1)
    return scores, len(games.forfeits)


def _leads(scores: Array) -> Array:
    """One for each rival in each game."""
    return comparisons(scores, np.zeros(len(scores), np.int64)).ravel()


def _usual_rounds(game: Game, opponent: Agent | None) -> int:
    if game.group_size == 1:
        affordable = _COMPILED_STEPS // game.rules.max_steps if game.rules.record else 0
        return min(max(affordable, _FEWEST_EPISODES), _MOST_EPISODES)
    slow = opponent and opponent.batch_size == 1
    return (_GAMES_AGAINST_SLOW_OPPONENT if slow else _GAMES) // game.players
