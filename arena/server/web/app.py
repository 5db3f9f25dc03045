"""Every route, with who may use it; and the server that answers them."""

import socket
import sys
import threading
from collections.abc import Iterator
from functools import partial

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from arena.loading.context import Context
from arena.server.ladder import Ladder
from arena.server.snapshot import Snapshot
from arena.server.web import entrant, organiser, public, watching
from arena.server.web.access import Role, RouteSpec, Visit, endpoint, refusal
from arena.server.web.site import Site

_ANYONE, _ENTRANT, _AUTHOR, _ORGANISER = Role.ANYONE, Role.ENTRANT, Role.AUTHOR, Role.ORGANISER
_entrants_form = partial(
    RouteSpec, "POST", role=_ENTRANT, rate="20 per minute", on_error=entrant.home
)
_organisers_form = partial(RouteSpec, "POST", role=_ORGANISER, on_error=organiser.home)

ROUTES = [
    RouteSpec("GET", "/", _ANYONE, public.standings, cached=True),
    RouteSpec("GET", "/api/standings", _ANYONE, public.standings_json, cached=True),
    RouteSpec("GET", "/entrants/{label:path}", _ANYONE, public.record, cached=True),
    RouteSpec("GET", "/rules", _ANYONE, public.rules, cached=True),
    RouteSpec("GET", "/starter", _ANYONE, public.starter),
    RouteSpec("GET", "/assets/{name}", _ANYONE, public.asset, cached=True),
    RouteSpec("GET", "/games", _ANYONE, watching.games, cached=True),
    RouteSpec("GET", "/games/{id}", _ANYONE, watching.game, cached=True),
    RouteSpec("GET", "/api/games/{id}", _ANYONE, watching.frames, rate="300 per minute"),
    RouteSpec("GET", "/final", _ANYONE, watching.final),
    RouteSpec("GET", "/play", _ANYONE, public.play, cached=True),
    RouteSpec("POST", "/api/play", _ANYONE, public.begin_game, rate="20 per minute"),
    RouteSpec("POST", "/api/play/{key}", _ANYONE, public.move, rate="1200 per minute"),
    RouteSpec("GET", "/join", _ANYONE, entrant.join_page, cached=True),
    RouteSpec("POST", "/join", _ANYONE, entrant.join, rate="300 per minute"),
    RouteSpec("POST", "/leave", _ANYONE, entrant.leave),
    RouteSpec("GET", "/me", _AUTHOR, entrant.home),
    RouteSpec("GET", "/me/versions/{number}", _AUTHOR, entrant.version, rate="60 per minute"),
    RouteSpec("GET", "/me/versions/{number}/file", _AUTHOR, entrant.file),
    _entrants_form("/me/upload", handle=entrant.upload, takes_file=True),
    _entrants_form("/me/choose", handle=entrant.choose),
    RouteSpec("GET", "/api/me", _ENTRANT, entrant.about_json),
    _entrants_form("/api/uploads", handle=entrant.upload_json, takes_file=True),
    RouteSpec("GET", "/api/uploads/{number}", _ENTRANT, entrant.check_json),
    RouteSpec("GET", "/organiser", _ORGANISER, organiser.home),
    RouteSpec("GET", "/organiser/marks.csv", _ORGANISER, organiser.marks),
    RouteSpec("GET", "/organiser/entries.zip", _ORGANISER, organiser.entries),
    _organisers_form("/organiser/invite", handle=organiser.invite),
    _organisers_form("/organiser/account", handle=organiser.change_account),
    _organisers_form("/organiser/house", handle=organiser.add_house_bot),
    _organisers_form("/organiser/upload", handle=organiser.upload_house_bot, takes_file=True),
    _organisers_form("/organiser/rules", handle=organiser.set_rules),
    _organisers_form("/organiser/final", handle=organiser.run_final),
]


def run_site(
    ladder: Ladder,
    context: Context,
    url: str,
    listener: socket.socket,
    first: Snapshot,
    later: Iterator[Snapshot],
) -> None:
    """Until it is interrupted, or the games cannot go on."""
    site = Site(ladder, context, url, first)

    def not_routed(request: Request, error: Exception) -> Response:
        return refusal(Visit(site, request), error)

    app = Starlette(
        routes=[
            Route(route.path, endpoint(site, route), methods=[route.method]) for route in ROUTES
        ],
        exception_handlers={HTTPException: not_routed, ClientDisconnect: lambda *_: Response()},
    )
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_level="error",
            server_header=False,
            timeout_graceful_shutdown=3,
        )
    )
    failures: list[BaseException] = []

    def follow() -> None:
        try:
            for snapshot in later:
                site.show(snapshot)
        except BaseException as error:
            failures.append(error)
            server.should_exit = True

    sys.setswitchinterval(0.0005)  # Or each quick request waits 5 ms for a thread that is drawing.
    threading.Thread(target=follow, daemon=True).start()
    try:
        server.run([listener])
    finally:
        site.browser_games.close()
    if failures:
        raise failures[0]
