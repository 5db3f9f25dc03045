"""`exam`."""

import contextlib
import os
import sys
from dataclasses import asdict, dataclass
from typing import Any

from arena.api.setting import set_up
from arena.checks.exam import Answer, sit_exam
from arena.checks.positions import read_positions
from arena.engine.agent import Forfeit
from arena.errors import ArenaError, InputError
from arena.files import typed_path
from arena.results.grid import Grid, grid_text
from arena.roster.roster import AgentLike
from arena.terminal import notice, progress_bar
from arena.tournament.stage import Stage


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
        note = "A mistake is a move that gives away a win or a draw."
        return grid_text(
            Grid(["Set", "Positions", "Mistakes", "Rate"], rows, title=title, note=note)
        )


def exam(
    game: str,
    agent: AgentLike,
    file: str | os.PathLike[str],
    *,
    seed: int | None = None,
    move_time: float | str | None = None,
    load_time: float | str | None = None,
    memory: int | str | None = None,
) -> Exam:
    """Count an agent's mistakes in the solved positions that `file` lists."""
    limits = {"move_time": move_time, "load_time": load_time, "memory": memory}
    setting = set_up(game, {"seed": seed, **limits})
    if setting.game.chance or not setting.game.discrete:
        raise InputError(f"exam needs discrete actions and no chance, which rules out {game}")
    positions = read_positions(typed_path(file), setting.game)
    entrant = setting.roster.single(agent, "exam")
    label, answers = entrant.info.label, []
    with contextlib.closing(Stage(setting.game)) as stage:
        if problem := stage.problem(entrant, setting.limits):
            raise ArenaError(f"{label} cannot start: {problem.cause}")
        candidate = stage.agent(entrant, setting.limits)
        with progress_bar() as bar, contextlib.redirect_stdout(sys.stderr):
            task = bar.add_task(f"Examining {label}", total=len(positions), status="")
            for answer in sit_exam(setting.game, candidate, positions, setting.flags.seed or 0):
                answers.append(answer)
                bar.advance(task)
    _report_forfeits(label, answers)
    sets: dict[str, list[Answer]] = {}
    for answer in answers:
        sets.setdefault(answer.position.set_name, []).append(answer)
    marks = {name: _mark(members) for name, members in sets.items()}
    return Exam(setting.source.label, label, marks, _mark(answers))


def _mark(answers: list[Answer]) -> Marks:
    forfeits = sum(isinstance(answer.move, Forfeit) for answer in answers)
    return Marks(len(answers), sum(answer.is_mistake for answer in answers), forfeits)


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
