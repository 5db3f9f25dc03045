from dataclasses import replace

import numpy as np
import pytest

import arena
from arena.engine.live import LiveGames
from arena_games.connect4 import connect4, tictactoe
from arena_plugins.search.alphabeta import AlphaBeta
from arena_plugins.search.solver import SolverAgent
from exact import action_values, quiet_positions, random_positions
from toy_games import again, endless, nim, toy

PLENTY = 10**8


@pytest.mark.parametrize(
    ("rules", "plies"),
    [(tictactoe(), 3), (connect4(), 35), (nim(13), 2), (again(), 0)],
    ids=["tictactoe", "connect4", "dict-states", "two-turns"],
)
def test_values_and_best_moves_agree_with_plain_minimax(rules, plies):
    game = arena.Game(rules)
    batch, exact = random_positions(game, plies, 1200 if plies > 30 else 12), action_values(game)
    assert len(batch) > 5
    for state in batch.states:
        values = exact(state)
        best = max(values.values())
        assert arena.Solver(game, PLENTY).value(state) == best
        for guess in values:
            action, value = arena.Solver(game, 10**5).best(state, guess)
            assert value == values[action] == best
            assert action == guess or values[guess] < best


@pytest.mark.parametrize("plies", [24, 25, 30, 31, 39, 40])
def test_connect4s_fast_path_agrees_with_the_general_search(plies):
    game = arena.Game(connect4())
    fast = arena.Solver(game, PLENTY)
    general = arena.Solver(arena.Game(replace(game.rules, prove=None)), PLENTY)
    states = quiet_positions(game, plies, 150 if plies < 32 else 30)
    values = [fast.value(state) for state in states]
    assert values == [general.value(state) for state in states]
    assert set(values) == {-1, 0, 1} or (plies > 31 and 0 in values)


def test_only_the_standard_board_has_the_fast_path():
    others = connect4(rows=5), connect4(cols=8), connect4(connect=5), connect4(gravity=False)
    assert connect4().prove
    assert not any(rules.prove for rules in others)


def test_early_positions_and_their_mirror_images_agree_with_their_moves():
    """These are the plies at which the table takes a position for its mirror image."""
    game = arena.Game(connect4())
    for moves in ([3, 3, 3, 3, 3, 2, 2, 2, 2], [3, 2, 3, 3, 1, 4, 4, 2, 2, 5]):
        values = []
        for line in (moves, [6 - move for move in moves]):
            states = game.blank_states(1)
            for move in line:
                game.step(states[0], move)
            values.append(arena.Solver(game, PLENTY).value(states[0]))
            values.append(arena.Solver(game, PLENTY).best(states[0], 0)[1])
        assert values[0] is not None
        assert len(set(values)) == 1


def test_the_fast_path_counts_the_same_nodes_uncompiled():
    game = arena.Game(connect4())
    for state in quiet_positions(game, 22, 8):
        tables = np.zeros((2, 1024), np.int64)
        compiled = game.rules.prove(state, 1, tables[0], 300)
        assert game.rules.prove.py_func(state, 1, tables[1], 300) == compiled
        assert (tables[0] == tables[1]).all()


@pytest.mark.parametrize("fast", [True, False])
def test_a_short_budget_gives_no_value_and_never_a_worse_move(fast):
    rules = connect4()
    game = arena.Game(rules if fast else replace(rules, prove=None))
    judge, seen = arena.Solver(arena.Game(rules), PLENTY), set()

    def worth(state, action):
        after = game.blank_states(1)
        after[0] = state
        game.step(after[0], action)
        return -judge.value(after[0])

    for state in quiet_positions(game, 22, 40):
        guess = int(np.argmin(state["filled"]))
        for nodes in (0, 10, 100, 1000, 30_000):
            action, value = arena.Solver(game, nodes).best(state, guess)
            assert value in (None, judge.value(state))
            assert worth(state, action) >= worth(state, guess)
            seen.add((value is None, action == guess))
    assert len(seen) == 4


def test_a_line_too_long_to_follow_is_left_unsolved():
    game = arena.Game(nim(2000))
    assert arena.Solver(game, PLENTY).value(arena.start_states(game, np.arange(1))[0]) is None


def test_other_kinds_of_game_are_refused():
    with pytest.raises(arena.InputError, match="cannot be solved: that needs two rivals"):
        arena.Solver(arena.Game(endless()), 10)
    with pytest.raises(arena.InputError, match="it needs a game without chance"):
        arena.match(toy("dice_duel"), "solver", "random")


@pytest.mark.parametrize("guess", [-1, 2, 3])
def test_an_illegal_guess_is_refused(guess):
    game = arena.Game(nim(2))
    with pytest.raises(ValueError, match=f"the guess {guess} is not a legal action"):
        arena.Solver(game, 10).best(arena.start_states(game, np.arange(1))[0], guess)


def test_a_fault_in_the_rules_is_blamed_on_the_game():
    game = arena.Game(replace(nim(), legal=lambda state, mask: None))
    with pytest.raises(arena.GameFault, match="no action is legal"):
        arena.Solver(game, 10).value(arena.start_states(game, np.arange(1))[0])


def test_the_agent_is_exact_where_alphabeta_errs():
    game = arena.Game(connect4())
    live = LiveGames(game, np.arange(60), np.arange(60))
    live.states[:] = quiet_positions(game, 14, 60)
    judge = arena.Solver(game, PLENTY)

    def mistakes(agent):
        pairs = zip(live.states, agent.act(live.batch()).tolist(), strict=True)
        return sum(judge.best(state, action)[0] != action for state, action in pairs)

    assert mistakes(SolverAgent(game, 5_000_000)) == 0 < mistakes(AlphaBeta(game, 20_000))


def test_the_agent_plays_the_same_games_in_any_batch():
    arena.match("connect4", "solver:nodes=3000", "random", games=6, jobs=1)
    few = list(arena.export())
    result = arena.match("connect4", "solver:nodes=3000", "random", games=20, jobs=1)
    assert list(arena.export())[:6] == few
    assert result.standings[0].wins >= 19


def test_the_agent_joins_a_league_only_when_named():
    field = [each.agent for each in arena.league(toy("again"), games=2, jobs=1).standings]
    assert "alphabeta" in field
    assert "solver" not in field
