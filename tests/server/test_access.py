"""What a stranger and a rival can get from each route, which is nothing private and no change."""

import contextlib
import json
import sqlite3

import pytest

from ladders import RANDOM, Ladder
from tournament.watching import wait_for

from arena.server.web.access import Role  # isort: skip
from arena.server.web.app import ROUTES  # isort: skip

SECRETIVE = """# SECRET source
import os
print("SECRET output <script>")
def choose(turn):
    if os.path.exists({!r}):
        raise ValueError("SECRET traceback <script>")
    return turn.rng.choice(turn.legal)
"""
MARKUP = "<img src=x onerror=alert(1)>"
PUBLIC = {
    *("/", "/api/standings", "/entrants/{label:path}", "/rules", "/starter", "/assets/{name}"),
    *("/games", "/games/{id}", "/api/games/{id}", "/final", "/play", "/join", "/leave"),
    *("/api/play", "/api/play/{key}"),
}
EVERY_FIELD = {
    "label": "ann",
    "action": "remove",
    "names": "intruder",
    "agent": "mcts",
    "name": "x.py",
    "deadline": "2001-01-01T00:00",
    "about": "changed",
    "size": 2,
    "games": 2,
    "house": "on",
    "number": 1,
    "bot": "ann",
    "token": "0" * 48,
}


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """Ann has secrets in her code, output and tracebacks. Bob, her rival, has one version."""
    folder = tmp_path_factory.mktemp("club")
    with Ladder(folder, "--no-sandbox", "--trusted") as ladder:
        ladder.ann, ladder.bob, ladder.marked = ladder.invite("ann\tSECRET-1", "bob", MARKUP)
        ladder.ann.enter(RANDOM)
        ladder.ann.enter(SECRETIVE.format(str(folder / "fail")), "SECRET.py")
        (folder / "fail").touch()
        ladder.bob.enter(RANDOM)
        ladder.marked.enter(RANDOM, f"{MARKUP}.py")
        ladder.rested("ann", "bob", "img-src-x-onerror-alert-1")
        assert ladder.organiser().form("/organiser/final", size=3, games=2).status_code == 303
        wait_for(lambda: ladder.says('"champion":"', "/final"))
        ladder.game = ladder.ann.game_links("/me/versions/2")[0].rpartition("/")[2]
        yield ladder


def state(ladder):
    (records,) = ladder.home.glob("ladders/*/ladder.sqlite")
    with contextlib.closing(sqlite3.connect(records, 60)) as database:
        tables = ("settings", "accounts", "uploads", "files")
        return [database.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


def attempts(ladder, route, visitor):
    """With every field that any route reads, and every way of naming Ann and her version."""
    parts = {"id": ladder.game, "number": 2, "name": "ladder.js", "key": "0"}
    path = route.path.replace("{label:path}", "ann").format(**parts)
    for query in ({}, {"of": "ann"}, {"entrant": "ann", "label": "ann"}, {"final": 1}):
        if route.method == "GET":
            yield visitor.get(path, params=query)
        else:
            files = {"file": ("x.py", "# Changed")} if route.takes_file else None
            fields = {"key": visitor.key, **EVERY_FIELD}
            yield visitor.post(path, params=query | {"name": "x.py"}, data=fields, files=files)


def test_only_the_routes_meant_to_be_public_are():
    assert {route.path for route in ROUTES if route.role is Role.ANYONE} == PUBLIC


def test_the_secrets_are_there_for_ann_and_the_organiser(club):
    for reader, query in ((club.ann, {}), (club.organiser(), {"of": "ann"})):
        page = reader.get("/me/versions/2", params=query).text
        assert "SECRET output &lt;script&gt;" in page
        assert "SECRET traceback &lt;script&gt;" in page
        assert "SECRET source" in reader.get("/me/versions/2/file", params=query).text
    assert "SECRET-1" in club.organiser().get("/organiser/marks.csv").text


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.path}")
def test_a_stranger_and_a_rival_get_no_secret_and_change_nothing(club, route):
    before = state(club)
    stranger, rival, swapped = (
        club.visitor(),
        club.visitor(club.bob.link),
        club.visitor(club.bob.link),
    )
    for name in list(swapped.cookies):
        swapped.cookies.set(name.replace("entrant", "organiser"), swapped.token)
    # A rival's own upload is a change that is allowed. Another test shows whose it becomes.
    for visitor in (
        [stranger]
        if route.takes_file and route.role is Role.ENTRANT
        else [stranger, rival, swapped]
    ):
        answers = list(attempts(club, route, visitor))
        for answer in answers:
            assert answer.status_code < 500
            for secret in ("SECRET", club.ann.token, club.organiser_link[-48:], str(club.folder)):
                assert secret not in answer.text + str(answer.headers)
            if route.role is Role.ORGANISER or (visitor is stranger and route.path not in PUBLIC):
                assert answer.status_code == 403
            if route.path == "/api/play" and answer.is_success:
                visitor.post(f"/api/play/{answer.json()['key']}", data={"leave": 1})
        if route.path in PUBLIC and route.method == "GET":
            assert answers[0].status_code == 200
    assert state(club) == before


