import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import arena
from arena.store.models import load_model
from arena.store.tensors import load_tensors
from arena_games.connect4 import connect4, tictactoe
from arena_plugins.policy.alphazero.agent import AlphaZeroAgent
from arena_plugins.policy.alphazero.replay import Examples, Replay
from arena_plugins.policy.alphazero.search import Search
from arena_plugins.policy.alphazero.trainer import AlphaZeroOptions, AlphaZeroTrainer, Learner
from arena_plugins.scripted.baselines import Random
from toy_games import again, gamble, nim, toy

NIM = toy("nim", "compiled=true")
SMALL = "alphazero:width=32,blocks=1,simulations=16,games=32,batch_size=64,learning_rate=0.01"


def search(game, simulations, states=None, value=0.0):
    """With a network that knows nothing."""

    def evaluate(observations, seats):
        return np.zeros((len(seats), game.action_count)), np.full(len(seats), value)

    states = arena.start_states(game, np.arange(1)) if states is None else states
    return Search(game, simulations, 1.5).run(states, evaluate)


def remembered(rules, turns, value=0.0, **options):
    """What self-play stores, with a network that is sure of `value` and never learns."""
    game = arena.Game(rules)
    options = AlphaZeroOptions(games=16, width=4, reuse=1e-9, **options)
    trainer = AlphaZeroTrainer(arena.Training(game, 0, 1, None), options)
    trainer.restore(trainer.checkpoint() | {"value.bias": np.arctanh([value], dtype=np.float32)})
    for _ in range(turns):
        trainer.learn()
    arrays = trainer.checkpoint()
    return Examples(
        *(arrays[f"replay.{name}"][: arrays["replay.added"]] for name in Examples._fields)
    )


def test_search_finds_a_win_and_visits_only_legal_moves():
    found = search(arena.Game(nim(6)), 200)
    assert (found.best[0], found.visits.sum()) == (1, 200)
    assert found.values[0] > 0.7
    assert search(arena.Game(nim(2)), 50).visits[0, 2] == 0


def test_search_keeps_a_values_sign_when_the_mover_moves_again():
    found = search(arena.Game(again()), 50)
    assert found.best[0] == 1
    assert found.values[0] > 0.8


@pytest.mark.parametrize(("wins_in_four", "move", "value"), [(1, 0, 0), (3, 1, 0.5)])
def test_search_averages_over_chance(wins_in_four, move, value):
    game = arena.Game(gamble(wins_in_four))
    states = arena.start_states(game, np.arange(4))
    for state in states:
        game.step(state, 0)
    found = search(game, 300, states)
    assert found.best.tolist() == [move] * 4
    assert found.values == pytest.approx(value, abs=0.15)


def test_a_time_limit_bootstraps_and_a_real_ending_does_not():
    cut_short = dataclasses.replace(nim(), max_steps=1)
    assert search(arena.Game(cut_short), 10, value=0.5).values[0] == -0.5
    assert remembered(cut_short, 2, value=0.5, trace=1).values == pytest.approx([-0.5] * 32)
    assert remembered(nim(1), 2, value=0.5, trace=1).values.tolist() == [1] * 32


def test_a_result_reaches_each_position_of_its_own_game_from_the_movers_side():
    # With one simulation and no noise, the first legal move is the only one tried.
    stored = remembered(nim(3), 6, trace=1, simulations=1, noise=0)
    assert stored.observations.argmax(axis=1).tolist() == [3, 2, 1] * 32
    assert stored.values.tolist() == [1, -1, 1] * 32
    assert remembered(nim(3), 3, trace=0.5, simulations=1, noise=0).values[0] == 0.25

    twice = remembered(again(), 2, trace=1, sampled_moves=0)
    assert twice.values.tolist() == [1, 1] * 16


def test_each_game_explores_by_its_own_draw():
    stored = remembered(nim(4), 4, simulations=8)
    stones = stored.observations.argmax(axis=1)
    assert len(np.unique(stored.policies[stones == 4], axis=0)) > 1
    assert set(stones[1:][stones[:-1] == 4].tolist()) == {1, 2, 3}


