"""What a release stored must open whole in every later one, so these files are never remade."""

import contextlib
import itertools
import json
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import arena

FORMAT_1 = Path(__file__).parent / "data" / "format-1"
RUNS = ["board", "bird", "noughts"]


@pytest.fixture(autouse=True)
def home(folder):
    shutil.copytree(FORMAT_1, folder / "home")


@pytest.mark.parametrize("run", RUNS)
def test_a_stored_run_exports_and_replays_as_it_did(run):
    expected = [json.loads(line) for line in (FORMAT_1 / f"{run}.jsonl").read_text().splitlines()]
    exported = list(arena.export(run))
    assert len({line.pop("id") for line in exported}) == len(expected)
    assert [line.pop("culprits") for line in exported] == [
        [] if line["culprit"] is None else [line["culprit"]] for line in expected
    ]
    assert exported == expected
    result = arena.show(run)
    assert result.games == len(expected)
    for standing in result.standings:
        seats = [dict(zip(line["players"], line["scores"], strict=True)) for line in expected]
        scores = [seat[standing.agent] for seat in seats if standing.agent in seat]
        assert standing.mean_score == pytest.approx(sum(scores) / len(scores))
    assert arena.verify(run).passed


def test_a_stored_run_resumes_without_playing_again(capsys):
    arena.league("connect4", ["random", "random-static", "mcts:10"], name="board")
    assert "nothing to play" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("game", "agents"),
    [("flappy:max_pipes=3,pipe_gap=200", ["bird"]), ("tictactoe", ["noughts", "random"])],
)
def test_a_stored_model_plays_as_it_did_and_trains_on(game, agents):
    model, stored = agents[0], list(arena.export(agents[0]))
    arena.match(game, agents, games=len(stored))
    assert list(arena.export()) == stored
    assert arena.match(game, [f"{model}@all", *agents[1:]], games=2).games == 2
    before = arena.load_model(FORMAT_1 / "models" / f"{model}.safetensors").info.curve
    assert arena.train(game, model, resume=True, steps=1).info.curve[:-1] == before


def format_of(store):
    with contextlib.closing(sqlite3.connect(store)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def everything():
    return [(list(arena.export(run)), arena.show(run).to_dict()) for run in RUNS]


def test_reading_changes_nothing_and_the_first_write_migrates(folder):
    store = folder / "home" / "results.sqlite"
    before, names = everything(), [run["name"] for run in arena.listing("runs")]
    assert store.read_bytes() == (FORMAT_1 / "results.sqlite").read_bytes()
    arena.match("tictactoe", "random", games=2, name="new")
    assert (format_of(store), everything()) == (2, before)
    assert [run["name"] for run in arena.listing("runs")] == [*names, "new"]


def test_a_stored_run_takes_a_late_entrant_and_more_games():
    agents = ["random", "random-static", "mcts:10", "late=random"]
    stored = arena.show("board")
    flags = {"games": stored.games // 3 + 2, "seed": stored.seed}
    arena.league("connect4", agents, name="board", **flags)
    arena.league("connect4", agents, name="fresh", **flags)
    assert list(arena.export("board")) == list(arena.export("fresh"))


KILLED_MIGRATION = """
import itertools, os, sys
from pathlib import Path
from arena.store.runs import Store

store, statements = Store(Path("home")), itertools.count(int(sys.argv[1]), -1)
connection = store._database._connection
connection.execute("PRAGMA cache_size = 1")  # So that changed pages reach the file early.
connection.set_trace_callback(lambda _: next(statements) or os._exit(9))
store.remove("no such run")
"""


def test_a_migration_killed_at_any_point_loses_nothing(folder):
    store, before, touched = folder / "home" / "results.sqlite", everything(), 0
    for statements in itertools.count(9, 17):
        code = subprocess.run([sys.executable, "-c", KILLED_MIGRATION, str(statements)]).returncode
        if code == 0:
            break
        touched += store.read_bytes() != (FORMAT_1 / "results.sqlite").read_bytes()
        assert (code, everything(), format_of(store)) == (9, before, 1)
    assert touched > 2
    assert (format_of(store), everything()) == (2, before)
