"""`tune`."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Unpack

from pydantic import Field

from arena.api.agent_trials import AgentTrials
from arena.api.learner_trials import LearnerTrials
from arena.engine.seeds import secret_seed
from arena.errors import ArenaError, InputError
from arena.loading.context import Context, SharedFlags, set_up
from arena.loading.flags import MAX_GAMES, Strict, as_flag, check
from arena.loading.games import files_hash
from arena.loading.names import COMMAND, parse_name, split_label
from arena.loading.roster import AgentLike, as_list
from arena.loading.sources import file_state
from arena.loading.trainees import LearnerLike, read_budget
from arena.plugins.registry import registry
from arena.plugins.signatures import agent_signature
from arena.results.stats.across_seeds import FEWEST_RUNS
from arena.terminal import notice, shell_words
from arena.tuning.journal import Journal, Progress, open_journal
from arena.tuning.result import Tuned
from arena.tuning.sampling import require_optuna
from arena.tuning.search import Search, Subject
from arena.tuning.space import Vary, extreme_settings, read_space, with_whole_numbers

_TRIALS, _SEEDS = 40, 5
_FOR_NEITHER = ("anchor", "redo")
_FOR_LEARNERS = ("opponent", "seeds")
_FOR_AGENTS = ("margin", "confirm_games", "opening_plies", "openings", "rank", "isolate", "cluster")


class _Sizes(Strict):
    trials: Annotated[int, Field(ge=1, le=10_000)] | None = None
    seeds: Annotated[int, Field(ge=FEWEST_RUNS, le=1000)] | None = None
    margin: Annotated[float, Field(ge=1e-4, le=10_000)] | None = None
    confirm_games: Annotated[int, Field(ge=1, le=MAX_GAMES // 2)] | None = None


def tune(
    game: str,
    agent: AgentLike | LearnerLike,
    vary: Vary,
    *,
    against: Sequence[AgentLike] | AgentLike | None = None,
    trials: int | None = None,
    margin: float | None = None,
    confirm_games: int | None = None,
    steps: int | None = None,
    time: float | str | None = None,
    opponent: AgentLike | None = None,
    seeds: int | None = None,
    **flags: Unpack[SharedFlags],
) -> Tuned:
    """Search for the agent's best options, and test them against the untuned agent.

    `vary` is like `["depth=1..8", "style=bold,wary"]`, or `{"depth": (1, 8), "style": [...]}`.
    Each trial plays `games`. The final comparison has that `margin`, and at most `confirm_games`.
    With `steps` or `time`, each trial first trains the learner against `opponent`, and in the
    end both settings are trained on `seeds` fresh seeds.
    """
    require_optuna()
    space = read_space(vary)
    typed = {"trials": trials, "seeds": seeds, "margin": margin, "confirm_games": confirm_games}
    sizes, trains = check(_Sizes, typed), steps is not None or time is not None
    _check_flags({**flags, **typed, "opponent": opponent}, trains)
    context, rivals = set_up(game, flags), [] if against is None else as_list(against)
    if rivals and context.game.group_size == 1:
        raise InputError(f"in {context.source.label} no agents meet, so it takes no --against")
    subject: Subject
    if trains:
        context.game._require_arrays("training")
        learner: Any = agent
        budget = read_budget(time, steps)
        subject = LearnerTrials(context, learner, budget, opponent, rivals, sizes.seeds or _SEEDS)
    else:
        _check_plays_by(context, agent, space)
        subject = AgentTrials(context, agent, rivals, sizes.margin, sizes.confirm_games)
    whole = set.intersection(*map(subject.check, extreme_settings(space)))
    space = with_whole_numbers(space, whole)

    stem = f"{context.game.name}-tune"
    with open_journal(context.project.home, flags.get("name"), stem) as journal:
        progress = _progress(context, journal)
        search = Search(subject, space, journal, progress, lambda: _setup(context))
        for key, values in space.items():
            notice(f"Varying {key}: {values}.")
        if progress.trials:
            notice(f"Resuming '{journal.name}' after trial {len(progress.trials):,}.")
        try:
            return search.run(sizes.trials or _TRIALS, context.source.label)
        except (KeyboardInterrupt, ArenaError) as error:
            if progress.tallies and not isinstance(error, InputError):
                name = shell_words(journal.name)
                notice(f"Stopped. To go on, repeat the command with --name {name}")
            raise


def _check_flags(given: Mapping[str, object], trains: bool) -> None:
    for name in (name for name, value in given.items() if value is not None):
        flag = as_flag(name)
        if name in _FOR_NEITHER:
            raise InputError(f"tune takes no {flag}")
        if name in _FOR_AGENTS and trains:
            raise InputError(f"{flag} is for tuning how an agent plays, and not how it trains")
        if name in _FOR_LEARNERS and not trains:
            raise InputError(f"{flag} is for tuning a learner, which needs --steps or --time")


def _check_plays_by(context: Context, agent: AgentLike, keys: Collection[str]) -> None:
    """Call it before finding the agent, since finding a learner may train a quick model."""
    if callable(agent):
        return
    typed = parse_name(split_label(os.fspath(agent))[1])
    name = context.project.expand(typed, context.project.agents).name
    if name == COMMAND:
        raise InputError(f"{agent} is a program, and has no options to tune")
    if registry().has_agent(name) and (spec := registry().agent(name)).trainer:
        for key in sorted({*keys} - {*agent_signature(spec).names}):
            raise InputError(
                f"'{key}' is not one of the options with which {name} plays; to tune its "
                "training, give --steps or --time"
            )


def _progress(context: Context, journal: Journal) -> Progress:
    seed = context.flags.seed
    if (stored := journal.read()) is None:
        usual = secret_seed() if context.limits.sandbox else 0
        return Progress(seed=usual if seed is None else seed)
    if seed not in (None, stored.seed):
        raise journal.changed("--seed")
    return stored


def _setup(context: Context) -> dict[str, str]:
    source = context.source
    files = source.files.paths if source.files else []
    hashes = [files_hash(context.game), *(file_state(path).hash for path in files)]
    limits = {as_flag(key): str(each) for key, each in vars(context.limits).items()}
    return {"the game": source.key, "the game's source code": " ".join(hashes), **limits}
