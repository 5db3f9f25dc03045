"""Who may do what. Every route goes through `endpoint`, so none can forget a check."""

import asyncio
import hmac
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any
from urllib.parse import urlsplit

from limits import parse, storage, strategies
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from arena.errors import ArenaError, InputError
from arena.server.accounts import ORGANISER
from arena.server.records import Account, hash_token
from arena.server.uploads import TooOften, too_large
from arena.server.web.site import Site

FORM_BYTES = 2**18
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'self' "
    "'unsafe-inline'; script-src 'self'; connect-src 'self'; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_SIGN_IN = "Open your personal link to sign in. If it no longer works, ask for a new one."


class Role(Enum):
    ANYONE = auto()
    ENTRANT = auto()
    """By a cookie; under /api, by a bearer token, which no other site can make a browser send."""
    AUTHOR = auto()
    """An entrant on their own pages, or the organiser on anyone's, with `?of=LABEL`."""
    ORGANISER = auto()


@dataclass
class Visit:
    site: Site
    request: Request
    token: str = ""
    signed_in: Account | None = None
    form: Mapping[str, Any] = field(default_factory=dict)
    file: tuple[str, bytes] = ("", b"")

    @property
    def account(self) -> Account:
        assert self.signed_in is not None
        return self.signed_in

    @property
    def client(self) -> str:
        return self.request.client.host if self.request.client else ""

    @property
    def form_key(self) -> str:
        """Goes in each form, to show that it came from one of this visitor's pages."""
        return hmac.new(self.token.encode(), b"form", "sha256").hexdigest()

    def text(self, name: str) -> str:
        """From the path, the form or the query."""
        sources = self.request.path_params, self.form, self.request.query_params
        return str(next((each[name] for each in sources if name in each), ""))

    def number(self, name: str, default: int | None = None) -> int:
        text = self.text(name).strip()
        if not text and default is not None:
            return default
        if not (text.isascii() and text.isdigit() and len(text) < 16):
            raise InputError(f"{name} should be a whole number")
        return int(text)

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        return self.site.page(template, status, form_key=self.form_key, **context)


Handler = Callable[[Visit], Response | Future[Response]]


@dataclass(frozen=True)
class RouteSpec:
    method: str
    path: str
    role: Role
    handle: Handler
    cached: bool = False
    """For a page that is the same for everyone. It is made again when the standings change."""
    rate: str | None = None
    """The most requests from one account, or else one address, as in "20 per minute"."""
    takes_file: bool = False
    on_error: Callable[[Visit, str, int], Response] | None = None
    """Shows a form again, with what was wrong."""


def cookie_name(site: Site, role: Role) -> str:
    """Ports share cookies, so each ladder has its own."""
    return f"arena-{site.ladder.folder.name}-{'organiser' if role is Role.ORGANISER else 'entrant'}"


def holder(site: Site, token: str) -> Account | Role | None:
    """Whose token it is."""
    with site.ladder.records() as records:
        if hmac.compare_digest(digest := hash_token(token), records.setting(ORGANISER) or ""):
            return Role.ORGANISER
        return records.account(token_hash=digest, removed=False)


def endpoint(site: Site, route: RouteSpec) -> Callable[[Request], Awaitable[Response]]:
    limiter = strategies.MovingWindowRateLimiter(storage.MemoryStorage()) if route.rate else None

    async def answer(visit: Visit) -> Response:
        if route.cached:
            return await site.pages.get(visit.request, lambda: _now(route.handle(visit)))
        if route.method == "POST":
            _refuse_other_sites(visit)
        if route.role is not Role.ANYONE:
            await run_in_threadpool(_authorise, visit, route.role)
        who = visit.signed_in.label if visit.signed_in else visit.client
        if limiter and route.rate and not limiter.hit(parse(route.rate), who):
            raise TooOften(f"the limit is {route.rate}; try again shortly")
        if route.method == "POST":
            await _read_body(visit, route)
        response = await run_in_threadpool(route.handle, visit)
        if route.method == "POST" and route.role is Role.ORGANISER:
            await run_in_threadpool(site.read_settings)
        return await asyncio.wrap_future(response) if isinstance(response, Future) else response

    async def respond(request: Request) -> Response:
        visit = Visit(site, request)
        try:
            response = await answer(visit)
        except (HTTPException, ArenaError) as error:
            response = await run_in_threadpool(refusal, visit, error, route)
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers.update(_HEADERS)
        return response

    return respond


