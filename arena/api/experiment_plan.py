"""What the runs of an experiment share: the game, the budget, the rivals and the scoring."""

import contextlib
import math
from dataclasses import asdict
from typing import Any

from arena.engine.seeds import SHORT_SEEDS
from arena.errors import ArenaError, InputError
from arena.loading.agents import LoadedAgents
from arena.loading.context import Context, command_line
from arena.loading.games import files_hash, game_files
from arena.loading.names import split_label
from arena.loading.opponents import Opponent, find_opponent
from arena.loading.roster import AgentLike
from arena.loading.sources import file_state
from arena.loading.trainees import Trainee
from arena.store.experiments import (
    SetUp,
)
from arena.tournament.trials import Scoring, Trial, by_score
from arena.training.loop import Budget
from arena.training.pool import POOL

MAX_SEEDS = 1000


class Plan:
    def __init__(
        self,
        context: Context,
        budget: Budget,
        games: int,
        opponent: AgentLike | None,
        against: AgentLike | None,
    ) -> None:
        self.context, self._budget, self._seed = context, budget, context.flags.seed or 0
        self._opponent = find_opponent(context, opponent)
        has_rivals = context.game.group_size > 1
        if against is not None and not has_rivals:
            raise InputError(f"{context.source.label} has no rivals, so it takes no --against")
        if against is not None:
            entrant = context.roster.single(against, "--against")
            self._against = Opponent(entrant.info.spec, entrant)
        else:
            self._against = self._opponent if has_rivals else Opponent()
        if self._against.name == POOL:
            self._against = Opponent()
        self._rounds = max(2, math.ceil(games / context.game.group_size))
        entrants = [each.entrant for each in (self._opponent, self._against) if each.entrant]
        bundles = [context.source.files, *(entrant.recipe.files for entrant in entrants)]
        files = {each.root / name for each in bundles if each for name in each.names}
        self._states = {path: file_state(path) for path in files | game_files(context.game)}
        with contextlib.closing(LoadedAgents(context.game)) as loaded:
            self._against.build(loaded, context.limits)  # Refused now, and not after training.

    def set_up(self) -> SetUp:
        game, source = self.context.game, self.context.source
        rivals = {"--opponent": self._opponent, "--against": self._against}
        entrants = {flag: each.entrant for flag, each in rivals.items()}
        decisive: dict[str, Any] = {
            "the game": [source.key, files_hash(game)],
            "--seed": self._seed,
            "--steps or --time": [self._budget.steps, self._budget.seconds],
            "--games": self._rounds,
            **{flag: e.info.key if e else rivals[flag].name for flag, e in entrants.items()},
            "a limit on bots": asdict(self.context.limits) if any(entrants.values()) else None,
        }
        return SetUp(
            game=source.label,
            seed=self._seed,
            steps=self._budget.steps,
            seconds=self._budget.seconds,
            rounds=self._rounds,
            games=self._rounds * game.group_size,
            by_score=by_score(game),
            opponent=self._opponent.name,
            against=(self._against.name or "random moves") if game.group_size > 1 else None,
            decisive=decisive,
        )

    def flags(self) -> dict[str, Any]:
        games = self._rounds * self.context.game.group_size
        return self._training_flags() | {"games": games, "against": self._against.name}

    def trial(self, typed: str, trainee: Trainee, count: int) -> Trial:
        """Experiments with different seeds share no training run."""
        context, seed = self.context, (self._seed * MAX_SEEDS + count) % SHORT_SEEDS.stop
        words = ["train", context.source.label, split_label(typed)[1]]
        command = command_line(words, self._training_flags() | {"seed": seed})
        facts = {"command": command, "opponent": self._opponent.name}
        info = trainee.info(context, seed).model_copy(update=facts)
        scoring = Scoring(self._seed, self._rounds, self._against)
        return Trial(
            context.source,
            trainee.spec,
            info,
            self._budget,
            self._opponent,
            context.limits,
            scoring,
        )

    def check_unchanged(self) -> None:
        for path, before in self._states.items():
            if file_state(path).written_since(before):
                raise ArenaError(f"{path} changed during the experiment; restore it to go on")

    def _training_flags(self) -> dict[str, Any]:
        budget = self._budget
        return {"steps": budget.steps, "time": budget.seconds, "opponent": self._opponent.name}
