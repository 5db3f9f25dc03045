"""`watch`, `play`, `replay` and `verify`. They store nothing, and import pygame only to draw."""

import os
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from arena.api.seating import fill_seats, people_in, seats_with_people, series
from arena.checks.stored_games import disagreements
from arena.engine.game import Game
from arena.engine.openings import usual_plies
from arena.engine.records import group_id
from arena.errors import InputError
from arena.files import typed_path
from arena.loading.config import find_project
from arena.loading.context import GameFlags, set_up
from arena.loading.games import stored_rules
from arena.loading.roster import AgentLike, as_list
from arena.results.mistakes import mistakes_in
from arena.store.blocks import Block
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import notice, printable, progress_bar
from arena.views.console import narrate
from arena.views.display import check_speed, has_display
from arena.views.game_page import write_page
from arena.views.moments import (
    Line,
    Series,
    played_line,
    remarked,
    stored_moments,
)

_MOST_LISTED = 20


def watch(
    game: str,
    agent: AgentLike | Sequence[AgentLike],
    opponent: AgentLike | None = None,
    *,
    gif: str | os.PathLike[str] | None = None,
    text: bool = False,
    speed: float = 1.0,
    **flags: Unpack[GameFlags],
) -> list[Line]:
    """Show agents playing, in a window, a GIF or text. Returns the games seen to their end."""
    check_output(gif, text, speed)
    context = set_up(game, flags)
    if context.game.rules._judged:
        raise InputError(f"an outside program judges {game} whole, so there is nothing to watch")
    if gif is None and not text and not has_display():
        raise InputError("there is no display for a window; use --gif FILE or --text")
    named = [*as_list(agent), *([] if opponent is None else [opponent])]
    entrants = fill_seats(context, named, context.game.players)
    plies = usual_plies(context.game)
    with series(context, entrants, default_seed=0, default_plies=plies) as games:
        return present(context.game, game, games, gif, text, speed, stored=False)


def play(
    game: str,
    agent: AgentLike | Sequence[AgentLike] | None = None,
    *,
    second: bool = False,
    seat: int | None = None,
    text: bool = False,
    speed: float = 1.0,
    **flags: Unpack[GameFlags],
) -> list[Line]:
    """Take a seat yourself, among agents or other people. Returns the finished games."""
    check_speed(speed)
    context = set_up(game, flags)
    context.game._require_arrays("arena play")
    seats = seats_with_people(context, [] if agent is None else as_list(agent), second, seat)
    text = text or not _playable_in_window(context.game)
    people = people_in(seats)
    with series(context, seats, default_seed=secrets.randbits(32), default_plies=0) as games:
        if text:
            return narrate(games(0), people)
        from arena.views.play import PlayWindow

        return PlayWindow(context.game, game, people, speed).run(games)


def check_output(gif: object, text: bool, speed: float) -> None:
    check_speed(speed)
    if gif is not None and text:
        raise InputError("give --gif or --text, not both")


def present(
    game: Game,
    title: str,
    games: Series,
    gif: str | os.PathLike[str] | None,
    text: bool,
    speed: float,
    stored: bool,
) -> list[Line]:
    if text:
        return narrate(games(0), people={})
    if gif is not None:
        from arena.views.gif import write_gif

        return [write_gif(game, games(0), typed_path(gif), speed)]
    from arena.views.watch import WatchWindow

    return WatchWindow(game, title, games, speed, stored).run()


def _playable_in_window(game: Game) -> bool:
    """If not, says why. A game in real time is no fun typed in, so that has to be asked for."""
    rules = game.rules
    if not (rules.keys or rules.held_keys or rules.click):
        notice(f"{game.name} has no keys or mouse, so it is played in the terminal.")
        return False
    if has_display():
        return True
    if rules.fps:
        raise InputError(
            f"there is no display for a window; --text plays {game.name} here a step at a time, "
            "and `arena watch --gif FILE` records an agent"
        )
    notice("There is no display for a window, so this is --text.")
    return False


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
    number: int | str = 0,
    *,
    gif: str | os.PathLike[str] | None = None,
    text: bool = False,
    html: str | os.PathLike[str] | None = None,
    speed: float = 1.0,
) -> Line:
    """Show the game with this number or id in a window, a GIF or text. Returns its `export`.

    `html` is a file for the game's own viewer, if it has one.
    """
    if html is not None and (gif is not None or text):
        raise InputError("give --html without --gif or --text")
    check_output(gif, text, speed)
    project = find_project()
    with Store(project.home) as store:
        stored = store.run(run)
        number, block, index = find_stored_game(store, stored, number)
        mistakes = mistakes_in(store.solved_games(stored), block, index)
    line = {"number": number, **block.line(stored, index)}
    if stored.game.judged and gif is None and html is None:
        print(printable(line["output"].rstrip()))
        return line
    game = stored_rules(stored, project)
    if html is not None:
        return write_page(game, line, typed_path(html))
    if gif is None and not text and not has_display():
        notice("There is no display for a window, so this is --text. --gif FILE draws it.")
        text = True
    title = f"{stored.name}, game {number}"
    remarks = {each.ply: each.words(game._action_names) for each in mistakes}
    present(
        game,
        title,
        lambda _: remarked(stored_moments(game, line), remarks),
        gif,
        text,
        speed,
        stored=True,
    )
    return played_line(game, line)


def verify(run: str | None = None, number: int | str | None = None) -> Verification:
    """Replay the actions of one stored game, or of a whole run, and check scores and endings."""
    project = find_project()
    with Store(project.home) as store, progress_bar() as bar:
        stored = store.run(run)
        game = stored_rules(stored, project)
        if number is None:
            count = store.count_games(stored)
            parts = ((first, block.games) for first, block in store.numbered_blocks(stored))
        else:
            number, block, index = find_stored_game(store, stored, number)
            count, parts = 1, (part for part in [(number, block.games.part(index, index + 1))])
        task = bar.add_task("Replaying", total=count, status="")
        mismatches = {}
        for first, games in parts:
            mismatches.update({first + index: why for index, why in disagreements(game, games)})
            bar.advance(task, len(games))
    return Verification(stored.name, count, mismatches)


def find_stored_game(store: Store, run: Run, wanted: int | str) -> tuple[int, Block, int]:
    """The game with this number or id: its number, its block, and its index there."""
    text, placements = str(wanted).strip().lower(), store.placements(run)
    if found := re.fullmatch(r"([0-9a-f]{12})-([0-9]{1,18})-([0-9])", text):
        group, round_, rotation = found[1], int(found[2]), int(found[3])
        for each in placements:
            if (
                round_ in each.rounds
                and rotation < len(each.group)
                and group_id(*run.seated(each.group))[0] == group
            ):
                index = each.rounds.index(round_) * len(each.group) + rotation
                return each.numbers[index], store.block(run, each), index
        raise InputError(f"the run '{run.name}' has no game with the id {text}")
    if not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise InputError(
            f"'{wanted}' is neither a game's number nor its id; `arena export` has both"
        )
    number = int(text)
    for each in placements:
        if number in each.numbers:
            return number, store.block(run, each), number - each.first_number
    last = placements and placements[-1].numbers[-1]
    numbers = f"its games are numbered 0 to {last}" if placements else "it has none yet"
    raise InputError(f"the run '{run.name}' has no game {number}; {numbers}")
