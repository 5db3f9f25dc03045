import subprocess
import sys

import pytest

import arena
from arena_plugins import STARTERS

SHIPPED = sorted((path.parent.name, path.stem) for path in STARTERS.glob("*/*.safetensors"))


def test_every_game_of_arenas_own_has_a_trained_player():
    bridges = {"gym", "atari", "pettingzoo", "openspiel", "kaggle", "referee", "ple"}
    games = {each["name"] for each in arena.listing("games") if each["plugin"] == "arena-games"}
    assert {game for _, game in SHIPPED} == games - bridges
    assert ("es-agent", "2048") in SHIPPED


def test_an_older_model_keeps_a_name_that_a_new_agent_has_taken(folder):
    path = arena.train("connect4", "q-table", steps=100, save="mine").path
    path.rename(path.with_stem("ppo"))
    arena.match("connect4", "ppo", "random", games=2)
    assert "train connect4 q-table" in arena.report().read_text("utf-8")
    field = arena.league("tictactoe", games=2).standings
    assert "ppo" not in [each.agent for each in field]


@pytest.mark.parametrize(("learner", "game"), SHIPPED)
def test_a_starter_is_small_and_beats_random_play(learner, game, capsys):
    megabytes = 2 if learner == "nnue" else 1
    assert (STARTERS / learner / f"{game}.safetensors").stat().st_size < megabytes * 2**20
    label = "flappy:max_pipes=50" if game == "flappy" else game
    best, _ = arena.league(label, [learner, "random"], games=20, jobs=1).standings
    assert (best.agent, best.clear_of_next) == (learner, True)
    assert f"{learner} plays the starter model" in capsys.readouterr().err


def test_the_connect4_league_never_loads_torch():
    league = "arena.league('connect4', games=2, jobs=1)"
    script = f"import arena, sys; print(len({league}.standings), 'torch' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["9", "False"]
