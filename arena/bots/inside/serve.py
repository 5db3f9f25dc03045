"""The main loop of a Python bot's process."""

import contextlib
import pickle
import sys
from pathlib import Path
from typing import NoReturn

from arena.bots.inside.link import Link
from arena.bots.inside.players import Player, load_script
from arena.bots.inside.replies import action_line, blame
from arena.bots.inside.seat import Seat
from arena.bots.messages import PREPARE, Pickled, Script, Setup

_RESERVED_BYTES = 2**30  # Libraries set aside far more than they touch.


def main() -> None:
    link = Link()
    setup: Setup = link.receive()
    _limit_resources(setup.memory)
    seat, bot = Seat(link, setup), setup.bot
    try:
        player = load_script(bot, seat) if isinstance(bot, Script) else _load_pickled(bot, seat)
    except BaseException as error:
        from arena.errors import InputError

        if isinstance(error, InputError) and isinstance(bot, Pickled):
            link.send(refusal=str(error))
        else:
            link.send(forfeit=_blame(error, bot))
        return
    link.send(ready=[], prepares=player.prepare is not None)
    _play(link, seat, player)


def _play(link: Link, seat: Seat, player: Player) -> NoReturn:
    while True:
        request = link.receive()
        try:
            if request == PREPARE and player.prepare:
                player.prepare()
                link.send(ready=seat.warnings)
            else:
                seat.read(request)
                link.send_line(action_line(player.move()))
        except BaseException as error:
            link.send(forfeit=_blame(error, seat.setup.bot))


def _load_pickled(bot: Pickled, seat: Seat) -> Player:
    from arena.bots.inside.agents import AgentPlayer

    sys.path[:] = bot.search_path
    game = seat.game
    return AgentPlayer(seat, pickle.loads(bot.build)(game), seeded=False)


def _blame(error: BaseException, bot: Script | Pickled) -> tuple[str, str]:
    if isinstance(bot, Script):
        return blame(error, Path(bot.path).parent)
    from arena.referee.referee import as_forfeit

    forfeit = as_forfeit(error)  # In the same words as if it were not isolated.
    return forfeit.reason, forfeit.detail


def _limit_resources(memory: int) -> None:
    """The referee enforces the cap. This refuses at once a request that is far beyond it."""
    if sys.platform != "win32":
        import resource

        for kind, most in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_DATA, 2 * memory + _RESERVED_BYTES),
        ):
            with contextlib.suppress(ValueError, OSError, OverflowError):
                resource.setrlimit(kind, (most, most))
