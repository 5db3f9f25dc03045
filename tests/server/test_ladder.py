import csv
import io
import json
import socket
import sqlite3
import time
import zipfile
from collections import Counter
from types import SimpleNamespace

import pytest

import arena
from arena.server.downloads import _is_clear
from ladders import BROKEN, CAREFUL, RANDOM, Ladder, needs_sandbox
from tournament.watching import wait_for

TRUSTED = ("--no-sandbox", "--trusted")


def exported(label):
    return [line["id"] for line in arena.export("club") if label in line["players"]]


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def test_versions_take_over_fail_and_come_back(folder):
    for name, source in {"first": RANDOM, "broken": BROKEN, "better": CAREFUL}.items():
        (folder / f"{name}.py").write_text(source)
    with Ladder(folder, "random", *TRUSTED, jobs=2) as ladder:
        ann = ladder.visitor(ladder.run("invite", "club", "ann").split()[1])

        def submit(file, code=0, token=ann.token):
            return ladder.run("submit", ladder.url, file, "--token", token, code=code)

        assert "Version 1 has entered" in submit("first.py")
        first = ladder.rested("ann", "random")
        first_games, link = exported("ann"), ann.game_links("/entrants/ann")[0]
        assert first["games"] == len(first_games) >= 40

        said = submit("broken.py", 1)
        assert "ZeroDivisionError" in said
        assert "Version 1 plays on" in said
        assert "is no entrant's" in submit("better.py", 2, token="0" * 48)
        assert "cannot read" in submit("missing.py", 2)
        assert ladder.standings() == first

        submit("better.py")
        wait_for(lambda: "It beats version 1" in ann.get("/me").text)
        better = ladder.rested("ann", "random")
        assert better == arena.show("club").to_dict()
        assert better["standings"][0]["agent"] == "ann"
        assert not set(first_games) & set(exported("ann"))
        assert "<small>v1</small>" in ann.get(link).text
        assert ann.get(f"/api{link}").json()["frames"]

        assert ann.form("/me/choose", number=2).status_code == 400
        assert ann.form("/me/choose", number=1).status_code == 303
        wait_for(lambda: ladder.standings() == first)
        assert exported("ann") == first_games
        assert arena.verify("club").passed
        assert "ann" in arena.report("club").read_text("utf-8")


def test_the_run_is_the_ladders_alone_and_takes_its_uploads_with_it(folder):
    with Ladder(folder, "a=random", "b=random") as ladder:
        before = ladder.rested("a", "b")
        assert "is being served" in ladder.run("serve", *ladder.arguments, "--port", 0, code=2)
        assert "is being served" in ladder.run("remove", "club", code=2)
        assert "cannot listen" in ladder.run(
            "serve", "snakes", "--name", "x", "--port", ladder.port, code=2
        )
        with pytest.raises(arena.InputError, match="the command was serve"):
            arena.league("tictactoe", ["a=random", "b=random"], name="club")
        ladder.kill()
        assert "the game was" in ladder.run(
            "serve", "othello", "--name", "club", "--port", 0, code=2
        )
        ladder.start()
        assert "join#" not in ladder.said
        assert ladder.rested("a", "b") == before
        assert ladder.organiser().get("/organiser").status_code == 200
    assert [run["name"] for run in arena.listing("runs")] == ["club"]
    arena.remove("club")
    assert not list((ladder.home / "ladders").iterdir())


def test_it_listens_on_loopback_and_takes_no_upload_without_a_sandbox(folder):
    with Ladder(folder, "--no-sandbox") as ladder:
        listening = [c for c in ladder.process.net_connections() if c.status == "LISTEN"]
        assert [each.laddr.ip for each in listening] == ["127.0.0.1"]
        (ann,) = ladder.invite("ann")
        refusal = ann.send_file(RANDOM)
        assert (refusal.status_code, "--trusted" in refusal.text) == (400, True)
        assert ladder.says("Waiting for entrants")
        assert arena.show("club").standings == ladder.standings()["standings"] == []
        assert "0 games" in ladder.run("show")


@needs_sandbox
def test_archives_folders_and_notebooks_enter_and_cannot_read_each_other(folder):
    (folder / "mine/data").mkdir(parents=True)
    (folder / "mine/data/first.txt").write_text("0")
    (folder / "mine/rule.py").write_text("FIRST = int(open('data/first.txt').read())")
    (folder / "mine/player.py").write_text("import rule\ndef choose(t): return t.legal[rule.FIRST]")
    cell = {"cell_type": "code", "source": RANDOM, "metadata": {}, "outputs": []}
    notebook = json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]})
    with Ladder(folder) as ladder:
        ann, bob, cy, dee = ladder.invite("ann", "bob", "cy", "dee")
        ladder.run("submit", ann.link, "mine")
        assert "Version 1 has entered" in ladder.run("submit", ann.link, "mine")  # No new version.
        assert bob.enter(zipped(**{"hw/Bot.py": RANDOM}), "hw.zip")["status"] == "passed"
        assert cy.enter(notebook, "hw.ipynb")["status"] == "passed"
        for target in ("../1/rule.py", "../../ladder.sqlite"):
            checked = dee.enter(f"open({target!r}, 'rb').read()\n{RANDOM}")
            assert "PermissionError" in checked["check"]["steps"][0]["detail"]
        for content, name, why in [
            (zipped(**{"../bot.py": RANDOM}), "hw.zip", "leaves its folder"),
            ("Here it is!", "notes.pdf", "there is no code"),
        ]:
            checked = dee.enter(content, name)
            assert checked["status"] == "failed"
            assert why in checked["check"]["steps"][0]["detail"]
        standings = ladder.rested("ann", "bob", "cy")
        assert not any(each["forfeits"] for each in standings["standings"])
        assert standings == arena.show("club").to_dict() | {"seed": None}

        with zipfile.ZipFile(
            io.BytesIO(ladder.organiser().get("/organiser/entries.zip").content)
        ) as file:
            file.extractall("class")
    league = arena.league("tictactoe", "class", games=2)
    assert {each.agent: bool(each.forfeits) for each in league.standings} == {
        **dict.fromkeys(("ann", "bob", "cy"), False),
        "dee": True,
    }


