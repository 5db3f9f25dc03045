"""The trials of a learner: each trains a model, scores it and saves nothing."""

import math
from collections.abc import Sequence

import numpy as np

from arena.api.agent_trials import whole_numbers
from arena.engine.chance import text_key
from arena.errors import ArenaError, InputError
from arena.loading.context import Context
from arena.loading.learner_files import hashes
from arena.loading.names import as_text, parse_name, spelled
from arena.loading.opponents import Opponent
from arena.loading.roster import AgentLike
from arena.loading.sources import file_state
from arena.loading.trainees import LearnerLike, Trainee, find_trainee, typed_as
from arena.plugins.signatures import trainer_signature
from arena.results.experiment import FAIR_OVERRUN
from arena.results.stats import across_seeds
from arena.results.stats.sequential import Verdict
from arena.terminal import notice, notice_once
from arena.text import number
from arena.tournament.trials import TrialPlan, by_score
from arena.training.loop import Budget, Diverged
from arena.tuning.result import Confirmation
from arena.tuning.scores import Tally
from arena.tuning.search import UNTUNED, Scorer, Subject, derived_seed
from arena.tuning.space import Setting

_GAMES = 100


class LearnerTrials(Subject):
    def __init__(
        self,
        context: Context,
        learner: LearnerLike,
        budget: Budget,
        opponent: AgentLike | None,
        against: Sequence[AgentLike],
        seeds: int,
    ) -> None:
        """`seeds` is how often the confirmation trains each side."""
        self._context, self._learner = context, learner
        self._seeds, self.standard = seeds, str(seeds)
        self._untuned = find_trainee(context, learner)
        if against[1:]:
            raise InputError("a learner's models are scored --against one agent")
        games, rival = context.flags.games or _GAMES, against[0] if against else None
        self._plan = plan = TrialPlan(context, budget, games, opponent, rival)
        plan.check_rivals()
        self._most_steps = (budget.steps or math.inf) * FAIR_OVERRUN
        self._files = list(plan.files_read_by(self._untuned))
        kind = "mean scores" if by_score(context.game) else "wins less losses, as a share,"
        played = f"games against {plan.against.name or 'random moves'}"
        alone = context.game.group_size == 1
        self.measure = f"{kind} in {plan.games:,} {'episodes' if alone else played}"

    def spec(self, setting: Setting) -> str:
        name = parse_name(typed_as(self._learner))
        return spelled(name.name, name.first, name.options | setting)

    def check(self, setting: Setting) -> set[str]:
        trainee = self._trainee(setting)
        return whole_numbers(trainer_signature(trainee.spec).filled(trainee.options))

    def setup(self) -> dict[str, str]:
        spec = self._untuned.spec
        return {
            "the learner": f"{spec.name} {spec.version} {as_text(self._untuned.options)}",
            "a file that the learner reads": " ".join(hashes(self._files).values()),
            "--steps or --time": f"{self._plan.budget.steps} {self._plan.budget.seconds}",
            "--games": str(self._plan.rounds),
            "--opponent": _identity(self._plan.opponent),
            "--against": _identity(self._plan.against),
        }

    def score(self, setting: Setting, seed: int) -> Tally:
        """One seed both trains the model and deals its games, so all settings share both."""
        try:
            trial = self._plan.trial(self._trainee(setting), seed % 2**31, seed)
            outcome = trial.run(self._context.jobs)
        except Diverged as error:
            return Tally.failed(self._plan.rounds, str(error))
        except InputError as refusal:  # Such as of two values that do not go together.
            if not setting:
                raise
            self._plan.check_rivals()
            return Tally.failed(self._plan.rounds, str(refusal))
        if outcome.diverged:
            notice(f"{self.spec(setting)} diverged, so its best model until then is scored.")
        if (steps := outcome.model.info.curve[-1].steps) > self._most_steps:
            notice(f"{self.spec(setting)} took {steps:,} steps, which gives it an edge.")
        if outcome.rival_forfeits:
            notice_once(f"The rival {self._plan.against.name} forfeits games.")
        scores = outcome.scores.tolist()
        return Tally(
            games=self._plan.rounds,
            total=sum(scores),
            lowest=min(scores),
            highest=max(scores),
            fingerprint=f"{text_key(*scores):016x}",
            rounds=scores,
        )

    def confirm(self, best: Setting, seed: int, score: Scorer, alike: bool) -> Confirmation:
        """One lucky training run must not pass for a better setting, so both train afresh."""
        seeds = [derived_seed(seed, index) for index in range(self._seeds)]
        tallies = [[score(setting, each) for each in seeds] for setting in (best, UNTUNED)]
        lowest = [each.lowest for side in tallies for each in side if each.lowest is not None]
        if not lowest:
            raise ArenaError(f"no run of the confirmation gave a model: {tallies[0][0].cause}")
        failure = [min(lowest)] * self._plan.rounds
        tuned, untuned = (np.array([each.rounds or failure for each in side]) for side in tallies)
        lead, low, high = across_seeds.lead(tuned, untuned)
        assert low is not None
        assert high is not None
        verdict: Verdict = "stronger" if low > 0 else "not stronger" if high <= 0 else "undecided"
        if np.array_equal(tuned, untuned):
            verdict, low, high = "not stronger", 0.0, 0.0
        evidence = (
            f"Trained on {len(seeds)} fresh seeds each, {self.spec(best)} scores "
            f"{number(tuned.mean())} and {self.spec(UNTUNED)} {number(untuned.mean())}; the 95% "
            f"interval of the lead is {number(low)} to {number(high)}."
        )
        details = {
            "seeds": seeds,
            "scores": tuned.mean(axis=1).tolist(),
            "untuned_scores": untuned.mean(axis=1).tolist(),
            "lead": lead,
            "low": low,
            "high": high,
        }
        advice = " More --seeds may settle it." * (verdict == "undecided")
        return Confirmation(verdict=verdict, evidence=evidence + advice, details=details)

    def _trainee(self, setting: Setting) -> Trainee:
        """Uses the learner's code from the start of the search, even if it has been edited."""
        untuned = self._untuned
        return Trainee.named(untuned.spec, self._context.game, untuned.name.with_options(setting))


def _identity(rival: Opponent) -> str:
    """A bot's file is read again for each trial."""
    if rival.entrant is None:
        return str(rival.name)
    files = rival.entrant.recipe.files
    sources = files.paths if files else []
    return f"{rival.entrant.info.identity} {text_key(*(file_state(each).hash for each in sources))}"