@pytest.mark.parametrize("route", [r for r in ROUTES if r.method == "POST"], ids=lambda r: r.path)
def test_another_site_cannot_post_with_somebodys_cookies(club, route):
    before, link = (
        state(club),
        club.organiser_link if route.role is Role.ORGANISER else club.ann.link,
    )
    for headers in (
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        visitor = club.visitor(link)
        visitor.headers.update(headers)
        assert {each.status_code for each in attempts(club, route, visitor)} == {403}
    if route.path not in PUBLIC:  # With the cookie alone, which is all that a browser would add.
        visitor = club.visitor(link)
        visitor.key = visitor.headers["Authorization"] = ""
        assert {each.status_code for each in attempts(club, route, visitor)} == {403}
    assert state(club) == before


def test_names_stay_text(club):
    pages = [
        club.organiser().get("/organiser"),
        club.marked.get("/me"),
        club.marked.get("/me/versions/1"),
    ]
    for page in pages:
        assert ("&lt;img src=x" in page.text, "<img src=x" in page.text) == (True, False)
        assert page.headers["Cache-Control"] == "no-store"


def test_tokens_are_nowhere_on_the_server(club):
    files = [path.read_bytes() for path in club.folder.rglob("*") if path.is_file()]
    for token in (club.ann.token, club.organiser_link.partition("#")[2]):
        assert len(token) == 48
        assert not any(token.encode() in content for content in files)


def test_the_organisers_page_cannot_name_a_command_as_a_house_bot(club):
    before = state(club)
    for agent in ("exe:echo", "../bot.py", "mcts:simulations=5"):
        assert club.organiser().form("/organiser/house", agent=agent).status_code == 400
    assert state(club) == before


def test_browser_games_are_limited_and_follow_the_rules(club):
    visitor = club.visitor()
    begun = [visitor.post("/api/play", data={"bot": "bob"}) for _ in range(5)]
    assert [each.status_code for each in begun] == [200, 200, 200, 200, 429]
    path = f"/api/play/{begun[0].json()['key']}"
    for fields in ({"action": 9}, {"x": 10**9, "y": 0}, {}):
        assert visitor.post(path, data=fields).json()["legal"] == list(range(9))
    assert not visitor.post(path, data={"action": 4}).json()["waits"]
    assert len(visitor.post(path, data={"action": 4}).json()["legal"]) == 7
    for each in begun[:4]:
        visitor.post(f"/api/play/{each.json()['key']}", data={"leave": 1})
    assert visitor.post(path, data={"action": 0}).status_code == 404
    refusals = [visitor.post("/api/play", data={"bot": "nobody"}).status_code for _ in range(21)]
    assert refusals[-1] == 429


def test_an_upload_is_its_senders_whoever_it_names(club):
    (cy,) = club.invite("cy")
    cy.form("/me/upload?of=ann", {"file": ("a.py", "# First")}, label="ann", of="ann")
    wait_for(lambda: cy.get("/api/uploads/1").json()["status"] == "failed")
    cy.post("/api/uploads?of=ann&label=ann&name=a.py", content="# Second")
    assert cy.get("/me/versions/2/file").text == "# Second"
    assert club.ann.get("/me/versions/3").status_code == 404


def test_a_link_that_is_renewed_or_revoked_stops_working(club):
    (old,), organiser = club.invite("dee"), club.organiser()
    assert "already invited" in club.run("invite", "club", "DEE", code=2)
    new = club.visitor(
        json.loads(club.run("invite", "club", "dee", "--renew", "--json"))[0]["link"]
    )
    assert [each.get("/me").status_code for each in (old, new)] == [403, 200]
    organiser.form("/organiser/account", label="dee", action="revoke")
    assert [new.get(path).status_code for path in ("/me", "/api/me")] == [403, 403]
    (renewed,) = json.loads(club.run("invite", "club", "--organiser", "--json"))
    club.organiser_link = renewed["link"]
    assert [each.get("/organiser").status_code for each in (organiser, club.organiser())] == [
        403,
        200,
    ]
