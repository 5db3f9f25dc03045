import dataclasses
import itertools
import mmap
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

import arena
from arena.engine.live import LiveGames
from arena.plugins.registry import registry
from arena.plugins.signatures import agent_signature
from arena.store.models import load_model
from arena.store.tensors import load_tensors
from arena_games.connect4 import connect4
from arena_games.twenty48 import twenty48
from arena_plugins.value.board import Board
from arena_plugins.value.td import trainer
from arena_plugins.value.td.agent import TdAgent
from arena_plugins.value.td.expectimax import Expectimax
from arena_plugins.value.td.lookahead import make_lookahead
from arena_plugins.value.td.network import adjust, locate, make_network
from arena_plugins.value.td.options import TdOptions, suited_to
from arena_plugins.value.td.trainer import TdTrainer
from toy_games import again, endless, gamble, lure, nim, toy

NIM = toy("nim", "compiled=true")


def learn(rules, steps, opponent=None, **options):
    game = arena.Game(rules)
    learner = TdTrainer(arena.Training(game, 0, 1, opponent), TdOptions(**options))
    while steps > 0:
        steps -= learner.learn()
    return game, SimpleNamespace(weights=learner.weights(), options=options)


def first_moves(game, agent, count=1):
    return agent.act(LiveGames(game, np.arange(count), np.arange(count)).batch()).tolist()


def network_for(game, **options):
    options = TdOptions(**suited_to(game) | options)
    board = Board(game, options, "td-agent")
    return make_network(
        game, board, board.choose_tuples(options.tuples, np.random.default_rng(0)), 1.0
    )


def indices_of(network, observation, seat=0):
    found = np.zeros(network.indices.shape[1], np.uint32)
    locate(network, observation.ravel(), seat, found)
    return found.tolist()


@pytest.mark.parametrize(("really_ends", "value"), [(False, 1 / (1 - 0.9)), (True, 1)])
def test_a_time_limit_bootstraps_and_a_real_ending_does_not(really_ends, value):
    _, model = learn(endless(really_ends), 500, gamma=0.9)
    assert model.weights["weights"].sum() == pytest.approx(value, rel=0.01)


def test_illegal_moves_add_nothing_to_a_value():
    _, model = learn(lure(), 500, epsilon=1)
    assert not model.weights["weights"].any()


def test_a_value_keeps_its_sign_when_the_mover_moves_again():
    game, model = learn(again(), 500, epsilon=0.5)
    assert model.weights["weights"].sum() > 2
    assert first_moves(game, TdAgent(game, model)) == [1]


def test_training_does_not_foresee_chance():
    # A second player who saw the die would win a quarter of the games and draw the rest.
    _, model = learn(gamble(wins_in_four=1), 4000, epsilon=0)
    assert np.tanh(model.weights["weights"].sum()) == pytest.approx(0.125, abs=0.1)


def test_each_game_against_an_opponent_explores_by_its_own_draw():
    replies = []

    class Watcher(arena.Agent):
        def act(self, batch):
            replies.append(batch.observations.argmax(axis=1))
            return np.zeros(len(batch), np.int64)

    learn(nim(), 1, Watcher(None), epsilon=0.5)
    assert set(replies[-1].tolist()) == {6, 7, 8, 9}


@pytest.mark.parametrize("opponent", ["self", "pool", "alphabeta"])
def test_it_learns_a_two_player_game(opponent):
    trained = arena.train(NIM, "td-agent:epsilon=0.3", steps=10_000, opponent=opponent)
    # Ten stones are a win for the first player, who must get every move right.
    assert arena.match(NIM, trained, "alphabeta", games=20).pairings[0].wins == 10
    assert any(each.training_results for each in trained.info.curve) == (opponent != "self")


def test_it_learns_2048_and_search_adds_to_it():
    trained = arena.train("2048", "td-agent:tuples=0-1-2-3/4-5-6-7/0-1-4-5", steps=200_000)
    plain, searching = (
        arena.match("2048", agent, games=30, jobs=1).standings[0].mean_score
        for agent in (trained, f"{trained.model}:nodes=200")
    )
    assert plain > 5000  # Random play scores about 1,100.
    assert searching > 1.25 * plain


@pytest.mark.parametrize(
    ("rules", "move"), [(nim(7), 2), (again(), 1), (nim(6), 1)], ids=["7", "again", "6"]
)
def test_search_finds_a_win_with_nothing_learned(rules, move):
    game, model = learn(rules, 0)
    assert first_moves(game, TdAgent(game, model)) == [0]
    assert first_moves(game, TdAgent(game, model, nodes=200)) == [move]


