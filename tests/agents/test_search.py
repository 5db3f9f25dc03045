import numpy as np
import pytest

import arena
from arena.engine.live import LiveGames
from arena_games.connect4 import connect4, tictactoe
from arena_plugins.search.alphabeta import AlphaBeta
from arena_plugins.search.mcts import Mcts
from exact import action_values, random_positions
from toy_games import nim, toy


@pytest.mark.parametrize(
    ("rules", "plies"),
    [(tictactoe(), 2), (tictactoe(), 3), (connect4(4, 5, 3), 12), (connect4(), 32)],
)
def test_alphabeta_with_enough_nodes_plays_perfectly(rules, plies):
    game = arena.Game(rules)
    batch, solve = random_positions(game, plies, 60 if plies < 10 else 400), action_values(game)
    assert len(batch) > 10
    for state, action in zip(batch.states, AlphaBeta(game, nodes=200_000).act(batch), strict=True):
        assert solve(state)[action] == max(solve(state).values())


def test_mcts_plays_tictactoe_perfectly():
    game = arena.Game(tictactoe())
    batch, solve = random_positions(game, 2), action_values(game)
    for state, action in zip(batch.states, Mcts(game, 20_000).act(batch), strict=True):
        assert solve(state)[action] == max(solve(state).values())


@pytest.mark.parametrize("search", [AlphaBeta, Mcts])
def test_search_works_on_dict_states(search):
    game = arena.Game(nim(7))
    assert search(game).act(random_positions(game, 0, count=1)).tolist() == [2]


@pytest.mark.parametrize("agent", ["alphabeta", "mcts:simulations=50"])
def test_search_follows_consecutive_turns(agent):
    assert arena.match(toy("again"), agent, games=4).by_seat[0].wins == 4


def test_alphabeta_always_finishes_one_ply():
    game = arena.Game(connect4())
    table = LiveGames(game, np.arange(1), np.arange(1))
    for column in (6, 0, 6, 0, 6, 1):
        table.play(table.batch(), np.array([column]))
    assert AlphaBeta(game, nodes=1).act(table.batch()).tolist() == [6]


def test_mcts_handles_continuous_actions():
    assert arena.match(toy("aim"), "mcts:simulations=100", games=6).standings[0].mean_score > -0.1


def test_random_static_keeps_one_order_for_a_run():
    def first_moves(seed):
        arena.match("tictactoe", "random-static", "random", games=20, seed=seed)
        lines = [line for line in arena.export() if line["players"][0] == "random-static"]
        return frozenset(line["actions"][0] for line in lines)

    orders = {first_moves(seed) for seed in range(5)}
    assert len(orders) > 1
    assert {len(moves) for moves in orders} == {1}
