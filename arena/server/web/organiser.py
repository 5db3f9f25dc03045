"""The organiser's page, and all that can be done from it."""

import tempfile
from datetime import datetime, timedelta, timezone

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response, StreamingResponse

from arena.errors import InputError
from arena.server import accounts, uploads
from arena.server.accounts import Invitation
from arena.server.downloads import marks_csv, write_entries
from arena.server.finals import begin_final
from arena.server.web.access import Visit
from arena.server.web.public import attachment, download
from arena.server.web.site import Site
from arena.store.model_folder import ModelFolder

_MOST_ABOUT = 10_000  # Characters.


def home(
    visit: Visit, problem: str = "", status: int = 200, invitations: list[Invitation] | None = None
) -> Response:
    site, snapshot = visit.site, visit.site.snapshot
    with site.ladder.records() as records:
        everyone = records.accounts()
        latest = {each.label: each for each in records.uploads()}
        settings = {name: records.setting(name) for name in ("about", "faults")}
    return visit.page(
        "organiser.html",
        status,
        problem=problem,
        snapshot=snapshot,
        accounts=everyone,
        latest=latest,
        rows={row.label: row for row in snapshot.ranking},
        offered=_offered(site),
        invitations=invitations,
        typed=visit.form if problem else {},
        **settings,
    )


def _offered(site: Site) -> list[str]:
    """Only these: any other name may run a command or read a file on the server."""
    project = site.ladder.project
    models = ModelFolder(project.home).fitting(site.context.game)
    return [*site.context.roster.everyone(), *project.agents, *models]


def invite(visit: Visit) -> Response:
    with visit.site.ladder.records(writing=True) as records:
        invitations = accounts.invite(records, visit.text("names").splitlines())
    return home(visit, invitations=invitations)


def change_account(visit: Visit) -> Response:
    action, invitations = visit.text("action"), []
    changes: dict[str, dict[str, object]] = {
        "revoke": {"token_hash": None},
        "remove": {"token_hash": None, "removed": True},
        "restore": {"removed": False},
    }
    with visit.site.ladder.records(writing=True) as records:
        if (account := records.account(label=visit.text("label"))) is None:
            raise HTTPException(404, "there is no such entrant")
        if action == "renew" and not account.house:
            invitations.append(accounts.renew_link(records, account))
        elif action in changes:
            records.update(account, **changes[action])
        else:
            raise InputError("that cannot be done to this entrant")
    return home(visit, invitations=invitations) if invitations else _back("entrants")


def add_house_bot(visit: Visit) -> Response:
    site, name = visit.site, visit.text("agent")
    if name not in _offered(site):
        raise InputError("choose one of the agents that are listed")
    folder = site.ladder.project.folder
    entrants = site.context.roster.entrants([name], folder)
    with site.ladder.records(writing=True) as records:
        accounts.add_house_bots(records, entrants, folder)
    return _back("entrants")


def upload_house_bot(visit: Visit) -> Response:
    ladder = visit.site.ladder
    with ladder.records(writing=True) as records:
        uploads.accept(
            ladder, records, accounts.house_account(records, visit.text("name")), *visit.file
        )
    return _back("entrants")


def set_rules(visit: Visit) -> Response:
    about, deadline = visit.text("about").strip(), None
    if len(about) > _MOST_ABOUT:
        raise InputError(f"the text may have up to {_MOST_ABOUT:,} characters")
    if typed := visit.text("deadline").strip():
        try:
            zone = timezone(timedelta(minutes=int(visit.text("offset") or 0)))
            moment = datetime.fromisoformat(typed)
            deadline = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        except (ValueError, OverflowError):
            raise InputError("the deadline should be like 2030-03-01T23:59") from None
        if not 2000 <= moment.year < 3000:
            raise InputError(f"the deadline's year is {moment.year}; write it in full")
    with visit.site.ladder.records(writing=True) as records:
        records.set("about", about)
        records.set("deadline", deadline)
    return _back("rules")


def run_final(visit: Visit) -> Response:
    size, games, house = visit.number("size"), visit.number("games"), bool(visit.text("house"))
    begin_final(visit.site.ladder, visit.site.snapshot, size, games, house)
    return RedirectResponse("/final", 303)


def marks(visit: Visit) -> Response:
    ladder = visit.site.ladder
    # With a byte-order mark, or Excel would garble every accent.
    return download(
        f"{ladder.run.name} marks.csv", marks_csv(ladder, visit.site.snapshot).encode("utf-8-sig")
    )


def entries(visit: Visit) -> Response:
    ladder, file = visit.site.ladder, tempfile.TemporaryFile()  # noqa: SIM115 - closed once sent
    write_entries(ladder, file)
    file.seek(0)
    chunks, headers = iter(lambda: file.read(2**20), b""), attachment(f"{ladder.run.name}.zip")
    return StreamingResponse(chunks, 200, headers, "application/zip", BackgroundTask(file.close))


def _back(section: str) -> Response:
    return RedirectResponse(f"/organiser#{section}", 303)
