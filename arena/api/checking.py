"""`check` and `exam`."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from arena.checks.agent import AgentCheck
from arena.checks.exam import Answer, answer_positions, is_mistake
from arena.checks.exam_file import read_positions
from arena.checks.fresh_process import FreshProcess
from arena.checks.game import MOST_GAMES, GameCheck
from arena.checks.steps import CheckReport, CheckSheet, Outcome, run_steps
from arena.checks.threads import search_each
from arena.engine.agent import Forfeit
from arena.errors import ArenaError, InputError
from arena.files import typed_path
from arena.loading import flags
from arena.loading.agents import LoadedAgents
from arena.loading.building import MissingTool
from arena.loading.config import find_project
from arena.loading.context import Context, name_of_game, set_up
from arena.loading.games import find_game
from arena.loading.recipes import Entrant
from arena.loading.roster import AgentLike
from arena.results.mistakes import DEFINITION
from arena.terminal import notice, progress_bar, shell_words
from arena.text import Table, table_text


def check(
    game: str,
    agent: AgentLike | None = None,
    *,
    games: int | None = None,
    seed: int | None = None,
    adapter: str | os.PathLike[str] | None = None,
    move_time: float | str | None = None,
    time_bank: float | str | None = None,
    load_time: float | str | None = None,
    memory: int | str | None = None,
    sandbox: bool | None = None,
) -> CheckReport | CheckSheet:
    """Try a game, or an agent or a folder of bots on it, and report what would go wrong."""
    limits = {"move_time": move_time, "time_bank": time_bank, "load_time": load_time}
    given = {"seed": seed, "adapter": adapter, "sandbox": sandbox, "memory": memory, **limits}
    checked = flags.check(flags.Flags, {"games": games, **given})
    if (checked.games or 0) > MOST_GAMES:
        raise InputError(f"--games should be at most {MOST_GAMES:,} for a check")
    if agent is None and sandbox:
        raise InputError("--sandbox confines bots, and never a game; name a bot to check")
    if agent is None:
        return _check_game(name_of_game(game), checked)
    return _check_agent(game, agent, given, checked.games)


def _check_game(game: str, given: flags.Flags) -> CheckReport:
    project = find_project()
    with _suggesting_install(game):
        source = find_game(game, project)
    seed = given.over(project.defaults).seed or 0
    with (
        contextlib.closing(FreshProcess()) as fresh_process,
        contextlib.redirect_stdout(sys.stderr),
    ):
        outcomes = run_steps(GameCheck(source, fresh_process, seed, given.games).steps())
    return CheckReport(source.label, None, outcomes)


def _check_agent(
    game: str, agent: AgentLike, given: dict[str, Any], games: int | None
) -> CheckReport | CheckSheet:
    context = set_up(game, given)
    context.game._require_arrays("arena check")
    with _suggesting_install(agent):
        entrants = context.roster.entrants([agent])
    if not _is_folder_of_bots(agent, entrants):
        return _check_entrant(context, entrants[0], games, brief=False)
    reports = []
    with progress_bar() as bar:
        task = bar.add_task("Checking", total=len(entrants), status="")
        for entrant in entrants:
            try:
                reports.append(_check_entrant(context, entrant, games, brief=True))
            except MissingTool as error:  # It must not hide how the others fare.
                failed = Outcome("loads", "failed", str(error))
                reports.append(CheckReport(context.source.label, entrant.info.label, [failed]))
            bar.advance(task)
    return CheckSheet(context.source.label, reports)


def _is_folder_of_bots(agent: AgentLike, entrants: list[Entrant]) -> bool:
    """So that the form of the JSON does not depend on how many have entered."""
    if len(entrants) > 1 or entrants[0].info.student:
        return True
    is_folder = isinstance(agent, str | os.PathLike) and os.path.isdir(agent)  # noqa: PTH112
    return is_folder and Path(entrants[0].info.spec).parent == Path(str(agent))


def _check_entrant(
    context: Context, entrant: Entrant, games: int | None, brief: bool
) -> CheckReport:
    with contextlib.closing(LoadedAgents(context.game)) as loaded:
        # Isolated, so that an agent that hangs or crashes fails a step like any other.
        isolated, seed = entrant.isolated(), context.flags.seed or 0
        agent_check = AgentCheck(loaded, context.game, isolated, context.limits, seed, games, brief)
        outcomes = run_steps(agent_check.steps())
    return CheckReport(context.source.label, entrant.info.label, outcomes, agent_check.log)


@contextlib.contextmanager
def _suggesting_install(typed: object) -> Iterator[None]:
    """A package that `arena new` has just made is easily checked a step too early."""
    try:
        yield
    except InputError as error:
        if isinstance(typed, str) and Path(typed, "pyproject.toml").is_file():
            command = shell_words("pip", "install", "-e", str(Path(typed).absolute()))
            raise InputError(f"{error}; to check the package, first run: {command}") from error
        raise


@dataclass(frozen=True)
class Marks:
    positions: int
    mistakes: int
    forfeits: int
    """The mistakes in which the agent gave no legal move."""

    @property
    def rate(self) -> float:
        return self.mistakes / self.positions


@dataclass(frozen=True, repr=False)
class Exam:
    """An agent's mistakes in each set of solved positions, and in all."""

    game: str
    agent: str
    sets: dict[str, Marks]
    total: Marks

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self)

    def __repr__(self) -> str:
        named = [*self.sets.items(), *[("All", self.total)] * (len(self.sets) > 1)]
        rows = [
            [name, f"{marks.positions:,}", f"{marks.mistakes:,}", f"{marks.rate:.2%}"]
            for name, marks in named
        ]
        title = f"{self.agent} on solved positions of {self.game}"
        return table_text(
            Table(["Set", "Positions", "Mistakes", "Rate"], rows, title=title, note=DEFINITION)
        )


