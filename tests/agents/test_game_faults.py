"""A game that raises is to blame, even when a learner or a search is the one calling it."""

import pytest

import arena

RACE = """
from dataclasses import replace
from pathlib import Path

from gymnasium.spaces import Box

from broken_games import SOUND


def step(state, action):
    # The first step is sound, so a search meets the flaw before the real game does.
    if state["total"] and Path("flawed").exists():
        raise KeyError("flaw")
    SOUND.step(state, action)


def game(chance: bool = False):
    return replace(SOUND, observation=Box(0, 10, (1,), int), step=step, chance=chance)
"""
FAULT = r"^the game .* failed: KeyError: 'flaw' \(race.py, line \d+\)$"


@pytest.fixture
def flaw(folder):
    """Writes race.py, which is sound until this file exists."""
    (folder / "race.py").write_text(RACE)
    return folder / "flawed"


@pytest.mark.parametrize("opponent", ["self", "random"])
@pytest.mark.parametrize(
    "learner", ["td-agent", "nnue", "alphazero", "es-agent", "ga-agent", "q-table"]
)
def test_in_training(flaw, learner, opponent):
    flaw.touch()
    with pytest.raises(arena.GameFault, match=FAULT):
        arena.train("race.py", learner, steps=1000, opponent=opponent)


@pytest.mark.parametrize("agent", ["mcts", "alphabeta"])
def test_in_a_search(flaw, agent):
    flaw.touch()
    with pytest.raises(arena.GameFault, match=FAULT):
        arena.match("race.py", agent, agent, games=2, jobs=1)


@pytest.mark.parametrize(
    ("game", "nodes"), [("race.py", 0), ("race.py", 50), ("race.py:chance=true", 50)]
)
def test_in_a_model_that_looks_ahead(flaw, game, nodes):
    agent = f"{arena.train(game, 'td-agent', steps=1).model}:nodes={nodes}"
    flaw.touch()
    with pytest.raises(arena.GameFault, match=FAULT):
        arena.match(game, agent, agent, games=2, jobs=1)
