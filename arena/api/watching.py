"""`watch` and `play`. Neither stores its games, and pygame is imported only to draw."""

import contextlib
import os
import secrets
from collections.abc import Iterator, Sequence
from typing import Unpack

from arena.api.setting import GameFlags, Setting, set_up
from arena.engine.game import Game
from arena.errors import InputError
from arena.files import typed_path
from arena.referee.openings import Openings, usual_plies
from arena.referee.referee import Player
from arena.referee.seeds import Purpose
from arena.roster.recipes import Entrant
from arena.roster.roster import AgentLike
from arena.terminal import notice
from arena.tournament.stage import Stage
from arena.viewing.console import narrate
from arena.viewing.display import has_display
from arena.viewing.moments import Line, Moment, Person, Series, live_moments
from arena.viewing.pace import check_speed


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
    setting = set_up(game, flags)
    if gif is None and not text and not has_display():
        raise InputError("there is no display for a window; use --gif FILE or --text")
    players = setting.game.players
    entrants = setting.roster.seated(agent, opponent)
    if len(entrants) != players:
        raise InputError(f"{game} seats {players}, not {len(entrants)}")
    plies = usual_plies(setting.game)
    with _series(setting, entrants, default_seed=0, default_plies=plies) as games:
        return present(setting.game, game, games, gif, text, speed, stored=False)


def play(
    game: str,
    agent: AgentLike | None = None,
    *,
    second: bool = False,
    text: bool = False,
    speed: float = 1.0,
    **flags: Unpack[GameFlags],
) -> list[Line]:
    """Take a seat yourself, against `agent` or another person. Returns the finished games."""
    check_speed(speed)
    setting = set_up(game, flags)
    if setting.game.players == 1 and (agent is not None or second):
        raise InputError(f"{game} has one player, so no opponent; `arena watch` shows an agent")
    if second and agent is None:
        raise InputError("--second needs an agent to move first")
    text = text or not _playable_in_window(setting.game)
    seats = _seats(setting, agent, second)
    people = {
        seat: taken.agent
        for seat, taken in enumerate(seats)
        if isinstance(taken, Player) and isinstance(taken.agent, Person)
    }
    with _series(setting, seats, default_seed=secrets.randbits(32), default_plies=0) as games:
        if text:
            return narrate(games(0), people)
        from arena.viewing.seat import Seat

        return Seat(setting.game, game, people, speed).run(games)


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
        from arena.viewing.gif import write_gif

        return [write_gif(game, games(0), typed_path(gif), speed)]
    from arena.viewing.spectator import Spectator

    return Spectator(game, title, games, speed, stored).run()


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


def _seats(setting: Setting, agent: AgentLike | None, second: bool) -> list[Entrant | Player]:
    game = setting.game
    if agent is None and game.players == 2:
        notice("With no agent named, two people take turns.")
        return [Player("player 1", Person(game)), Player("player 2", Person(game))]
    rivals = [] if agent is None else [setting.roster.single(agent, "play")]
    you = Player("you", Person(game))
    return [*rivals, you] if second else [you, *rivals]


@contextlib.contextmanager
def _series(
    setting: Setting, seats: Sequence[Entrant | Player], default_seed: int, default_plies: int
) -> Iterator[Series]:
    game, flags = setting.game, setting.flags
    seed = default_seed if flags.seed is None else flags.seed
    plies = default_plies if flags.opening_plies is None else flags.opening_plies
    openings = Openings(game, plies, seed, Purpose.MATCH)
    with contextlib.closing(Stage(game)) as stage:
        seated = [
            seat if isinstance(seat, Player) else _load(stage, seat, setting) for seat in seats
        ]

        def games(round_: int) -> Iterator[Moment]:
            (opening,) = openings.of(range(round_, round_ + 1))
            return live_moments(game, seated, seed, round_, opening)

        yield games
        for player in seated:
            if log := player.agent.take_log().strip():
                notice(f"{player.label} printed:\n{log}")


def _load(stage: Stage, entrant: Entrant, setting: Setting) -> Player:
    (admitted,) = stage.admit([entrant], setting.limits, bool(setting.flags.isolate))
    return Player(admitted.info.label, stage.agent(admitted, setting.limits))
