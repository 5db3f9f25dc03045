"""Signing in, and an entrant's own pages: uploads, versions, logs and tracebacks."""

import json
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, RedirectResponse, Response

from arena.server import uploads
from arena.server.records import Upload
from arena.server.web.access import Role, Visit, cookie_name, holder
from arena.server.web.public import download
from arena.server.web.stored_games import forfeits_of

_COOKIE_SECONDS = 180 * 86400
_FAILURES_SHOWN = 10


def join_page(visit: Visit) -> Response:
    return visit.site.page("join.html")


def join(visit: Visit) -> Response:
    site, token = visit.site, visit.text("token").rpartition("#")[2].strip()
    if (found := holder(site, token)) is None:
        problem = "That link does not work. It may have been renewed, or cut short in copying."
        return site.page("join.html", 403, problem=problem)
    role = Role.ORGANISER if found is Role.ORGANISER else Role.ENTRANT
    response = RedirectResponse("/organiser" if role is Role.ORGANISER else "/me", 303)
    secure = visit.request.headers.get("Origin", site.url).startswith("https:")
    # The token itself, so that revoking a link signs out every browser that used it.
    response.set_cookie(
        cookie_name(site, role), token, _COOKIE_SECONDS, secure=secure, httponly=True
    )
    return response


def leave(visit: Visit) -> Response:
    response = RedirectResponse("/", 303)
    for role in (Role.ENTRANT, Role.ORGANISER):
        response.delete_cookie(cookie_name(visit.site, role))
    return response


def home(visit: Visit, problem: str = "", status: int = 200) -> Response:
    ladder, account, snapshot = visit.site.ladder, visit.account, visit.site.snapshot
    with ladder.records() as records:
        versions = [_read(each) for each in reversed(records.uploads(label=account.label))]
        closed = uploads.why_closed(ladder, records, account)
        last_rated = {point.version: point for point in records.history(account.label)}
    return visit.page(
        "me.html",
        status,
        problem=problem,
        snapshot=snapshot,
        account=account,
        of=_of(visit),
        row=next((row for row in snapshot.ranking if row.label == account.label), None),
        versions=versions,
        last_rated=last_rated,
        closed=closed,
    )


def version(visit: Visit) -> Response:
    run, upload = visit.site.ladder.run, _upload(visit)
    with visit.site.ladder.store() as store:
        mine = (each for each in store.versions(run) if each.label == upload.label)
        keys = [each.key for each in mine if each.serial == upload.number]
        log, failures = "".join(store.log(run, key) for key in keys), forfeits_of(store, run, keys)
    return visit.page(
        "version.html",
        upload=_read(upload),
        account=visit.account,
        of=_of(visit),
        failures=sorted(failures.items(), key=lambda pair: -len(pair[1]))[:_FAILURES_SHOWN],
        log=log,
    )


def file(visit: Visit) -> Response:
    upload = _upload(visit)
    with visit.site.ladder.records() as records:
        return download(upload.file_name, records.content(upload))


def upload(visit: Visit) -> Response:
    _accept(visit)
    return RedirectResponse("/me", 303)


def choose(visit: Visit) -> Response:
    with visit.site.ladder.records(writing=True) as records:
        uploads.choose_version(visit.site.ladder, records, visit.account, visit.number("number"))
    return RedirectResponse("/me", 303)


def about_json(visit: Visit) -> Response:
    ladder, account = visit.site.ladder, visit.account
    with ladder.records() as records:
        closed = uploads.why_closed(ladder, records, account)
    most = {
        "max_upload": ladder.max_upload,
        "max_unpacked": uploads.UNPACKED_TIMES * ladder.max_upload,
    }
    return JSONResponse(
        {"label": account.label, "playing": account.playing, "closed": closed} | most
    )


def upload_json(visit: Visit) -> Response:
    return _as_json(visit, _accept(visit).number)


def check_json(visit: Visit) -> Response:
    return _as_json(visit, _upload(visit).number)


def _accept(visit: Visit) -> Upload:
    with visit.site.ladder.records(writing=True) as records:
        return uploads.accept(visit.site.ladder, records, visit.account, *visit.file)


def _as_json(visit: Visit, number: int) -> Response:
    with visit.site.ladder.records() as records:
        (account,) = records.accounts(label=visit.account.label)
        (upload,) = records.uploads(label=account.label, number=number)
    if check := _read(upload)["check"]:
        for key in ("game", "log"):
            check[key] = visit.site.shorten(check[key])
        for step in check["steps"]:
            step["detail"] = visit.site.shorten(step["detail"])
    about = {"version": number, "status": upload.status, "playing": account.playing}
    return Response(json.dumps(about | {"check": check}), media_type="application/json")


def _upload(visit: Visit) -> Upload:
    with visit.site.ladder.records() as records:
        if (found := records.upload(visit.account.label, visit.number("number"))) is None:
            raise HTTPException(404, "there is no such version")
    return found


def _read(upload: Upload) -> dict[str, Any]:
    parts = {"check": upload.report, "comparison": upload.comparison}
    return vars(upload) | {name: json.loads(text or "null") for name, text in parts.items()}


def _of(visit: Visit) -> str | None:
    """Whose pages the organiser is reading, if it is the organiser."""
    return visit.request.query_params.get("of") if visit.request.method != "POST" else None
