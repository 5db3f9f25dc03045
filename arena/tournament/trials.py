"""A trial: one training run that saves nothing, and its model's scores on unseen seeds."""

import contextlib
import math
import sys
from dataclasses import dataclass

import numpy as np

from arena.engine.agent import Agent, Limits, RandomMoves
from arena.engine.game import Game
from arena.engine.openings import Openings, usual_plies
from arena.engine.rules import Array
from arena.engine.seeds import Purpose
from arena.errors import ArenaError, InputError
from arena.loading.agents import LoadedAgents
from arena.loading.context import Context
from arena.loading.games import GameSource
from arena.loading.learners import model_info
from arena.loading.local_learners import LocalLearner
from arena.loading.opponents import Opponent, find_opponent
from arena.loading.roster import AgentLike, distinct
from arena.loading.trainees import Trainee, blaming_own_code, start_training
from arena.plugins.signatures import agent_signature
from arena.plugins.specs import AgentSpec
from arena.store.models import Model, ModelInfo
from arena.training.loop import Budget, Diverged
from arena.training.seats import comparisons
from arena.training.validation import play_own_first


@dataclass(frozen=True)
class Scoring:
    """The games that every model plays. They are a match's, so training has seen none."""

    seed: int
    rounds: int
    against: Opponent
    """With no entrant, the rivals move at random."""


@dataclass(frozen=True)
class Outcome:
    model: Model
    scores: Array
    """One a round: the mean score, or else wins less losses as a share of the results."""
    diverged: bool
    """If so, the model is the best from before that."""
    has_learned: bool
    rival_forfeits: int


@dataclass(frozen=True)
class Trial:
    """A description, which can go to a worker."""

    source: GameSource
    spec: AgentSpec
    info: ModelInfo
    budget: Budget
    opponent: Opponent
    limits: Limits
    scoring: Scoring

    def run(self, jobs: int = 1) -> Outcome:
        game = self.source.load()
        with (
            contextlib.closing(LoadedAgents(game)) as loaded,
            contextlib.redirect_stdout(sys.stderr),
            blaming_own_code(self.spec),
        ):
            others = self.opponent.build(loaded, self.limits)
            training = start_training(self.spec, self.source, game, self.info, jobs, others)
            diverged = False
            try:
                training.run(self.budget)
            except Diverged:
                if not training.curve:
                    raise
                diverged = True  # Leaving such runs out would flatter the learner.
            if training.interrupted:
                raise KeyboardInterrupt
            agent = agent_signature(self.spec).call({}, game, training.model)
            rival = self.scoring.against.build(loaded, self.limits) or RandomMoves(game)
            scores, forfeits = self._score(game, agent, rival if game.group_size > 1 else None)
        return Outcome(training.model, scores, diverged, training.trainer.has_learned(), forfeits)

    def _score(self, game: Game, agent: Agent, rival: Agent | None) -> tuple[Array, int]:
        seed, rounds = self.scoring.seed, range(self.scoring.rounds)
        openings = Openings(game, usual_plies(game), seed, Purpose.MATCH).of(rounds)
        scores, forfeits = play_own_first(game, agent, rival, seed, rounds, openings, Purpose.MATCH)
        if not by_score(game):
            results = comparisons(scores, np.zeros(len(scores), np.int64))
        elif forfeits:
            raise ArenaError(
                f"{self.scoring.against.name} forfeited a game, which then has no true score"
            )
        else:
            results = scores[:, 0]
        return results.reshape(len(rounds), -1).mean(axis=1), forfeits


class TrialPlan:
    """What the trials of an experiment or of a search share: the budget, rivals and scoring."""

    def __init__(
        self,
        context: Context,
        budget: Budget,
        games: int,
        opponent: AgentLike | None,
        against: AgentLike | None,
    ) -> None:
        """Models are scored `against` an agent, or else the opponent, or else random moves."""
        self.context, self.budget, size = context, budget, context.game.group_size
        self.rounds = max(2, math.ceil(games / size))
        self.games = self.rounds * size
        self.opponent = find_opponent(context, opponent)
        if against is None:
            self.against = self.opponent if self.opponent.entrant and size > 1 else Opponent()
        elif size == 1:
            raise InputError(f"{context.source.label} has no rivals, so it takes no --against")
        else:
            entrant = context.roster.single(against, "--against")
            if trained_with := self.opponent.entrant:  # Loaded agents are told apart by label.
                _, entrant = distinct([trained_with, entrant])
            self.against = Opponent(entrant.info.spec, entrant)

    def check_rivals(self) -> None:
        """So that one that cannot start is refused before training, and not after it."""
        with contextlib.closing(LoadedAgents(self.context.game)) as loaded:
            for rival in (self.opponent, self.against):
                rival.build(loaded, self.context.limits)

    def files_read_by(self, trainee: Trainee) -> dict[str, str]:
        """Starts a local learner once, to see which. Returns their hashes, by path."""
        context, spec = self.context, trainee.spec
        if not isinstance(spec, LocalLearner):
            return {}
        with (
            contextlib.closing(LoadedAgents(context.game)) as loaded,
            contextlib.redirect_stdout(sys.stderr),
            blaming_own_code(spec),
        ):
            others = self.opponent.build(loaded, context.limits)
            info = model_info(spec, trainee.options, context.source, context.game, 0, "")
            code = start_training(spec, context.source, context.game, info, 1, others).info.learner
        return code.data if code else {}

    def trial(self, trainee: Trainee, seed: int, scoring_seed: int, command: str = "") -> Trial:
        context, facts = self.context, {"command": command, "opponent": self.opponent.name}
        return Trial(
            context.source,
            trainee.spec,
            trainee.info(context, seed).model_copy(update=facts),
            self.budget,
            self.opponent,
            context.limits,
            Scoring(scoring_seed, self.rounds, self.against),
        )


def by_score(game: Game) -> bool:
    return game.group_size == 1 or game.rules.rank == "score"
