"""The pages that anyone can read, and playing a bot in the browser."""

import itertools
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime
from types import SimpleNamespace
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import Response

from arena.results.standings import Record
from arena.server import uploads
from arena.server.history import CHARTED_GAMES
from arena.server.records import Point
from arena.server.snapshot import Snapshot, figures
from arena.server.web.access import Visit
from arena.server.web.site import Site
from arena.server.web.stored_games import latest_games
from arena.views.report.charts import Axis
from arena.views.report.standings import Row, rating_axis, score_axis

_LEADERS, _RIVALS, _LATEST = 6, 12, 8
_UNITS = (("Days", 86400), ("Hours", 3600), ("Minutes", 60), ("Seconds", 1))


@dataclass(frozen=True)
class Chart:
    """Each line's points, with their times counted in `unit` from the ladder's start."""

    lines: dict[str, list[Point]]
    x: Axis
    y: Axis
    unit: str


def history_chart(site: Site, snapshot: Snapshot, rows: list[Row]) -> Chart | None:
    began = datetime.fromisoformat(snapshot.run.created).timestamp()
    unit, size = next((u for u in _UNITS if snapshot.time - began >= 3 * u[1]), _UNITS[-1])
    lines = {}
    with site.ladder.records() as records:
        for row in rows:
            now = snapshot.time, row.entrant.serial, *figures(snapshot.result, row.standing)
            points = [each for each in records.history(row.label) if each.time < snapshot.time]
            points += [Point(row.label, *now)] * (row.standing.games >= CHARTED_GAMES)
            if points := _in_steps(points):
                lines[row.label] = [e._replace(time=(e.time - began) / size) for e in points]
    points = [point for line in lines.values() for point in line]
    if len(points) <= len(lines):
        return None
    ends = [end for line in lines.values() for end in (line[-1].low, line[-1].high)]
    y = Axis.around([*(each.figure for each in points), *(ends if len(rows) == 1 else ())], 0.1)
    return Chart(lines, Axis.around((each.time for each in points), 0.01), y, unit)


def _in_steps(points: list[Point]) -> list[Point]:
    """A version's figures hold until the next version's first, and do not slope towards them."""
    stepped = points[:1]
    for before, point in itertools.pairwise(points):
        stepped += [before._replace(time=point.time)] * (before.version != point.version) + [point]
    return stepped


def standings(visit: Visit) -> Response:
    site, snapshot = visit.site, visit.site.snapshot
    ranking = snapshot.ranking
    axes = {"rating_axis": rating_axis(ranking), "score_axis": score_axis(ranking)}
    return site.page(
        "standings.html",
        snapshot=snapshot,
        page=SimpleNamespace(**axes, own=None, bracket=None),
        chart=history_chart(site, snapshot, ranking[:_LEADERS]),
        games=latest_games(site.store, snapshot.run, most=_LATEST, each_block=1)[0],
    )


def standings_json(visit: Visit) -> Response:
    return Response(visit.site.snapshot.public_json, media_type="application/json")


def record(visit: Visit) -> Response:
    site, snapshot = visit.site, visit.site.snapshot
    row = row_of(snapshot, visit.text("label"))
    records = snapshot.records[row.index].tolist()
    met = [(r, Record(*records[r.index])) for r in snapshot.ranking if any(records[r.index])]
    nearest = sorted(met, key=lambda pair: abs(pair[0].rank - row.rank))
    shown = met if visit.text("all") else sorted(nearest[:_RIVALS], key=lambda pair: pair[0].rank)
    games, _ = latest_games(site.store, snapshot.run, [row.entrant.key], most=_LATEST, each_block=2)
    return site.page(
        "record.html",
        snapshot=snapshot,
        row=row,
        rivals=shown,
        met=len(met),
        chart=history_chart(site, snapshot, [row]),
        games=games,
    )


def row_of(snapshot: Snapshot, label: str) -> Row:
    if (row := next((row for row in snapshot.ranking if row.label == label), None)) is None:
        raise HTTPException(404, "no bot of that name is on the ladder now")
    return row


def rules(visit: Visit) -> Response:
    site = visit.site
    with site.ladder.records() as records:
        about = records.setting("about")
    return site.page("rules.html", about=about, url=site.url, uploads=uploads)


def starter(visit: Visit) -> Response:
    if visit.site.ladder.starter is None:
        raise HTTPException(404, "this ladder has no starter bot")
    return download(*visit.site.ladder.starter)


def download(name: str, content: bytes) -> Response:
    return Response(content, headers=attachment(name), media_type="application/octet-stream")


def attachment(name: str) -> dict[str, str]:
    """Headers for a file that the browser saves and never shows, whatever it holds."""
    return {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}"}


def asset(visit: Visit) -> Response:
    if (found := visit.site.assets.get(visit.text("name"))) is None:
        raise HTTPException(404)
    return Response(found[1], headers={"Cache-Control": "max-age=86400"}, media_type=found[0])


def play(visit: Visit) -> Response:
    visit.site.browser_games.require_playable()
    return visit.site.page("play.html", chosen=visit.text("bot"))


def begin_game(visit: Visit) -> Future[Response]:
    site, snapshot = visit.site, visit.site.snapshot
    entrant = snapshot.entrants[row_of(snapshot, visit.text("bot")).label]
    site.browser_games.end(visit.text("instead_of"))
    return site.browser_games.begin(entrant, visit.number("seat", 0), visit.client)


def move(visit: Visit) -> Response | Future[Response]:
    """With no action and no click, it is the bot's move that is wanted."""
    games, key = visit.site.browser_games, visit.text("key")
    if visit.text("leave"):
        games.end(key)
        return Response(status_code=204)
    action = visit.number("action") if visit.text("action") else None
    click = (visit.number("x"), visit.number("y")) if visit.text("x") else None
    return games.move(key, action, click)