def refusal(visit: Visit, error: Exception, route: RouteSpec | None = None) -> Response:
    if isinstance(error, HTTPException):
        text, status = error.detail, error.status_code
    elif isinstance(error, InputError) and str(visit.site.ladder.project.home) not in str(error):
        text, status = str(error), 429 if isinstance(error, TooOften) else 400
    else:  # Its message may name the server's files.
        visit.site.ladder.report_fault(str(error))
        text, status = "something went wrong; the organiser's page says what", 500
    if visit.request.url.path.startswith("/api/"):
        return JSONResponse({"error": text}, status)
    sentence = text[0].upper() + text[1:].removesuffix(".") + "."
    if route and route.on_error and isinstance(error, InputError):
        return route.on_error(visit, sentence, status)
    return visit.site.page("refused.html", status, reason=sentence, forbidden=status == 403)


def _now(response: Response | Future[Response]) -> Response:
    return response.result() if isinstance(response, Future) else response


def _refuse_other_sites(visit: Visit) -> None:
    """A browser says where a request comes from. A proxy may have changed its `Host`."""
    headers = visit.request.headers
    origin, own = headers.get("Origin"), (headers.get("Host"), urlsplit(visit.site.url).netloc)
    if (origin is not None and origin.partition("://")[2] not in own) or (
        headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    ):
        raise HTTPException(403, "this request came from another site")


def _authorise(visit: Visit, role: Role) -> None:
    request, site = visit.request, visit.site
    if role is Role.ORGANISER or (role is Role.AUTHOR and "of" in request.query_params):
        token = request.cookies.get(cookie_name(site, Role.ORGANISER), "")
        if holder(site, token) is not Role.ORGANISER:
            raise HTTPException(403, "Only the organiser can do this, after opening their link.")
        if role is Role.AUTHOR:
            with site.ladder.records() as records:
                visit.signed_in = records.account(label=request.query_params["of"])
            if visit.signed_in is None:
                raise HTTPException(404, "there is no such entrant")
    else:
        if is_api := request.url.path.startswith("/api/"):
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        else:
            token = request.cookies.get(cookie_name(site, role), "")
        if not isinstance(account := holder(site, token), Account):
            unknown = "that token is no entrant's here; it may have been renewed or revoked"
            raise HTTPException(403, unknown if is_api else _SIGN_IN)
        visit.signed_in = account
    visit.token = token


async def _read_body(visit: Visit, route: RouteSpec) -> None:
    request, ladder = visit.request, visit.site.ladder
    most = FORM_BYTES + ladder.max_upload * route.takes_file
    length = request.headers.get("Content-Length", "")
    if not length.isdigit():  # The server reads no more than the stated length.
        raise HTTPException(411, "a request must state its length")
    if int(length) > most:
        raise InputError(too_large(ladder) if route.takes_file else "that is too much text")
    is_api = request.url.path.startswith("/api/")
    if is_api and route.takes_file:
        visit.file = visit.text("name"), await request.body()
        return
    async with request.form(max_files=int(route.takes_file), max_fields=20) as form:
        visit.form = {name: value for name, value in form.items() if isinstance(value, str)}
        if isinstance(file := form.get("file"), UploadFile):
            visit.file = file.filename or "", await file.read()
    key = str(visit.form.get("key", "")).encode(errors="replace")
    if visit.token and not hmac.compare_digest(key, visit.form_key.encode()):
        raise HTTPException(403, "this form is out of date; load its page again")
