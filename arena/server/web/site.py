"""What the pages share: the latest standings, the templates, and the public pages already made."""

import hashlib
import re
import threading
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from starlette.responses import HTMLResponse

from arena.loading.context import Context
from arena.server.finals import finals_of
from arena.server.ladder import Ladder
from arena.server.snapshot import Snapshot, figures
from arena.server.uploads import is_uploaded, megabytes
from arena.server.web.browser_games import BrowserGames, can_be_played
from arena.server.web.page_cache import PageCache
from arena.server.web.replays import Replays
from arena.store.runs import Store
from arena.views.report.page import STYLES, joined_assets, templates
from arena.views.report.paths import PathShortener

_PACKAGE = "arena.server.web"
_ASSETS = {
    "ladder.css": ("text/css", STYLES, ("ladder.css", "final.css")),
    "ladder.js": (
        "text/javascript",
        ("page.js", "find.js", "player.js"),
        ("live.js", "forms.js", "watch.js", "play.js", "final.js"),
    ),
}


class Site:
    def __init__(self, ladder: Ladder, context: Context, url: str, snapshot: Snapshot) -> None:
        self.ladder, self.context, self.url, self.snapshot = ladder, context, url, snapshot
        self.replays = Replays(context.game)
        self.browser_games = BrowserGames(ladder, context.game)
        self.assets = {
            name: (kind, f"{joined_assets(shared)}\n{joined_assets(own, _PACKAGE)}")
            for name, (kind, shared, own) in _ASSETS.items()
        }
        self._shorten_rest = PathShortener(ladder.project.folder, [str(ladder.project.home)])
        self._entry_folder = re.compile(
            re.escape(str(ladder.folder / "unpacked")) + r"[/\\]\d+[/\\]?"
        )
        self._templates = templates(self.shorten, address, _PACKAGE)
        self._templates.filters |= {"megabytes": megabytes, "moment": _moment}
        self._templates.tests["uploaded"] = is_uploaded
        self._templates.globals |= {
            "ladder": ladder,
            "game": context.game,
            "noun": "game" if context.game.group_size > 1 else "episode",
            "playable": can_be_played(context.game),
            "assets_hash": hashlib.sha256(repr(self.assets).encode()).hexdigest()[:12],
            "figures": figures,
            "query": lambda **values: urlencode({k: v for k, v in values.items() if v is not None}),
        }
        self.pages = PageCache()
        self._local = threading.local()
        self.read_settings()

    def shorten(self, text: str) -> str:
        """Without the server's own folders."""
        if "/" not in text and "\\" not in text:
            return text
        return self._shorten_rest(self._entry_folder.sub("", text))

    def show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.pages.outdate()

    def read_settings(self) -> None:
        with self.ladder.records() as records:
            deadline, finals = records.setting("deadline"), len(finals_of(records))
        self._settings: dict[str, Any] = {"deadline": deadline, "finals": finals}
        self.pages.outdate()

    @property
    def store(self) -> Store:
        """This thread's own, since opening one costs more than most pages do."""
        if not hasattr(self._local, "store"):
            self._local.store = self.ladder.store()
        return self._local.store

    def page(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        shared = self._settings | {"snapshot": self.snapshot, "problem": "", "source": None}
        return HTMLResponse(self._templates.get_template(template).render(shared | context), status)


def address(kind: str, *names: str) -> str:
    """Where the report's templates link to, on a ladder."""
    if kind == "pairing":
        return f"/games?{urlencode(dict(zip(('entrant', 'rival'), names, strict=True)))}"
    return f"/{'entrants' if kind == 'agent' else 'games'}/{quote(names[0], safe='')}"


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
