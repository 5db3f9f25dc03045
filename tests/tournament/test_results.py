"""Lopsided results, damaged files and hostile names."""

import contextlib
import csv
import io
import json
import math
import os
import sqlite3

import pytest
import safetensors.numpy
from markdown_it import MarkdownIt

import arena
from arena.results.formats import as_csv, as_markdown

PAIR = ["random", "random-static"]


def timid(turn):
    return 0


def bold(turn):
    return 9


@pytest.mark.parametrize(
    ("game", "agents", "games", "record"),
    [
        ("dice", [bold, timid], 100, (100, 0, 0)),
        ("pile", ["random", bold], 100, (100, 0, 0)),
        ("dice", [timid, timid], 100, (0, 100, 0)),
        ("dice", [bold, timid], 1, (1, 0, 0)),
    ],
)
def test_extreme_results_have_finite_ratings_and_real_intervals(game, agents, games, record):
    result = arena.league(game, agents, games=games)
    best = result.standings[0]
    assert (best.wins, best.draws, best.losses) == record
    for each in result.standings:
        assert -math.inf < each.rating_low < each.rating < each.rating_high < math.inf
    json.dumps(result.to_dict(), allow_nan=False)


def sql(statement):
    def run(path):
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    return run


def overwrite(start, stop):
    def run(path):
        data = bytearray(path.read_bytes())
        data[start:stop] = b"\xff" * len(data[start:stop])
        path.write_bytes(data)

    return run


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.fixture
def store(folder):
    arena.league("pile", PAIR, name="old")
    return folder / "home/results.sqlite"


@pytest.mark.parametrize(
    ("harm", "complaint"),
    [
        (overwrite(0, 100), "is damaged"),
        (cut_short, "is damaged"),
        (sql("UPDATE blocks SET results = zeroblob(length(results))"), "is damaged"),
        (sql("UPDATE blocks SET actions = x'00'"), "is damaged"),
        (sql("UPDATE placements SET rounds = rounds - 1 WHERE rounds > 1"), "is damaged"),
        (sql("UPDATE setups SET setup = '{}'"), "is damaged"),
        (sql("PRAGMA user_version = 99"), "has format 99"),
        (sql("PRAGMA application_id = 7"), "is not an arena store"),
    ],
)
def test_a_damaged_or_newer_store_is_refused_and_left_alone(harm, complaint, store):
    harm(store)
    before = store.read_bytes()
    for use in (
        lambda: list(arena.export("old")),
        lambda: arena.league("pile", PAIR, games=200, name="old"),
    ):
        with pytest.raises(arena.InputError, match=f"results.sqlite {complaint}"):
            use()
    assert store.read_bytes() == before


def test_no_new_run_is_written_beside_a_damaged_page(store, cli):
    ((page,),) = sql("SELECT rootpage FROM sqlite_master WHERE name = 'logs'")(store)
    ((size,),) = sql("PRAGMA page_size")(store)
    overwrite((page - 1) * size, page * size)(store)
    before = store.read_bytes()
    (line,) = cli("league", "pile", *PAIR, code=2).stderr.splitlines()
    assert f"{store} is damaged" in line
    assert store.read_bytes() == before


def test_the_store_uses_no_write_ahead_log(store):
    assert sql("PRAGMA journal_mode")(store) == [("delete",)]


def from_the_future(path):
    safetensors.numpy.save_file(safetensors.numpy.load_file(path), path, {"arena_format": "99"})


@pytest.mark.parametrize(
    ("game", "harm", "complaint"),
    [
        ("pile", overwrite(-4, None), "mine.safetensors is damaged"),
        ("pile", cut_short, "mine.safetensors is damaged"),
        ("pile", from_the_future, "mine.safetensors has format 99"),
        ("dice", None, "mine cannot play dice: it was trained on pile"),
        ("pile:most=4", None, "it was trained on pile with .* actions 3, not .* actions 4"),
    ],
)
def test_an_unusable_model_is_refused_and_left_alone(game, harm, complaint, model_of):
    path = model_of("pile")
    if harm:
        harm(path)
    before = path.read_bytes()
    with pytest.raises(arena.InputError, match=complaint):
        arena.match(game, "mine", "random")
    assert path.read_bytes() == before
    assert arena.listing("runs") == []


