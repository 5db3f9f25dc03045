"""What a bot is shown, on every kind of game, in a process of its own or isolated."""

import os
from pathlib import Path

import pytest

import arena

EXAMPLES = Path(__file__).parents[2] / "examples"

STEERING = """
    import numpy as np
    from gymnasium.spaces import Box
    import arena, utils

    def start(state):
        state["where"] = utils.Spot()
    def step(state, action):
        state["where"].x += float(action[0])
        state["score"][0] = state["where"].x
    def observe(state, out):
        out[:] = state["steps"]
    def game(hidden: bool = False):
        return arena.Rules(
            players=1, actions=Box(-1, 1, (2,)), observation=Box(0, 255, (300, 300, 3), np.uint8),
            start=start, step=step, observe=observe, max_steps=3, copyable=not hidden,
        )
"""


@pytest.fixture
def steering(write):
    write("rules/utils.py", "class Spot:\n    x = 0.0")
    return write("rules/steering.py", STEERING)


def test_pixels_continuous_actions_and_a_state_of_any_objects(write, finishes, steering):
    write("utils.py", "PUSH = 0.5")
    source = """
        def choose(turn):
            import utils
            moves = turn.memory.setdefault("moves", [])
            assert turn.observation.shape == (300, 300, 3) and turn.legal == []
            assert (turn.observation == len(moves)).all()
            assert turn.state.play([9, 0]).score == [turn.state.score[0] + 1]
            moves.append(1)
            return [utils.PUSH, 0]
    """
    games = finishes(write("ann.py", source), None, steering, move_time=10)
    assert [game["scores"] for game in games] == [[1.5], [1.5]]


def test_a_game_with_hidden_information_has_no_state(write, finishes, steering):
    bot = write("ann.py", "def choose(turn): return [turn.state is None, 0.0]")
    assert finishes(bot, None, f"{steering}:hidden=true")[0]["scores"] == [3]


def test_a_bot_that_never_looks_ahead_loads_no_engine(write, finishes):
    source = """
        import sys, arena
        def choose(turn: arena.Turn):
            assert not {"numba", "gymnasium", "pydantic"} & set(sys.modules)
            return turn.legal[0]
    """
    finishes(write("ann.py", source))


def test_the_state_loads_off_the_clock_and_does_not_tell_the_future(write, finishes):
    source = """
        def choose(t):  # Under this name, nothing gives away in advance that it looks ahead.
            if "forecast" in t.memory:
                print((t.memory["forecast"] == t.observation).all())
            assert (t.state.observation == t.observation).all() and t.state.legal() == t.legal
            t.memory["forecast"] = t.state.play(t.legal[0]).observation
            return t.legal[0]
    """
    finishes(write("ann.py", source), None, "2048", games=1, move_time=0.2, load_time="2m")
    came_true = arena.show(agent="ann").log.split()
    assert came_true.count("False") > came_true.count("True") > 0


def test_the_examples_play():
    result = arena.league("connect4", EXAMPLES / "bots", games=2, jobs=1, move_time=10)
    assert [each.forfeits for each in result.standings] == [0] * 4
    assert result.standings[-1].agent == "coin"


def test_a_file_may_define_an_agent_class(write, finishes):
    source = """
        import arena
        class Last(arena.Agent):
            def act(self, batch):
                assert len(batch.where(batch.players < 0)) == 0
                return [mask.nonzero()[0][-1] for mask in batch.legal]
    """
    function = write("last.py", "def pick(turn): return turn.legal[-1]")
    assert finishes(write("ann.py", source)) == finishes(f"ann={function}:pick")


def test_isolation_changes_no_game(play):
    def moody(turn):
        import random

        turn.memory["moves"] = turn.memory.get("moves", 0) + 1
        if random.random() < 0.05:
            raise ValueError("not today")
        return turn.legal[(turn.memory["moves"] + turn.rng.integers(9)) % len(turn.legal)]

    flags = {"games": 12, "move_time": 10, "load_time": "2m"}
    games = play(moody, "mcts:simulations=20", **flags)
    assert {game["ending"] for game in games} == {"finished", "error"}
    assert play(moody, "mcts:simulations=20", isolate=True, **flags) == games


def test_isolation_turns_a_crash_into_a_forfeit(forfeits):
    referee = os.getpid()

    def doomed(turn):
        assert os.getpid() != referee
        os._exit(1)

    forfeits(doomed, "crash", isolate=True)


KEEPER = """
import copy

def choose(turn):
    if old := turn.memory.get("old"):
        stones = old.observation.sum()
        assert old.state.observation.sum() == len(old.history) == stones
    if READS:
        turn.state, turn.history
    turn.memory["old"] = copy.copy(turn) if READS else copy.deepcopy(turn)
    return turn.legal[0]
"""


@pytest.mark.parametrize("in_process", [False, True])
def test_a_turn_that_is_kept_never_shows_a_later_position(in_process, folder):
    for reads in (True, False):
        exec(source := f"READS = {reads}{KEEPER}", names := {})
        (folder / "keeper.py").write_text(source)
        arena.match("connect4", names["choose"] if in_process else "keeper.py", "random", games=2)
        for game in arena.export():
            assert game["ending"] == "finished" if reads else "this turn is over" in game["detail"]