def test_uploads_have_limits_and_a_deadline(folder):
    with Ladder(folder, *TRUSTED, "--max-upload", "0.01MB") as ladder:
        (ann,), organiser = ladder.invite("ann"), ladder.organiser()
        assert "at most 0.01 MB" in ann.send_file("#" * 20_000).text
        assert "is empty" in ann.send_file("").text
        with socket.create_connection(("127.0.0.1", ladder.port)) as connection:
            head = f"Host: a\r\nAuthorization: Bearer {ann.token}\r\nContent-Length: {10**12}"
            connection.sendall(f"POST /api/uploads?name=a.py HTTP/1.1\r\n{head}\r\n\r\n".encode())
            assert connection.recv(100).startswith(b"HTTP/1.1 400")  # Before any of it is sent.
        assert ann.send_file(RANDOM).json()["version"] == ann.send_file(RANDOM).json()["version"]
        assert ann.send_file(CAREFUL).status_code == 429
        assert ann.enter(RANDOM)["playing"] == 1

        organiser.form("/organiser/rules", deadline="2001-01-01T00:00", offset=-300)
        assert ladder.says("2001-01-01T05:00:00+00:00", "/rules")
        assert "deadline has passed" in ann.send_file(CAREFUL).text
        assert "deadline has passed" in ann.form("/me/choose", number=1).text
        assert organiser.form("/organiser/rules", deadline="soon").status_code == 400
        organiser.form("/organiser/rules", deadline="")

        (records,) = ladder.home.glob("ladders/*/ladder.sqlite")
        with sqlite3.connect(records) as database:
            earlier = "NULL, 'ann', ?, ?, '', 0, '', 'failed', '', NULL, NULL"
            rows = [(number, time.time()) for number in range(2, 31)]
            database.executemany(f"INSERT INTO uploads VALUES ({earlier})", rows)
        database.close()
        assert "30 uploads in an hour" in ann.send_file(CAREFUL).text


def test_small_archives_of_large_files_cannot_fill_the_disk(folder):
    with Ladder(folder, *TRUSTED, "--max-upload", "0.01MB") as ladder:
        (ann,) = ladder.invite("ann")
        uploads = [zipped(**{f"{number}.txt": "0" * 50_000}) for number in range(7)]
        assert all(ann.enter(each, "a.zip")["status"] == "failed" for each in uploads[:6])
        assert "0.25 MB in all" in ann.send_file(uploads[6], "a.zip").text


def test_marks_rank_entrants_alone_and_have_a_row_for_everyone(folder):
    with Ladder(folder, "house=alphabeta:nodes=30", *TRUSTED, games=100) as ladder:
        organiser = ladder.organiser()
        ann, bob, cy, _, gone = ladder.invite("Añn\t0012", "=bob()", "cy", "dee", "gone")
        for entrant, source in ((bob, RANDOM), (ann, CAREFUL), (cy, BROKEN), (gone, RANDOM)):
            entrant.enter(source)
        bob.enter(BROKEN)
        ladder.rested("house", "Añn", "bob", "gone")
        organiser.form("/organiser/account", label="gone", action="remove")
        assert ladder.rested("house", "Añn", "bob")["standings"][2]["agent"] == "bob"
        assert gone.get("/me").status_code == 403
        text = organiser.get("/organiser/marks.csv").content.decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(text))
    assert [[row[key] for key in ("rank", "name", "id", "version", "note")] for row in rows] == [
        ["1", "Añn", "0012", "1", ""],
        ["2", "'=bob()", "", "1", "version 2 failed its check"],
        ["", "cy", "", "", "no upload passed"],
        ["", "dee", "", "", "no upload"],
    ]


def marks_of(organiser):
    text = organiser.get("/organiser/marks.csv").content.decode("utf-8-sig")
    return {row["agent"]: row for row in csv.DictReader(io.StringIO(text))}