HOSTILE = [
    "[bold red]x[/bold red]",
    "\x1b[2J\x1b]0;title\x07",
    "=HYPERLINK(1)",
    "+1",
    "@sum",
    'a,"b"\r\n=c',
    "a|b<script>[x](y)`*",
    "http://www.example.com",
]


@pytest.fixture
def hostile():
    return arena.league("dice", dict.fromkeys(HOSTILE, "random"), games=2)


def test_names_stay_text_in_a_terminal(hostile, cli):
    shown = cli("show", env=os.environ | {"FORCE_COLOR": "1"}).stdout
    assert "[bold red]x[/bold red]" in shown
    assert r"\x1b[2J\x1b]0;title\x07" in shown
    assert all(character.isprintable() for character in shown.replace("\n", ""))
    assert {standing.agent for standing in arena.show().standings} == set(HOSTILE)


def test_names_stay_text_in_markdown(hostile):

    tokens = MarkdownIt("commonmark").enable("table").parse(as_markdown(hostile))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert {name for name in HOSTILE if name.isprintable()} <= {child.content for child in inline}
    assert "http://" not in as_markdown(hostile)


def test_names_stay_text_in_csv(hostile):
    names = [row["agent"] for row in csv.DictReader(io.StringIO(as_csv(hostile)))]
    assert len(names) == len(HOSTILE)
    assert {"'=HYPERLINK(1)", "'+1", "'@sum", r'a,"b"\r\n=c'} <= set(names)


def test_a_bots_name_and_words_stay_text_in_a_terminal(folder, cli):
    name = os.fsdecode(b"[red]\x1b[2J\xff")
    (folder / "bots").mkdir()
    (folder / "bots" / f"{name}.py").write_text(
        'print("\\x1b[2J[blink]log")\nraise ValueError("\\x1b[2J[/red]why")\ndef choose(turn): ...'
    )
    done = cli("league", "pile", "bots", "random", "--games", 2)
    label = arena.show().standings[-1].agent
    report = cli("show", "--agent", label).stdout
    assert r"\x1b[2J[/red]why" in done.stderr
    assert r"\x1b[2J[blink]log" in report
    assert "\x1b" not in done.stdout + done.stderr + report


@pytest.mark.parametrize("name", ["../out", "{folder}/out", "..", "a/b", "a\\b", "", "x\n", "C:x"])
def test_a_name_cannot_leave_the_data_folder(name, folder):
    name = name.format(folder=folder)
    with pytest.raises(arena.InputError, match="cannot name a run"):
        arena.league("pile", PAIR, name=name)
    with pytest.raises(arena.InputError, match="cannot name a model"):
        arena.train("pile", "habit", steps=1, save=name)
    assert list(folder.iterdir()) == []


def test_remove_cannot_reach_outside_the_data_folder(folder):
    (folder / "home/models").mkdir(parents=True)
    (folder / "precious.safetensors").touch()
    with pytest.raises(arena.InputError):
        arena.remove("../../precious")
    assert (folder / "precious.safetensors").exists()


def test_an_agents_page_points_to_its_first_loss_to_each_opponent():
    arena.league("connect4", ["random", "mcts:20", "random-static"], games=20)
    for label in "random", "mcts:20":
        for versus in arena.show(agent=label).opponents:
            lost = (
                line["number"]
                for line in arena.export()
                if {label, versus.opponent} == set(line["players"])
                and line["scores"][line["players"].index(label)] == -1
            )
            assert versus.first_loss == next(lost, None)
    assert "First game lost" in str(arena.show(agent="random"))
