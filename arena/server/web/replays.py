"""Draws stored games for the browser, one at a time, and remembers the latest."""

import json
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor

from starlette.responses import Response

from arena.engine.game import Game
from arena.errors import InputError
from arena.views.moments import Line
from arena.views.report.frames import ReplayRenderer

_CACHE_BYTES = 20_000_000


class Replays:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._thread = ThreadPoolExecutor(1)
        self._cache: OrderedDict[str, bytes] = OrderedDict()

    def frames(self, key: str, line: Line) -> Future[Response]:
        """The frames give a forfeit's reason, but not its detail, which is private."""
        if self._game.rules._judged:
            raise InputError("an outside program judges this game, so it has no moves to replay")
        return self._thread.submit(self._frames, key, line)

    def _frames(self, key: str, line: Line) -> Response:
        if key not in self._cache:
            renderer = ReplayRenderer(self._game)
            replay = renderer.render(line).for_script()
            replay |= {"canvas": renderer.canvas, "images": renderer.images.images}
            while sum(map(len, self._cache.values())) > _CACHE_BYTES:
                self._cache.popitem(last=False)
            self._cache[key] = json.dumps(replay).encode()
        headers = {"Cache-Control": "max-age=86400"}
        return Response(self._cache[key], headers=headers, media_type="application/json")