def test_a_symmetry_moves_the_board_and_the_policy_together():
    replay, board = Replay(arena.Game(tictactoe()), 1000), np.zeros((1, 18), np.int8)
    board[0, 1] = board[0, 9 + 2] = 1
    replay.add(Examples(board, [0], board[:, :9] == 0, board[:, 9:], [1]))
    sample = replay.sample(200, np.random.default_rng(0))
    assert len(np.unique(sample.observations, axis=0)) == 8
    assert (sample.legal == (sample.observations[:, :9] == 0)).all()
    assert (sample.policies == sample.observations[:, 9:]).all()


@pytest.mark.parametrize("network", ["dense", "conv"])
def test_it_plays_with_the_network_that_it_trained_whatever_the_batch(network):
    game, rng = arena.Game(connect4()), np.random.default_rng(0)
    options = AlphaZeroOptions(network=network, device="cpu")
    learner = Learner(arena.Training(game, 0, 1, None), options)
    for weight in learner.weights().values():
        weight += rng.normal(0, 0.02, weight.shape)
    model = SimpleNamespace(weights=learner.weights(), options=options.model_dump())
    boards, seats = rng.integers(2, size=(40, 2, 6, 7)), rng.integers(2, size=40)
    played = AlphaZeroAgent(game, model).evaluate
    logits, values = played(boards, seats)
    for ours, torchs in zip((logits, values), learner.evaluate(boards, seats), strict=True):
        assert ours == pytest.approx(torchs, abs=1e-4)
    for row in range(40):
        alone = played(boards[row : row + 1], seats[row : row + 1])
        assert (alone[0].tolist(), alone[1][0]) == ([logits[row].tolist()], values[row])


@pytest.mark.parametrize("opponent", ["self", "pool"])
def test_the_network_alone_learns_a_two_player_game(opponent):
    trained = arena.train(NIM, SMALL, steps=2500, opponent=opponent)
    result = arena.match(NIM, f"{trained.model}:simulations=1", "alphabeta", games=20)
    assert result.pairings[0].wins == 10  # Every game that it begins.
    assert (len(trained.info.curve) == 1) == (opponent == "self")


def test_a_convolutional_network_learns_a_board_game():
    game = arena.Game(tictactoe())
    settings = {"simulations": 16, "games": 128, "batch_size": 64, "learning_rate": 0.005}
    options = AlphaZeroOptions(network="conv", width=16, blocks=1, reuse=4, **settings)
    trainer = AlphaZeroTrainer(arena.Training(game, 0, 1, None), options)
    for _ in range(40):
        trainer.learn()
    model = SimpleNamespace(weights=trainer.weights(), options=options.model_dump())
    policy_alone = AlphaZeroAgent(game, model, simulations=1)
    results, _ = arena.Training(game, 1, 1, Random(game)).play(policy_alone, np.arange(400))
    assert results.mean() > 0.45  # Untrained, it scores about 0.2.


def test_training_repeats_and_resumes_with_its_optimiser_and_memory(folder):
    def checkpoint():
        arrays, _ = load_tensors(folder / "home/models/mine.checkpoint")
        assert arrays["adam.0.step"] == arrays["updates"]
        return int(arrays["updates"]), arrays["replay.values"][: arrays["replay.added"]].tolist()

    settings = torch.get_num_threads(), torch.random.get_rng_state().tolist()
    first, second = (arena.train(NIM, SMALL, steps=300, save=name) for name in ("mine", "again"))
    assert load_model(first.path)._content_hash == load_model(second.path)._content_hash
    updates, values = checkpoint()
    arena.train(NIM, "mine", steps=200, resume=True)
    more_updates, more_values = checkpoint()
    assert 0 < updates < more_updates
    assert more_values[: len(values)] == values != more_values
    assert (torch.get_num_threads(), torch.random.get_rng_state().tolist()) == settings


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("2048", "", "needs a two-player game"),
        (NIM, ":network=conv", "needs a board"),
        ("connect4", ":memory=1000000000000", "but this machine has"),
        ("connect4", ":width=4096,blocks=8", "the limit is 50,000,000"),
        ("connect4:rows=19,cols=19,gravity=false", ":simulations=1000000", "holds at most"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(game, options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, f"alphazero{options}", steps=1)
