"""`replay` and `verify`."""

import os
from dataclasses import dataclass
from typing import Any

from arena.api.watching import check_output, present
from arena.engine.game import Game
from arena.errors import InputError
from arena.plugins.registry import registry
from arena.project.config import Project, find_project
from arena.project.games import GameSource, game_source
from arena.project.names import Name
from arena.store.blocks import Block
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import notice, progress_bar
from arena.viewing.audit import disagreements
from arena.viewing.display import has_display
from arena.viewing.moments import Line, stored_moments

_MOST_LISTED = 20


@dataclass(frozen=True)
class Verification:
    """True if every game that was replayed agrees with what is stored."""

    run: str
    games: int
    mismatches: dict[int, str]
    """What differs, by the game's number."""

    @property
    def passed(self) -> bool:
        return not self.mismatches

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        mismatches = [{"number": number, "reason": why} for number, why in self.mismatches.items()]
        return {
            "passed": self.passed,
            "run": self.run,
            "games": self.games,
            "mismatches": mismatches,
        }

    def __str__(self) -> str:
        lines = [f"game {number}: {why}" for number, why in self.mismatches.items()]
        if len(lines) > _MOST_LISTED:
            lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED:,} more"]
        agreeing = self.games - len(self.mismatches)
        return "\n".join([*lines, f"{self.run}: {agreeing:,} of {self.games:,} replay as stored."])


def replay(
    run: str | None = None,
    number: int = 0,
    *,
    gif: str | os.PathLike[str] | None = None,
    text: bool = False,
    speed: float = 1.0,
) -> Line:
    """Show a stored game in a window, a GIF or text. Returns its line of `export`."""
    check_output(gif, text, speed)
    project = find_project()
    with Store(project.home) as store:
        stored = store.run(run)
        game = stored_rules(stored, project)
        block, index = _find(store, stored, number)
    line = {"number": number, **block.games.line(index, stored.seated(block.pairing, index))}
    if gif is None and not text and not has_display():
        notice("There is no display for a window, so this is --text. --gif FILE draws it.")
        text = True
    title = f"{stored.name}, game {number}"
    present(game, title, lambda _: stored_moments(game, line), gif, text, speed, stored=True)
    return line


def verify(run: str | None = None, number: int | None = None) -> Verification:
    """Replay the actions of one stored game, or of a whole run, and check scores and endings."""
    project = find_project()
    with Store(project.home) as store, progress_bar() as bar:
        stored = store.run(run)
        game = stored_rules(stored, project)
        if number is None:
            count = store.count_games(stored)
            parts = ((first, block.games) for first, block in store.numbered_blocks(stored))
        else:
            block, index = _find(store, stored, number)
            count, parts = 1, (part for part in [(number, block.games.part(index, index + 1))])
        task = bar.add_task("Replaying", total=count, status="")
        mismatches = {}
        for first, games in parts:
            mismatches.update({first + index: why for index, why in disagreements(game, games)})
            bar.advance(task, len(games))
    return Verification(stored.name, count, mismatches)


def stored_rules(run: Run, project: Project) -> Game:
    """The run's own game, whatever its name has come to mean in `arena.toml` since."""
    stored = run.game
    if stored.file is None:
        source = GameSource(stored.label, registry().game(stored.name), stored.options)
        change = f"version {stored.version} of {stored.name}, and this is {source.spec.version}"
    else:
        path, _, function = stored.file.rpartition(":")
        source = game_source(stored.label, Name(path, function, stored.options), project)
        change = f"another version of {path}"
    if source.spec.version != stored.version:
        raise InputError(f"cannot replay the run '{run.name}': it was played under {change}")
    return source.load()


def _find(store: Store, run: Run, number: int) -> tuple[Block, int]:
    count = store.count_games(run)
    if not 0 <= number < count:
        numbers = f"its games are numbered 0 to {count - 1}" if count else "it has none yet"
        raise InputError(f"the run '{run.name}' has no game {number}; {numbers}")
    return next(
        (block, number - first)
        for first, block in store.numbered_blocks(run)
        if number < first + len(block.games)
    )
