"""A page that is the same for everyone is made once, and cached until something changes."""

import asyncio
import gzip
import hashlib
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

_MOST_ENTRIES = 3000
_BACKLOG = 4  # With more pages than this waiting to be made, the server is under load.
_STALE_SECONDS = 60


@dataclass
class _Entry:
    page: Response | None = None
    generation: int = -1
    served: float = 0.0
    """When it was last known to be up to date."""
    pending: asyncio.Task[Response] | None = None


class PageCache:
    """Under load, it serves a stale page at once and makes the new one in the background."""

    def __init__(self) -> None:
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._generation = self._waiting = self._renewing = 0
        # One thread, since more would only take the interpreter from the requests that are quick.
        self._maker = ThreadPoolExecutor(1)

    def outdate(self) -> None:
        self._generation += 1

    async def get(self, request: Request, make: Callable[[], Response]) -> Response:
        key, now = f"{request.scope['path']}?{request.scope['query_string']}", time.monotonic()
        entry = self._entries[key] = self._entries.pop(key, _Entry())
        if len(self._entries) > _MOST_ENTRIES:
            self._entries.popitem(last=False)
        if entry.page and entry.generation == self._generation:
            entry.served = now
        elif entry.page and self._waiting > _BACKLOG and now - entry.served < _STALE_SECONDS:
            if not entry.pending and self._renewing < _BACKLOG:
                self._renewing += 1
                self._begin(entry, make).add_done_callback(self._renewed)
        else:
            return _for_request(await asyncio.shield(self._begin(entry, make)), request)
        return _for_request(entry.page, request)

    def _begin(self, entry: _Entry, make: Callable[[], Response]) -> asyncio.Task[Response]:
        entry.pending = entry.pending or asyncio.create_task(self._make(entry, make))
        return entry.pending

    async def _make(self, entry: _Entry, make: Callable[[], Response]) -> Response:
        generation, page = self._generation, None
        self._waiting += 1
        try:
            page = await asyncio.wrap_future(self._maker.submit(lambda: _compressed(make())))
            return page
        finally:
            self._waiting -= 1
            entry.page, entry.generation, entry.pending = page, generation, None
            entry.served = time.monotonic()

    def _renewed(self, task: asyncio.Task[Response]) -> None:
        self._renewing -= 1
        if not task.cancelled():
            task.exception()  # The next reader will meet it, since the old page is gone.


def _compressed(made: Response) -> Response:
    tag = f'W/"{hashlib.sha256(made.body).hexdigest()[:20]}"'
    headers = {"ETag": tag, "Cache-Control": made.headers.get("Cache-Control", "no-cache")}
    headers |= {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}
    return Response(gzip.compress(made.body, 5), made.status_code, headers, made.media_type)


def _for_request(page: Response, request: Request) -> Response:
    """A copy of a compressed response, as this client can take it."""
    headers = {name: page.headers[name] for name in ("ETag", "Cache-Control", "Vary")}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(None, 304, headers)
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return Response(gzip.decompress(page.body), page.status_code, headers, page.media_type)
    headers["Content-Encoding"] = "gzip"
    return Response(page.body, page.status_code, headers, page.media_type)
