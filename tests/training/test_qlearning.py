import numpy as np
import pytest
import torch

import arena
import toy_games
from arena.store.models import load_model
from arena.store.tensors import load_tensors
from arena_plugins.value.dqn.agent import QAgent
from arena_plugins.value.dqn.encoding import CentredView, NetworkOptions
from toy_games import toy

SMALL = (
    "hidden=16,gamma=0.9,learning_rate=0.01,target_period=5,batch_size=64,reuse=4,games=32,"
    "warm_up=100,epsilon_end=0.5,epsilon_steps=1,memory=5000,device=cpu"
)


def learned_values(name, options, observation, learner="ddqn", **game_options):
    label = toy(name, ",".join(f"{key}={value}" for key, value in game_options.items()))
    trained = arena.train(label, f"{learner}:{SMALL},{options}", steps=8000)
    game = arena.Game(getattr(toy_games, name)(**game_options))
    return QAgent(game, load_model(trained.path)).values(np.array([[observation]], np.float32))[0]


def mean_score(game, trained):
    return arena.match(game, trained, games=100, jobs=1).standings[0].mean_score


@pytest.mark.parametrize(
    ("really_ends", "options", "value"),
    [
        (False, "n_step=1", 10),
        (False, "n_step=2,tau=0.5,dueling=false", 10),
        (True, "n_step=1", 1 / (1 - 0.45)),
        (True, "n_step=2", (1.9 + 1) / 2),
    ],
)
def test_a_time_limit_bootstraps_and_a_real_ending_does_not(really_ends, options, value):
    values = learned_values("endless", options, [1], really_ends=really_ends)
    assert values == pytest.approx([value], rel=0.06)


@pytest.mark.parametrize("learner", ["dqn", "ddqn", "cnn-player"])
def test_targets_maximise_over_legal_actions_only(learner):
    values = learned_values("lure", "n_step=1", [1], learner)
    assert values == pytest.approx([0, 5], abs=0.2)


def test_values_change_sign_only_when_the_mover_changes():
    assert learned_values("again", "n_step=1", [1, 0]) == pytest.approx([0, 0.9], abs=0.05)
    values = learned_values("nim", "prioritised=0.6", np.eye(4)[3], stones=3)
    assert values == pytest.approx([-0.9, -0.9, 1], abs=0.05)


def test_stacked_frames_recall_what_one_frame_cannot():
    def score(frames):
        trained = arena.train(toy("recall"), f"ddqn:{SMALL},frames={frames}", steps=3000)
        return mean_score(toy("recall"), trained)

    assert score(1) < 0.7
    assert score(2) == 1


def test_the_cnn_player_learns_from_pixels():
    trained = arena.train(toy("spot"), f"cnn-player:{SMALL}", steps=4000)
    assert mean_score(toy("spot"), trained) > 0.95


def checkpoint(trained):
    return load_tensors(trained.path.with_suffix(".checkpoint"))[0]


def test_an_autoencoder_learns_first_and_rewards_then_leave_it_alone():
    game = toy("beacon", "steps=4")
    learner = f"cnn-player:{SMALL},encoder=autoencoder,latent=4,vision_updates=100"
    begun = arena.train(game, learner, steps=1)
    stages = [checkpoint(begun)]
    for steps in 640, 3000:
        trained = arena.train(game, begun.model, resume=True, steps=steps)
        stages.append(checkpoint(trained))
    assert [arrays["vision.done"] for arrays in stages] == [20, 100, 100]
    early, seeing, last = (arrays["online.encoder.head.weight"] for arrays in stages)
    assert (early != seeing).any()
    assert (seeing == last).all()
    assert (seeing == stages[1]["target.encoder.head.weight"]).all()
    assert mean_score(game, trained) == 4


def test_the_target_network_is_a_separate_copy_and_each_game_explores_by_its_own_draw():
    learner = "ddqn:target_period=1000000,warm_up=1000,games=32,epsilon_start=0.5,memory=5000"
    before = checkpoint(arena.train(toy("counter"), learner, steps=1))
    after = checkpoint(arena.train(toy("counter"), learner, steps=2000))
    assert (after["target.head.weight"] == before["online.head.weight"]).all()
    assert (after["online.head.weight"] != before["online.head.weight"]).any()
    # All the games look alike, so their first actions differ only by exploring.
    first_actions = before["replay.actions"].reshape(32, -1)[:, 0]
    assert 0 < first_actions.sum() < 32


def test_training_repeats_and_resumes_with_its_optimiser_schedule_and_memory():
    learner = f"ddqn:{SMALL},prioritised=0.5,frames=2"
    first, twin = (arena.train(toy("recall"), learner, steps=1024) for _ in range(2))
    assert load_model(first.path)._content_hash == load_model(twin.path)._content_hash
    before = checkpoint(twin)
    after = checkpoint(arena.train(toy("recall"), first.model, resume=True, steps=512))
    assert after["replay.added"] == 1536
    assert after["adam.0.step"] == before["adam.0.step"] + 32
    oldest = [arrays["replay.observations"].reshape(32, -1)[:, :40] for arrays in (before, after)]
    assert (oldest[0] == oldest[1]).all()


def test_training_and_playing_leave_torch_as_it_was():
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    trained = arena.train(toy("spot"), f"cnn-player:{SMALL},threads=3", steps=1)
    mean_score(toy("spot"), trained)
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


@pytest.mark.parametrize("learner", ["ddqn", "cnn-player"])
def test_values_do_not_depend_on_the_rest_of_the_batch(learner):
    model = load_model(arena.train(toy("spot"), f"{learner}:{SMALL},frames=1", steps=1).path)
    agent = QAgent(arena.Game(toy_games.spot()), model)
    stacks = np.random.default_rng(0).integers(256, size=(37, 1, 64), dtype=np.uint8)
    assert (agent.values(stacks)[20:23] == agent.values(stacks[20:23])).all()


def test_a_centred_view_faces_up_and_keeps_far_things_on_its_rim():
    planes = np.zeros((1, 5, 5, 9), np.uint8)
    planes[0, 1, 1, 2] = 1  # The player faces right,
    planes[0, 4, 2, 2] = planes[0, 4, 0, 8] = 1  # with one thing below it and one far ahead.
    options = NetworkOptions(player_planes="0/1/2/3", moves="1/2/3/4", sight=2)
    (view,), (outputs,) = CentredView(options, planes=5, actions=5)(planes)
    assert np.argwhere(view).tolist() == [[0, 0, 1], [0, 2, 3]]
    assert outputs.tolist() == [0, 4, 1, 2, 3]


@pytest.mark.parametrize(
    ("game", "learner", "message"),
    [
        ("flappy", "ddqn:encoding=one-hot", "at most 64 whole values"),
        ("zelda", "ddqn:player_planes=12", "numbers from 0 to 11"),
        ("flappy", "cnn-player:encoder=autoencoder", "needs pictures"),
        ("minecraft", "cnn-player:encoder=autoencoder,encoding=centred", "cannot use encoding"),
        ("connect4", "ddqn:frames=2", "use --opponent pool"),
        ("minecraft", "ddqn:hidden=9999,frames=4", "the limit is 20,000,000"),
        (toy("aim"), "dqn", "needs discrete actions"),
    ],
)
def test_options_that_cannot_work_are_explained(game, learner, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, learner, steps=1)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_missing_gpu_is_named():
    with pytest.raises(arena.InputError, match="device=cuda, but torch finds no such device"):
        arena.train(toy("coin"), "ddqn:device=cuda", steps=1)