@pytest.mark.parametrize("nodes", [10, 100])
def test_search_evaluates_no_more_positions_than_its_budget(nodes):
    seen, rules = [], nim(stones=40)
    counting = dataclasses.replace(rules, observe=lambda state, out: seen.append(state["stones"]))
    game, model = learn(counting, 0)
    first_moves(game, TdAgent(game, model, nodes=nodes))
    assert nodes - 3 < len(seen) <= nodes


def test_deeper_expectimax_plays_better_with_nothing_learned():
    untrained = arena.train("2048:size=3", "td-agent:tuples=0,learning_rate=1e-9", steps=1).model
    agents = [f"{untrained}:nodes=20000,depth={depth}" for depth in (4, 3, 2)]
    standings = arena.league("2048:size=3", agents, games=30, jobs=1).standings
    assert [each.agent for each in standings] == agents


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_expectimax_finds_the_exact_worth_of_each_move_within_its_budget(depth):
    game, model = learn(twenty48(3), 10_000, tuples="0-1-2/0-1-3", epsilon=0)
    network = make_network(
        game, Board(game, TdOptions(), ""), model.weights["tuples"], 1.0, model.weights["weights"]
    )

    def worths(state, moves_left):
        legal, found = np.zeros(4, bool), {}
        game.legal(state, legal)
        for action in np.flatnonzero(legal).tolist():
            after = np.array([state])[0]
            game.afterstate(after, action)
            if moves_left == 1:
                estimate = network.weights[indices_of(network, after["grid"])].sum()
                found[action] = after["score"][0] + estimate
                continue
            cells, found[action] = np.argwhere(after["grid"] == 0), 0
            for cell, (tile, chance) in itertools.product(cells, [(1, 0.9), (2, 0.1)]):
                outcome = np.array([after])[0]
                outcome["grid"][tuple(cell)] = tile
                best = max(worths(outcome, moves_left - 1).values(), default=after["score"][0])
                found[action] += best * chance / len(cells)
        return found

    state = arena.start_states(game, np.array([1]))[0]
    state["grid"] = [[6, 5, 4], [1, 2, 3], [3, 1, 0]]
    search = Expectimax(
        game, network, make_lookahead(game, network), 2 * (4 * 3000) ** (depth - 1), depth
    )
    exact = worths(state, depth)
    assert search.best(state) == max(exact, key=exact.get)
    assert search._top.draws[0] == 3000
    assert search._top.worths[list(exact)] == pytest.approx(list(exact.values()), rel=0.02)


def test_a_depth_that_the_budget_cannot_reach_is_refused():
    with pytest.raises(arena.InputError, match="needs nodes=64 or more for depth=3"):
        arena.match("2048", "td-agent:depth=3")


def test_optimism_is_the_first_worth_of_every_position_and_survives_a_resume():
    agent = "td-agent:tuples=0-1-2-3/4-5-6-7,optimism=32000"
    arena.train("2048", agent, steps=1, save="mine")
    trained = arena.train("2048", "mine", steps=1, resume=True)
    assert np.median(load_model(trained.path).weights["weights"]) == 32000 / 16


def test_restarts_spend_training_on_the_late_game():
    def mean_stones(restarts):
        seen, rules = [], nim(stones=40)
        watched = dataclasses.replace(rules, observe=lambda state, _: seen.append(state["stones"]))
        learn(watched, 2000, epsilon=1, restarts=restarts)
        return np.mean(seen)

    assert mean_stones(0.9) < 0.8 * mean_stones(0)


def test_steps_give_one_model_at_any_jobs_and_time_uses_every_core(monkeypatch):
    threads, play = set(), trainer.play_alone

    def watched(*args):
        threads.add(threading.get_ident())
        return play(*args)

    monkeypatch.setattr(trainer, "play_alone", watched)
    agent = "td-agent:tuples=0-1-2-3/4-5-6-7/0-1-4-5"
    one, two = (arena.train("2048", agent, steps=50_000, jobs=jobs) for jobs in (1, 2))
    assert (
        load_model(one.path).weights["weights"] == load_model(two.path).weights["weights"]
    ).all()
    assert len(threads) == 1
    # By processor time, so that a busy machine trains as far as an idle one.
    monkeypatch.setattr("arena.training.loop.working_clock", time.process_time)
    timed = arena.train("2048", agent, time=1, jobs=2)
    assert len(threads) == 3
    assert timed.info.score > 3000  # Random play scores about 1,100.


