import subprocess
import sys

import pytest

import arena
from arena_plugins import STARTERS

SHIPPED = sorted((path.parent.name, path.stem) for path in STARTERS.glob("*/*.safetensors"))


def test_the_games_that_the_readme_names_have_a_trained_player():
    one_player = {"flappy", "2048", "zelda", "minecraft"}
    assert {game for _, game in SHIPPED} == {
        "connect4",
        "othello",
        "snakes",
        "pursuit",
        *one_player,
    }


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
