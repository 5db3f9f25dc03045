"""The public page, and each entrant's own."""

import csv
import dataclasses
import json
import re

import pytest

import arena
from arena.bots import sandbox
from arena.engine.records import group_id
from arena.results.bracket import Match
from arena.store.runs import Store
from arena.views.report.anonymous import anonymous_copy, unseeded
from party_games import party

SEED = 987654321987654
NAMES = ["quentin", "xaviera", "yolanda"]


def key(folder, run="hw3"):
    with (folder / f"home/pseudonyms/{run}.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["agent"]: row["pseudonym"] for row in csv.DictReader(file)}


def data_in(html):
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', html)[1])


@pytest.fixture
def play_class(folder):
    (folder / "submissions").mkdir()
    for name in NAMES:
        (folder / f"submissions/{name}.py").write_text(
            f"def choose(turn):\n    print('log of {name}')\n"
            f"    assert turn.observation[0] != 7, 'oops of {name}'\n"
            "    return turn.rng.choice(turn.legal)"
        )
    return lambda looks="board", **flags: arena.league(
        f"toys.py:looks={looks}", ["submissions"], games=10, seed=SEED, name="hw3", jobs=1, **flags
    )


@pytest.mark.parametrize(("looks", "schedule"), [("board", "round-robin"), ("text", "knockout")])
def test_pages_name_nobody_but_their_reader(looks, schedule, play_class, folder, cli):
    result, lines = play_class(looks, schedule=schedule), list(arena.export())
    public = arena.report(public=True)
    assert public.name == "hw3-public.html"
    pages = {None: public.read_text("utf-8")}
    assert "each of 3 entrants" in cli("report", "--private", "pages").stderr
    pages |= {name: (folder / f"pages/hw3-{name}.html").read_text("utf-8") for name in NAMES}
    assert arena.report(agent="xaviera").read_text("utf-8").count("xaviera") > 2

    names = key(folder)
    with Store(folder / "home") as store:
        hashes = {each.label: each.content_hash for each in store.run().entrants}
    secrets = [SEED, folder, "toys.py", "arena league", "arena replay"]
    secrets += [each for line in lines for each in (line["id"][:12], line["seed"])]
    for reader, html in pages.items():
        assert [each for each in secrets if str(each) in html] == []
        assert {name for name in NAMES if name in html or hashes[name] in html} == {reader} - {None}
        assert ("log of" in html) == ("turn.observation" in html) == (reader is not None)
        data = data_in(html)
        assert sorted(data["agents"]) == sorted(names.values())
        for each in result.pairings:
            a, b = (data["agents"].index(names[label]) + 1 for label in (each.a, each.b))
            record = data["records"].get(f"{a}-{b}") or data["records"][f"{b}-{a}"][::-1]
            assert record == [each.wins, each.draws, each.losses]
        if looks == "board":
            held = sum(len(listing["slots"]) for listing in data["listings"])
            assert held == sum(reader in (None, *line["players"]) for line in lines)
        if reader:
            assert f"you are\n  <b>{names[reader]}</b>" in html
            assert f"AssertionError: oops of {reader}" in html
            assert all(names[reader] in each["players"] for each in data["replays"].values())


@pytest.mark.parametrize("secret", [False, True])
def test_a_secret_seed_is_on_no_page(secret, cli):
    if secret and (lack := sandbox._lack()):
        pytest.skip(f"needs {lack}")
    flags = {"sandbox": True} if secret else {"seed": SEED}
    seed = arena.league("toys.py", ["a=random", "b=random"], games=2, jobs=1, **flags).seed
    forms = {}, {"public": True}, {"agent": "a"}
    pages = [arena.report(replays=1, **form).read_text("utf-8") for form in forms]
    assert [str(seed) in html for html in pages] == [not secret, False, False]
    assert str(seed) in cli("show").stdout.replace("\n", "")


def test_pseudonyms_last_and_do_not_follow_from_the_names(folder):
    agents = dict.fromkeys([*NAMES, "=cmd()", "'zoë, jr"], "random")
    arena.league("toys.py", agents, games=2, name="hw3", jobs=1)
    arena.report(public=True, replays=0)
    first = key(folder)
    assert {"'=cmd()", "''zoë, jr"} < first.keys()
    arena.league("toys.py", agents | {"abe": "random"}, games=2, name="hw3", jobs=1)
    arena.report(public=True, replays=0)
    assert len({*key(folder).values()}) == 6
    assert first.items() < key(folder).items()

    (folder / "home/pseudonyms/hw3.csv").write_text("pseudonym,agent\nOwl,abe\nOwl,quentin\n")
    with pytest.raises(arena.InputError, match=r"hw3\.csv is damaged"):
        arena.report(public=True)
    (folder / "home/pseudonyms/hw3.csv").unlink()
    arena.report(public=True, replays=0)
    assert not first.items() < key(folder).items()


@pytest.mark.parametrize("game", ["toys.py", "toys.py:dice", party("bids", "players=4")])
def test_the_anonymous_copy_has_the_same_games_in_the_pseudonyms_order(game, folder):
    arena.league(game, {"a": "random", "b": "random", "c": lambda turn: 99}, games=4, jobs=1)
    names = {"a": "Wren", "b": "Otter", "c": "Elk"}
    expected = [
        line | {"players": [names[each] for each in line["players"]]} for line in arena.export()
    ]
    with Store(folder / "home") as store, anonymous_copy(store, store.run(), names) as (copy, run):
        lines = [line for _, block in copy.numbered_blocks(run) for line in block.lines(run)]
    assert run.labels == sorted(names.values())
    assert lines[0]["players"][0] == "Elk"

    def games(lines):
        return sorted(json.dumps(line | {"id": 0, "number": 0}, sort_keys=True) for line in lines)

    assert games(lines) == games(expected)
    assert all(line["id"].startswith(group_id(*line["players"])[0]) for line in lines)


def test_an_anonymous_bracket_is_the_same_whatever_the_seeds_were():
    first = [Match("h", "a", "h", 3, 1), Match("c", "d", "c"), Match("f", None, "f")]
    bracket = [[*first, Match("b", "e", "e")], [Match("h", "c", "c"), Match("f", "e", None)]]

    def swapped(each):
        sides = {"a": each.b, "b": each.a, "a_points": each.b_points, "b_points": each.a_points}
        return dataclasses.replace(each, **sides) if each.b else each

    mirrored = [[swapped(match) for match in reversed(stage)] for stage in bracket]
    assert unseeded(bracket) == unseeded(mirrored)
    assert [[each.a for each in stage] for stage in unseeded(bracket)] == [[*"acbf"], [*"ce"]]


def test_private_pages_get_distinct_files_and_the_title_names_nobody(folder):
    agents = dict.fromkeys(["Ann", "ann", "../x", "public"], "random")
    arena.league("toys.py:dice", agents, games=2, name="ann-again", jobs=1)
    assert len(list(arena.report(private="pages", replays=1).glob("ann-again-*.html"))) == 4
    assert not (folder / "pages/ann-again-public.html").exists()
    assert "ann-again" not in arena.report(public=True, replays=1).read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agent": "exprt"}, "did you mean 'expert'"),
        ({"agent": "expert", "public": True}, "give --public or --agent, not both"),
        ({"private": "pages", "out": "a.html"}, "give --private or --out"),
        ({"private": "toys.py"}, "cannot write toys.py"),
    ],
)
def test_bad_input_is_named(arguments, message, play_sticks):
    play_sticks(games=2)
    with pytest.raises(arena.InputError, match=message):
        arena.report(**arguments)