def exam(
    game: str,
    agent: AgentLike,
    file: str | os.PathLike[str],
    *,
    seed: int | None = None,
    adapter: str | os.PathLike[str] | None = None,
    move_time: float | str | None = None,
    load_time: float | str | None = None,
    memory: int | str | None = None,
    sandbox: bool | None = None,
    jobs: int | None = None,
) -> Exam:
    """Count an agent's mistakes in the solved positions that `file` lists."""
    limits = {"move_time": move_time, "load_time": load_time, "memory": memory}
    others = {"seed": seed, "adapter": adapter, "sandbox": sandbox, "jobs": jobs}
    context = set_up(game, limits | others)
    if context.game.chance or not context.game.discrete:
        raise InputError(f"exam needs discrete actions and no chance, which rules out {game}")
    positions = read_positions(typed_path(file), context.game)
    entrant = context.roster.single(agent, "exam")
    label, answers = entrant.info.label, []
    with contextlib.closing(LoadedAgents(context.game)) as loaded:
        if problem := loaded.problem(entrant, context.limits):
            raise ArenaError(f"{label} cannot start: {problem.cause}")
        candidate = loaded.agent(entrant, context.limits)
        with progress_bar() as bar, contextlib.redirect_stdout(sys.stderr):
            task = bar.add_task(f"Examining {label}", total=len(positions), status="")
            for answer in answer_positions(
                context.game, candidate, positions, context.flags.seed or 0
            ):
                answers.append(answer)
                bar.advance(task)
    _report_forfeits(label, answers)
    judge = functools.partial(is_mistake, context.game)
    with progress_bar() as bar:
        task, judged = bar.add_task("Marking", total=len(answers), status=""), []
        verdicts = search_each(context.game, judge, answers, context.jobs)
        for pair in zip(answers, verdicts, strict=True):
            judged.append(pair)
            bar.advance(task)
    sets: dict[str, list[tuple[Answer, bool]]] = {}
    for answer, mistaken in judged:
        sets.setdefault(answer.position.set_name, []).append((answer, mistaken))
    marks = {name: _mark(members) for name, members in sets.items()}
    return Exam(context.source.label, label, marks, _mark(judged))


def _mark(judged: list[tuple[Answer, bool]]) -> Marks:
    forfeits = sum(isinstance(answer.move, Forfeit) for answer, _ in judged)
    return Marks(len(judged), sum(mistaken for _, mistaken in judged), forfeits)


def _report_forfeits(label: str, answers: list[Answer]) -> None:
    faults = [
        (each.position.place, each.move) for each in answers if isinstance(each.move, Forfeit)
    ]
    if faults:
        place, first = faults[0]
        notice(
            f"{label} gave no legal move in {len(faults):,} of the positions, and each counts as a "
            f"mistake. The first is {place}: {first.cause}"
        )
