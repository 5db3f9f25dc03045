"""What a release stored must open whole in every later one, so these files are never remade."""

import json
import shutil
from pathlib import Path

import pytest

import arena

FORMAT_1 = Path(__file__).parent / "data" / "format-1"


@pytest.fixture(autouse=True)
def home(folder):
    shutil.copytree(FORMAT_1, folder / "home")


@pytest.mark.parametrize("run", ["board", "bird", "noughts"])
def test_a_stored_run_exports_and_replays_as_it_did(run):
    expected = [json.loads(line) for line in (FORMAT_1 / f"{run}.jsonl").read_text().splitlines()]
    exported = list(arena.export(run))
    assert len({line.pop("id") for line in exported}) == len(expected)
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
