"""What a release stored must open whole in every later one, so these files are never remade."""

import json
import shutil
from pathlib import Path

import pytest

import arena

FORMAT_2 = Path(__file__).parent / "data" / "format-2"
RANDOM = ["random", "random-static"]
LEAGUES = {
    "duel": ("connect4", [*RANDOM, "clumsy.py"], {"games": 4}),
    "party": ("snakes:players=4", [*RANDOM, "clumsy.py"], {"games": 4}),
    "solo": ("2048", RANDOM, {"games": 2}),
    "swiss": ("tictactoe", [*RANDOM, "b=random", "c=random"], {"games": 2, "schedule": "swiss"}),
}
"""The arguments that made each run."""


@pytest.fixture(autouse=True)
def home(folder):
    shutil.copytree(FORMAT_2, folder / "home")
    shutil.copy(FORMAT_2 / "clumsy.py", folder)


def exported(run):
    return [json.loads(line) for line in (FORMAT_2 / f"{run}.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("run", LEAGUES)
def test_a_stored_run_exports_and_replays_as_it_did(run, folder):
    lines = exported(run)
    assert list(arena.export(run)) == lines
    result = arena.show(run)
    assert result.games == result.planned_games == len(lines)
    for standing in result.standings:
        seats = [
            seat for line in lines for seat in zip(line["players"], line["scores"], strict=True)
        ]
        scores = [score for label, score in seats if label == standing.agent]
        assert standing.mean_score == pytest.approx(sum(scores) / len(scores))
        assert bool(standing.forfeits) == (standing.agent == "clumsy")
    assert arena.verify(run).passed
    store = (folder / "home" / "results.sqlite").read_bytes()
    assert store == (FORMAT_2 / "results.sqlite").read_bytes()


@pytest.mark.parametrize("run", LEAGUES)
def test_a_stored_run_continues_as_a_new_one_would_play(run, capsys):
    game, agents, flags = LEAGUES[run]
    arena.league(game, agents, name=run, **flags)
    assert "nothing to play" in capsys.readouterr().err
    assert list(arena.export(run)) == exported(run)
    longer = flags | ({"stages": 4} if run == "swiss" else {"games": 8})
    for name in (run, "new"):
        arena.league(game, agents, name=name, **longer)
    assert "Resuming" in capsys.readouterr().err
    assert list(arena.export(run)) == list(arena.export("new"))
