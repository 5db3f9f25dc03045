"""`serve` and `invite`."""

import contextlib
import importlib.util
import os
import socket
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Unpack
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from arena.api.planning import check_continues, plan_run
from arena.api.scheduling import ChosenSchedule
from arena.bots.sandbox import require_sandbox
from arena.engine.openings import Openings
from arena.engine.seeds import Purpose
from arena.errors import InputError
from arena.files import read_bytes, typed_path
from arena.loading.config import find_project
from arena.loading.context import Context, SharedFlags, command_line, set_up
from arena.loading.flags import Bytes, Strict, check
from arena.loading.recipes import Entrant
from arena.loading.roster import Agents, as_list
from arena.plugins.scaffold import bot_file
from arena.server import accounts
from arena.server.accounts import Invitation
from arena.server.ladder import Ladder
from arena.server.matchmaker import snapshots
from arena.server.records import ladder_folder, open_records, serving
from arena.store.names import check_name
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import notice, shell_words

DEFAULT_GAMES, MAX_UPLOAD = 2000, "10MB"
_EXTRA = ("starlette", "uvicorn", "python_multipart", "limits")


def _site_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise ValueError("should be like https://ladder.example.org, with no path")
    return f"{parts.scheme}://{parts.netloc.lower()}"


class _Flags(Strict):
    port: Annotated[int, Field(ge=0, le=65535)]
    url: Annotated[str, AfterValidator(_site_address)] | None
    max_upload: Annotated[Bytes, Field(ge=1024, le=200 * 2**20)]


def serve(
    game: str,
    agents: Agents | str | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    url: str | None = None,
    trusted: bool = False,
    starter: str | os.PathLike[str] | None = None,
    max_upload: str | float | None = None,
    **flags: Unpack[SharedFlags],
) -> None:
    """Run the ladder called `name` until interrupted. `agents` are its house bots."""
    if not all(map(importlib.util.find_spec, _EXTRA)):
        raise InputError('serve needs a web server: pip install "game-ai-arena[server]"')
    from arena.server.web.app import run_site

    own = check(_Flags, {"port": port, "url": url, "max_upload": max_upload or MAX_UPLOAD})
    context = set_up(game, flags)
    if context.flags.name is None:
        raise InputError("a ladder needs a --name")
    name, house = check_name("run", context.flags.name), _house_bots(context, agents)
    handed_out = _starter(context, starter, own.max_upload)
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(_listen(host, own.port))
        run = _begin(context, name, house, stack)
        takes_uploads = run.limits.sandbox or trusted
        parts = context.project, context.source, context.flags, run
        ladder = Ladder(*parts, takes_uploads, own.max_upload, handed_out)
        address = own.url or _local_address(host, listener)
        with ladder.records(writing=True) as records:
            records.set("url", address)
            accounts.add_house_bots(records, house, Path.cwd())
        stream = stack.enter_context(snapshots(ladder))
        first = next(stream)
        _announce(ladder, address)
        run_site(ladder, context, address, listener, first, stream)


def _house_bots(context: Context, agents: Agents | str | None) -> list[Entrant]:
    given = agents if isinstance(agents, dict) else as_list(agents or ())
    if any(map(callable, given.values() if isinstance(given, dict) else given)):
        raise InputError("a house bot is given by its name or file, as it must outlast this call")
    return context.roster.entrants(given)


def _starter(
    context: Context, file: str | os.PathLike[str] | None, most: int
) -> tuple[str, bytes] | None:
    if file is not None:
        return Path(file).name, read_bytes(typed_path(file), most)
    if not context.game.discrete or context.flags.adapter:
        return None
    return "bot.py", bot_file(
        "bot", game=shell_words(context.source.label), rival="bot.py"
    ).encode()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        why = str(error.strerror).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {why}") from error


def _local_address(host: str, listener: socket.socket) -> str:
    name = socket.gethostname().lower() if host in ("", "0.0.0.0", "::") else host
    return f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"


def _begin(context: Context, name: str, house: list[Entrant], stack: contextlib.ExitStack) -> Run:
    """Its set-up alone. `stack` holds the right to serve it."""
    home = context.project.home
    with Store(home, create=True) as store:
        stored = store.run(name) if store.id_of(name) else None
        if stored and stored.kind != "serve":
            raise InputError(
                f"the run '{name}' is a {stored.kind}, not a ladder; use another --name"
            )
        if stored:
            stack.enter_context(serving(ladder_folder(home, stored.id), name))
        run = _plan(context, name, house, stored)
        Openings(context.game, run.opening_plies, run.seed, Purpose.MATCH).of(range(1))
        run = store.begin(run, False, lambda new, old: check_continues(context.source, new, old))
        store.index_rounds()
        if not stored:
            stack.enter_context(serving(ladder_folder(home, run.id), name))
    return replace(run, entrants=[], waves=[])


def _plan(context: Context, name: str, house: list[Entrant], stored: Run | None) -> Run:
    flags, game = context.flags, context.game
    usual: dict[str, Any] = {}
    if stored is None:
        usual["games"] = flags.games or DEFAULT_GAMES // game.group_size * game.group_size
        usual["sandbox"] = _has_sandbox(context) if flags.sandbox is None else flags.sandbox
    if game.group_size == 1:
        usual["rank"] = "score"  # No two entrants play the same seed.
    context = replace(context, flags=flags.model_copy(update=usual))
    infos = [*(stored.entrants if stored else ()), *(entrant.info for entrant in house)]
    run = plan_run(context, "serve", infos, ChosenSchedule("adaptive"), {}, name, stored)
    if run.by_score and game.group_size > 1:
        raise InputError(
            "a ladder gives agents different rivals, so their mean scores cannot be compared; "
            "add --rank wins"
        )
    entrants, waves = (stored.entrants, stored.waves) if stored else ([], [])
    command = command_line(["serve", context.source.label], {"name": name})
    return replace(run, entrants=entrants, waves=waves, command=command)


def _has_sandbox(context: Context) -> bool:
    if context.game.rules._judged:
        return False
    try:
        require_sandbox()
    except InputError as error:
        notice(f"There is no sandbox: {error}.")
        return False
    return True


def _announce(ladder: Ladder, address: str) -> None:
    """The organiser's link is printed just once, so that a service's log need never hold it."""
    name = ladder.run.name
    lines = [f"Serving '{name}' at {address}"]
    with ladder.records(writing=True) as records:
        if records.setting(accounts.ORGANISER) is None:
            link = accounts.renew_organiser_link(records).link
            lines.append(f"The organiser's private link, shown only this once: {link}")
        else:
            command = shell_words("arena", "invite", name, "--organiser")
            lines.append(f"The organiser's link is as it was. If it is lost, run: {command}")
    print("\n".join(lines), flush=True)
    if not ladder.takes_uploads:
        notice("With no sandbox, uploads are refused. If you trust every entrant, add --trusted.")


def invite(
    run: str, names: Iterable[str] | str = (), *, renew: bool = False, organiser: bool = False
) -> list[Invitation]:
    """A link for each name, and with `organiser` a new one for the organiser."""
    home, names = find_project().home, [names] if isinstance(names, str) else list(names)
    with Store(home) as store:
        stored = store.run(run)
    if stored.kind != "serve":
        raise InputError(f"the run '{run}' is not a ladder; `arena serve` makes one")
    with open_records(ladder_folder(home, stored.id), writing=True) as records:
        invitations = [accounts.renew_organiser_link(records)] if organiser else []
        return invitations + (
            accounts.invite(records, names, renew) if names or not organiser else []
        )