def test_options_left_at_their_defaults_are_recorded_as_the_first_release_did():
    assert set(agent_signature(registry().agent("td-agent")).check({})) == {"nodes", "exploration"}
    trained = arena.train(NIM, "td-agent", steps=1, save="mine")
    assert not {"optimism", "restarts"} & set(trained.info.options)
    with pytest.raises(arena.InputError, match=r"its restarts was 0\.0, not 0\.5"):
        arena.train(NIM, "td-agent:restarts=0.5", steps=1, save="mine", resume=True)


def test_2048_reads_four_six_cell_tuples_in_eight_symmetries():
    network = network_for(arena.Game(twenty48(), "2048", {"size": 4}))
    board = np.random.default_rng(0).integers(18, size=(4, 4), dtype=np.int8)
    views = [np.rot90(each, turns).ravel() for each in (board, board.T) for turns in range(4)]
    shapes = [[0, 1, 2, 3, 4, 5], [4, 5, 6, 7, 8, 9], [0, 1, 2, 4, 5, 6], [4, 5, 6, 8, 9, 10]]
    expected = [
        table * 16**6 + view[cells].clip(max=15) @ 16 ** np.arange(6)
        for table, cells in enumerate(shapes)
        for view in views
    ]
    indices_of(network, board[::-1].copy())  # Whatever came before must leave no trace.
    assert sorted(indices_of(network, board)) == sorted(expected)


def test_gravity_tells_a_resting_cell_from_one_in_mid_air_and_each_seat_has_its_tables():
    game = arena.Game(connect4(), "connect4", {"gravity": True})
    network, board = network_for(game, tuples="21/28"), np.zeros((2, 6, 7), np.int8)
    assert indices_of(network, board)[:2] == [0, 4]
    board[1, 5, 0] = 1
    assert indices_of(network, board)[:2] == [0, 4 + 1]
    board[0, 4, 0] = 1
    assert indices_of(network, board)[:2] == [1, 4 + 2]
    assert indices_of(network, board, seat=1)[:2] == [8 + 1, 12 + 2]


def test_a_weight_slows_down_when_its_errors_cancel_out():
    network = network_for(arena.Game(lure()))
    coherence = np.zeros((len(network.weights), 2), np.float32)
    for index, errors in enumerate([(3, 1, 2), (3, -1, 2)]):
        for error in errors:
            adjust(network, coherence, np.array([index], np.uint32), float(error), 1.0)
    assert network.weights[:2].tolist() == [3 + 1 + 2, 3 - 1 + 2 * (3 - 1) / (3 + 1)]


def test_training_resumes_with_its_coherence(folder):
    arena.train(NIM, "td-agent:tuples=3x4", steps=50_000, save="mine")
    before, _ = load_tensors(folder / "home/models/mine.checkpoint")
    arena.train(NIM, "mine", steps=1, resume=True)
    after, _ = load_tensors(folder / "home/models/mine.checkpoint")
    assert after["tuples"].tolist() == before["tuples"].tolist()
    assert after["weights"] == pytest.approx(before["weights"], abs=0.5)
    assert (after["coherence"][:, 1] >= before["coherence"][:, 1]).all()


def test_a_large_table_is_mapped_for_play_and_still_checked_for_damage():
    trained = arena.train(toy("nim", "stones=19"), "td-agent:tuples=1x20", steps=1)
    weights = load_model(trained.path, mapped=True).weights["weights"]
    assert isinstance(weights.base.base, mmap.mmap)
    assert weights.any()
    assert (weights == load_model(trained.path).weights["weights"]).all()
    del weights
    trained.path.write_bytes(trained.path.read_bytes()[:-1] + b"\x01")
    with pytest.raises(arena.InputError, match="checksum is wrong"):
        arena.match(toy("nim", "stones=19"), trained)


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("flappy", "", "needs a board of small whole numbers"),
        ("2048", ":tuples=4x8", "more than the limit of 268,435,456 weights"),
        ("2048", ":tuples=0-1/15-16", "cells are 0 to 15"),
        ("2048", ":tuples=0-1/2-2", "as many cells, all different"),
        ("2048", ":tuples=1x17", "only 16 cells"),
        ("2048", ":tuples=many", "as in 70x8"),
        ("connect4", ":optimism=1", "suits only one player"),
        ("2048", ":gravity=true", "two planes"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(game, options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, f"td-agent{options}", steps=1)
