import subprocess
import sys

import pytest

import arena
from arena_plugins import STARTERS


@pytest.mark.parametrize("learner", ["td-agent", "alphazero"])
def test_a_connect4_starter_beats_a_small_search(learner):
    (pairing,) = arena.match("connect4", learner, "mcts:25", games=40, jobs=1).pairings
    assert pairing.wins > 2 * pairing.losses
    assert (STARTERS / learner / "connect4.safetensors").stat().st_size <= 10**6


def test_the_2048_starter_usually_wins():
    (standing,) = arena.match("2048", "td-agent", games=30, jobs=1).standings
    assert standing.stats["won"] > 0.6
    assert (STARTERS / "td-agent/2048.safetensors").stat().st_size <= 10**6


def test_playing_them_does_not_load_torch():
    script = (
        "import arena, sys; arena.match('connect4', 'alphazero', 'td-agent', games=2, jobs=1); "
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)
