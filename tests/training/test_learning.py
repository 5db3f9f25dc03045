import signal
import subprocess

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import arena
from arena.store.models import load_model
from arena.store.tensors import load_tensors
from arena_plugins.evolution.strategies import Strategy
from arena_plugins.networks.layers import Network
from arena_plugins.networks.mlp import forward
from arena_plugins.scripted.baselines import Random
from toy_games import nim, toy

RL = "rl-mlp:hidden=32,gamma=0.9,learning_rate=0.01,target_period=10,batch_size=64,beta=2"


def action_values(trained, observation):
    """By the last weights, since validation cannot rank models on games this small."""
    weights = load_model(trained.path).weights
    inputs = np.array([observation], np.float32)
    return forward(weights["weights"], Network.from_arrays(weights), inputs)[-1][0]


def mean_score(game, trained):
    return arena.match(game, trained, games=100).standings[0].mean_score


@pytest.mark.parametrize(("really_ends", "value"), [(False, 1 / (1 - 0.9)), (True, 1 / (1 - 0.45))])
def test_a_time_limit_bootstraps_and_a_real_ending_does_not(really_ends, value):
    trained = arena.train(toy("endless", f"{really_ends=}"), RL, steps=30_000)
    assert action_values(trained, [1]) == pytest.approx([value], rel=0.05)


def test_targets_maximise_over_legal_actions_only():
    # After action 0 only action 0 is legal, and it pays nothing, however good 1 looks there.
    assert action_values(arena.train(toy("lure"), RL, steps=20_000), [1]) == pytest.approx(
        [0, 5], abs=0.2
    )


def test_values_keep_their_sign_when_the_mover_moves_again():
    trained = arena.train(toy("again"), RL, steps=20_000)
    assert action_values(trained, [1, 0]) == pytest.approx([0, 0.9], abs=0.05)


def test_self_play_learns_nim_with_the_given_rewards():
    rewards = "win_reward=2,draw_reward=0,loss_reward=-1"
    trained = arena.train(toy("nim", "stones=3"), f"{RL},{rewards}", steps=20_000)
    assert action_values(trained, np.eye(4)[3]) == pytest.approx([-0.9, -0.9, 2], abs=0.05)


@pytest.mark.parametrize("compiled", [False, True])
def test_es_learns_continuous_actions(compiled):
    game = toy("aim", f"{compiled=}")
    trained = arena.train(game, "es-agent:hidden=0,population=16,episodes=4", steps=6000)
    assert mean_score(game, trained) > -0.05


def test_es_needs_history_to_recall():
    def score(history):
        learner = f"es-agent:hidden=0,population=16,episodes=4,history={history}"
        return mean_score(toy("recall"), arena.train(toy("recall"), learner, steps=4000))

    assert score(1) < 0.7
    assert score(2) == 1


def test_es_learns_flappy_alike_on_any_number_of_cores():
    game = "flappy:pipe_gap=125,max_pipes=50"
    one, two = (arena.train(game, "es-agent", steps=6_000_000, jobs=jobs) for jobs in (1, 2))
    assert load_model(one.path)._content_hash == load_model(two.path)._content_hash
    assert mean_score(game, one) > 40


def test_es_stays_finite_on_a_plateau_and_then_leaves_it():
    strategy, rng = Strategy(np.zeros(4, np.float32), 16, 0.0), np.random.default_rng(0)
    for _ in range(200):
        # Nothing scores until it is 30 standard deviations from the start.
        strategy.tell(strategy.ask(rng, 0.1)[:, 0] > 3, learning_rate=0.1)
        assert np.isfinite(strategy.centre).all()
    assert strategy.centre[0] > 3


def test_a_learner_plays_both_seats_and_only_its_own_turns():
    game = arena.Game(nim())
    games = arena.Training(game, 0, 1, Random(game)).environments(64)
    seats = games.batch.players
    assert 16 < seats.sum() < 48
    after = games.step(np.zeros(64, np.int64))
    assert games.batch.players.tolist() == seats.tolist()
    assert not after.mover_changed.any()


def test_the_best_model_by_validation_is_kept_and_none_is_overwritten():
    # Steps this large throw the weights about, so the last are seldom the best.
    learner = "es-agent:hidden=0,population=4,learning_rate=10,weight_decay=0.1"
    first = arena.train(toy("aim"), learner, steps=800)
    best = max(reversed(first.info.curve), key=lambda interval: interval.score)
    assert (first.info.score, first.info.steps) == (best.score, best.steps)
    assert best.score > first.info.curve[-1].score
    assert mean_score(toy("aim"), first) == pytest.approx(best.score, abs=0.1)
    assert arena.train(toy("aim"), "es-agent", steps=1).model == "toy_games-es-agent-2"
    with pytest.raises(arena.InputError, match="exists; add --resume"):
        arena.train(toy("aim"), "es-agent", steps=1, save=first.model)


def test_ctrl_c_saves_and_training_resumes_with_its_optimiser_and_memory(cli, folder):
    def checkpoint():
        arrays, facts = load_tensors(folder / "home/models/mine.checkpoint")
        return int(arrays["replay.added"]), int(arrays["adam.count"]), facts["steps"]

    command = cli.command("train", "tictactoe", "rl-mlp", "--steps", 2_000_000, "--save", "mine")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "steps" in line)
        process.send_signal(signal.SIGINT)
        assert "--resume --save mine" in process.stderr.read()
    assert process.returncode == 130
    added, updates, steps = checkpoint()
    assert 0 < added == steps < 2_000_000

    resumed = cli.json("train", "tictactoe", "mine", "--resume", "--steps", 2048)
    assert checkpoint() == (added + 2048, updates + 16, steps + 2048)
    assert resumed["curve"][0]["steps"] < steps + 1 < resumed["steps"]
    refused = cli("train", "tictactoe", "rl-mlp:hidden=8", "--resume", code=2)
    assert "its hidden was 128x128, not 8" in refused.stderr


def test_training_leaves_thread_settings_and_global_generators_alone():
    def settings():
        threads = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
        return threads, np.random.get_state()[1].tolist(), signal.getsignal(signal.SIGINT)  # noqa: NPY002

    arena.match("tictactoe", "random")  # Loads every library that has a thread pool.
    before = settings()
    arena.train("tictactoe", "rl-mlp", steps=5000)
    assert settings() == before


def test_a_bare_learner_plays_its_starter_or_else_trains_once(capsys):
    own = arena.train("connect4", "rl-mlp", steps=1).model
    assert arena.match("connect4", "rl-mlp", "random").standings[0].wins >= 90
    assert f"rl-mlp plays the starter model. Your own latest is {own}." in capsys.readouterr().err
    for trains in (True, False):
        result = arena.match("tictactoe", "rl-mlp:hidden=32,reuse=0.5", "random")
        assert result.pairings[0].wins > 75
        assert ("trains once" in capsys.readouterr().err) == trains


def test_a_model_is_refused_on_another_game_or_board():
    trained = arena.train("connect4", "rl-mlp", steps=1)
    with pytest.raises(arena.InputError, match=r"it was trained on connect4$"):
        arena.match("tictactoe", trained)
    with pytest.raises(arena.InputError, match=r"\(2, 6, 7\) and actions 7, not .*\(2, 5, 7\)"):
        arena.match("connect4:rows=5", trained)