@pytest.mark.parametrize(("peers", "clear"), [((1, 2), True), ((1, 3), False), (None, None)])
def test_marks_separate_two_entrants_across_a_house_bot(peers, clear):
    upper = SimpleNamespace(rank=1, peers=peers, standing=SimpleNamespace(clear_of_next=False))
    assert _is_clear(upper, SimpleNamespace(rank=3)) is clear
    assert _is_clear(upper, SimpleNamespace(rank=2)) is False
    assert _is_clear(upper, None) is None


def test_an_upload_that_the_server_could_not_check_is_noted_in_the_marks(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    with Ladder(folder, "random", *TRUSTED) as ladder:
        (ann,) = ladder.invite("ann")
        assert ann.enter("fn main() {}", "bot.rs")["status"] == "failed"
        assert marks_of(ladder.organiser())["ann"]["note"] == "version 1 could not be checked"


def test_entries_wait_for_an_upload_that_came_before_the_deadline(folder):
    gate = folder / "gate"
    slow = f"import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.05)\n{RANDOM}"
    with Ladder(folder, "random", *TRUSTED) as ladder:
        organiser, (ann,) = ladder.organiser(), ladder.invite("ann")
        ann.send_file(slow)
        organiser.form("/organiser/rules", deadline="2020-01-01T00:00")
        assert "by ann is still being checked" in organiser.get("/organiser/entries.zip").text
        gate.touch()
        wait_for(lambda: organiser.get("/organiser/entries.zip").status_code == 200)
        entries = zipfile.ZipFile(io.BytesIO(organiser.get("/organiser/entries.zip").content))
    assert entries.read("ann/bot.py").decode() == slow


def test_a_bot_that_holds_a_worker_starves_nobody(folder):
    stall, stalled = folder / "stall", folder / "stalled"
    slow = f"""import os, time
def choose(turn):
    while os.path.exists({str(stall)!r}):
        open({str(stalled)!r}, "w").close()
        time.sleep(0.1)
    return turn.legal[0]
"""
    with Ladder(folder, "a=random", *TRUSTED, "--move-time", "1h", games=10**6, jobs=2) as ladder:
        sloth, ann = ladder.invite("sloth", "ann")
        sloth.enter(slow)
        stall.touch()
        wait_for(stalled.exists)
        assert ann.enter(RANDOM)["status"] == "passed"
        wait_for(lambda: ladder.games_of().get("ann", 0) > 200)


def test_an_edited_house_bot_plays_again_and_a_missing_one_is_reported(folder):
    (folder / "house.py").write_text("def choose(turn): return -1")
    (folder / "other.py").write_text(RANDOM)
    with Ladder(folder, "house.py", "other.py", "random", "--no-sandbox", games=10**6) as ladder:

        def house():
            return next(
                each for each in ladder.standings()["standings"] if each["agent"] == "house"
            )

        wait_for(lambda: house()["forfeits"])
        ladder.organiser().form("/organiser/account", label="other", action="remove")
        (folder / "house.py").write_text(RANDOM)
        (organiser := ladder.organiser()).form("/organiser/house", agent="random-static")
        wait_for(lambda: house()["games"] and not house()["forfeits"])
        ladder.kill()
        (folder / "house.py").unlink()
        del ladder.arguments[1:3]
        ladder.start()
        assert "The house bot house is left out" in organiser.get("/organiser").text
        assert ladder.games_of().keys() == {"random", "random-static"}


@pytest.mark.parametrize(("game", "seats"), [("flappy", 1), ("snakes:players=3", 3)])
def test_one_seat_or_many(folder, game, seats):
    with Ladder(folder, "a=random", "b=random", *TRUSTED, game=game, games=12) as ladder:
        (ann,) = ladder.invite("ann")
        ann.enter(RANDOM)
        ann.enter("def choose(turn): return turn.legal[0]")
        wait_for(lambda: "version 1." in ann.get("/me").text.replace("compared with version", ""))
        standings = ladder.rested("a", "b", "ann")
        assert standings == arena.show("club").to_dict()
        assert (standings["rank"], min(ladder.games_of().values())) == (
            "score" if seats == 1 else "wins",
            12,
        )
        assert ann.get("/api" + ann.game_links("/entrants/ann")[0]).json()["frames"]
        assert (standings["standings"][0]["rating"] is None) == (seats == 1)
        assert ann.get("/play").status_code == 404
        assert bool(marks_of(ladder.organiser())["ann"]["rating"]) == (seats > 1)
    assert set(Counter(line["seed"] for line in arena.export("club")).values()) == {seats}


def test_games_are_played_on_a_cluster(folder, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("ARENA_COMPILE", "0")
    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, worker_dashboard_address="127.0.0.1:0", **places
    ) as cluster:
        address = cluster.scheduler_address
        with Ladder(folder, "random", *TRUSTED, "--cluster", address) as ladder:
            (ann,) = ladder.invite("ann")
            ann.enter(f"print(__file__)\n{RANDOM}")
            assert not ladder.rested("ann", "random")["standings"][0]["forfeits"]
            assert "dask-" in ann.get("/me/versions/1").text


def test_a_game_ranked_by_score_is_refused_before_anything_is_stored(folder):
    with pytest.raises(arena.InputError, match="--rank wins"):
        arena.serve("tictactoe", name="club", port=0, rank="score")
    assert arena.listing("runs") == []
