"""The main loop of a Python bot's process, and its replies, worded alike on every run."""

import contextlib
import json
import os
import pickle
import re
import reprlib
import sys
import traceback
from numbers import Real
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from arena.bots.child.game import RemoteGame
from arena.bots.child.link import Link
from arena.bots.child.loader import Bot, NoEntryPoint, RefusedOptions, load_script
from arena.bots.child.unlisted import UnlistedFolder
from arena.bots.messages import (
    MAX_REPLY_BYTES,
    PLAIN_REPLIES,
    PREPARE,
    BotSetup,
    BotSource,
    Pickled,
)
from arena.errors import AgentUnavailable, InputError

_RESERVED_BYTES = 2**30  # Libraries set aside far more than they touch.
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_WHOLE_NUMBERS = int, np.int64, np.int32
_MOST_FRAMES = 20
_MOST_CHARACTERS = 2000
_OUT_OF_MEMORY = re.compile("can(no|')t allocate memory", re.IGNORECASE)  # From mmap and torch.


def main() -> None:
    link = Link()
    setup: BotSetup = link.receive()
    _limit_resources(setup.memory)
    if setup.sandboxed:
        sys.path_hooks.insert(0, UnlistedFolder)
    remote, bot = RemoteGame(link, setup), setup.bot
    try:
        player = (
            load_script(bot, remote) if isinstance(bot, BotSource) else _load_pickled(bot, remote)
        )
        if setup.sandboxed and isinstance(bot, BotSource) and bot.looks_ahead:
            remote.warm_up()  # For an `Agent` or an adapter too.
    except BaseException as error:
        if isinstance(error, InputError) and isinstance(bot, Pickled):
            link.send(refusal=str(error))
        else:
            _report(link, error, bot)
        return
    link.send(ready=[], prepares=player.prepare is not None, whole=remote.whole_options)
    _play(link, remote, player)


def _play(link: Link, remote: RemoteGame, player: Bot) -> NoReturn:
    while True:
        request = link.receive()
        try:
            if request == PREPARE and player.prepare:
                player.prepare()
                link.send(ready=remote.warnings, whole=remote.whole_options)
                continue
            remote.read(request)
            action = player.move()
            if type(action) in _WHOLE_NUMBERS and 0 <= action < len(PLAIN_REPLIES):
                link.send_line(PLAIN_REPLIES[action])
            else:
                link.send_line(f"{action_line(action)}\n".encode())
        except BaseException as error:
            _report(link, error, remote.setup.bot)


def _load_pickled(bot: Pickled, remote: RemoteGame) -> Bot:
    from arena.bots.child.agents import AgentBot

    sys.path[:] = bot.search_path
    game = remote.game
    return AgentBot(remote, pickle.loads(bot.build)(game), seeded=False)


def _report(link: Link, error: BaseException, bot: BotSource | Pickled) -> None:
    if isinstance(error, AgentUnavailable):
        link.send(unavailable=str(error)[:_MOST_CHARACTERS])
    elif isinstance(error, RefusedOptions):
        link.send(refusal=str(error)[:_MOST_CHARACTERS])
    else:
        link.send(forfeit=_blame(error, bot))


def _blame(error: BaseException, bot: BotSource | Pickled) -> tuple[str, str]:
    if isinstance(bot, BotSource):
        return blame(error, Path(bot.path).parent)
    from arena.engine.agent import as_forfeit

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


def action_line(value: Any) -> str:
    """The referee judges the value; this only carries it."""
    try:
        line = json.dumps({"action": value}, default=_as_numbers)
        if len(line) < MAX_REPLY_BYTES:
            return line
    except (TypeError, ValueError, RecursionError):
        pass
    text = reprlib.repr(value)
    unstable = "0x" in text or text.startswith("<")
    return json.dumps({"action": None, "repr": f"<{type(value).__name__}>" if unstable else text})


def _as_numbers(value: Any) -> Any:
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, Real):
        return float(value)
    raise TypeError


def blame(error: BaseException, folder: Path) -> tuple[str, str]:
    """A forfeit's reason, and a traceback of only the frames in the bot's folder."""
    engine = sys.modules.get("arena.engine.agent")
    if engine and isinstance(error, engine.Forfeit):
        return error.reason, error.detail
    if isinstance(error, NoEntryPoint):
        return "error", str(error)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [
        f"{frame.filename}, line {frame.lineno}, in {frame.name}\n    {frame.line}\n"
        for frame in frames
        if _is_own(Path(frame.filename), folder)
    ]
    text = _exception_text(error)
    detail = "".join(lines[-_MOST_FRAMES:]) + text
    memory = isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(text)
    return "memory" if memory else "error", _ADDRESS.sub(
        "", detail.replace(f"{folder}{os.sep}", "")
    )


def _exception_text(error: BaseException) -> str:
    """Its last line has the type and the message's first line, since summaries show that alone."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        place = f"{error.filename}, line {error.lineno}"
        quoted = f"{place}\n    {error.text.strip()[:200]}\n" if error.text else ""
        return f"{quoted}{type(error).__name__}: {error.msg} ({place})"[:_MOST_CHARACTERS]
    message, *notes = (part.strip() for part in traceback.format_exception_only(error))
    if isinstance(error, EOFError) and "reading a line" in message:
        notes.append("a bot has no keyboard, so it cannot call input")
    kind, colon, words = message.partition(":")
    first, *rest = words.strip().splitlines() or [""]
    summary = f"{kind}{colon} {first}".strip()[:_MOST_CHARACTERS]
    summary += f" ({' '.join(notes)[:_MOST_CHARACTERS]})" if notes else ""
    return f"{message[:_MOST_CHARACTERS]}\n\n{summary}" if rest else summary


def _is_own(file: Path, folder: Path) -> bool:
    """Python, or arena, may be installed somewhere below the bot's folder."""
    libraries = Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[2]
    elsewhere = (each for each in libraries if not folder.is_relative_to(each))
    return file.is_relative_to(folder) and not any(map(file.is_relative_to, elsewhere))
