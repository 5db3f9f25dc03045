"""An experiment's trials, and the record of what they share."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from arena.engine.chance import text_key
from arena.engine.seeds import SHORT_SEEDS
from arena.errors import ArenaError
from arena.loading.context import Context, command_line
from arena.loading.games import files_hash, game_files
from arena.loading.names import split_label
from arena.loading.opponents import Opponent
from arena.loading.roster import AgentLike
from arena.loading.sources import file_state
from arena.loading.trainees import Trainee
from arena.store.experiments import SetUp, StoredLearner
from arena.tournament.trials import Trial, TrialPlan, by_score
from arena.training.loop import Budget

MAX_SEEDS = 1000


class ExperimentPlan(TrialPlan):
    def __init__(
        self,
        context: Context,
        budget: Budget,
        games: int,
        opponent: AgentLike | None,
        against: AgentLike | None,
    ) -> None:
        super().__init__(context, budget, games, opponent, against)
        self._seed = context.flags.seed or 0
        entrants = [each.entrant for each in (self.opponent, self.against) if each.entrant]
        bundles = [context.source.files, *(entrant.recipe.files for entrant in entrants)]
        files = {path for each in bundles if each for path in each.paths}
        self._states = {path: file_state(path) for path in files | game_files(context.game)}
        self.check_rivals()

    def set_up(self) -> SetUp:
        game, source = self.context.game, self.context.source
        rivals = {"--opponent": self.opponent, "--against": self.against}
        has_entrants = any(each.entrant for each in rivals.values())
        decisive: dict[str, Any] = {
            "the game": [source.key, files_hash(game)],
            "--seed": self._seed,
            "--steps or --time": [self.budget.steps, self.budget.seconds],
            "--games": self.rounds,
            **{flag: _identity(each) for flag, each in rivals.items()},
            "a limit on bots": asdict(self.context.limits) if has_entrants else None,
        }
        return SetUp(
            game=source.label,
            seed=self._seed,
            steps=self.budget.steps,
            seconds=self.budget.seconds,
            rounds=self.rounds,
            games=self.games,
            by_score=by_score(game),
            opponent=self.opponent.name,
            against=(self.against.name or "random moves") if game.group_size > 1 else None,
            decisive=decisive,
        )

    def flags(self) -> dict[str, Any]:
        return self._training_flags() | {"games": self.games, "against": self.against.name}

    def numbered_trial(self, typed: str, trainee: Trainee, count: int) -> Trial:
        """Experiments with different seeds share no training run."""
        context, seed = self.context, (self._seed * MAX_SEEDS + count) % SHORT_SEEDS.stop
        words = ["train", context.source.label, split_label(typed)[1]]
        command = command_line(words, self._training_flags() | {"seed": seed})
        return self.trial(trainee, seed, self._seed, command)

    def learner(self, label: str, trainee: Trainee) -> StoredLearner:
        spec, files = trainee.spec, self.files_read_by(trainee)
        self._states |= {Path(path): file_state(Path(path)) for path in files}
        options = json.dumps(trainee.options, sort_keys=True)
        key = text_key(spec.name, spec.version, options, *files.values())
        return StoredLearner(label=label, name=spec.name, identity=f"{key:016x}")

    def check_unchanged(self) -> None:
        for path, before in self._states.items():
            if file_state(path).written_since(before):
                raise ArenaError(f"{path} changed during the experiment; restore it to go on")

    def _training_flags(self) -> dict[str, Any]:
        budget = self.budget
        return {"steps": budget.steps, "time": budget.seconds, "opponent": self.opponent.name}


def _identity(rival: Opponent) -> str | None:
    """The key covers a bot's files, and the identity its adapter."""
    info = rival.entrant and rival.entrant.info
    return f"{info.key} {info.identity}" if info else rival.name
