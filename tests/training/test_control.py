import numpy as np
import pytest

import arena
import toy_games
from arena.store.models import load_model
from arena.store.tensors import load_tensors
from arena_plugins.common.replay import Experience
from arena_plugins.networks.layers import Network
from arena_plugins.networks.mlp import forward, input_gradient
from arena_plugins.policy.td3 import Learner, Noise, Td3Options
from toy_games import toy

SMALL = "hidden=32,gamma=0.9,learning_rate=0.01,tau=0.2,batch_size=64,reuse=16,games=32,warm_up=256"
both_learners = pytest.mark.parametrize("learner", ["ddpg", "td3"])


def checkpoint(trained):
    return load_tensors(trained.path.with_suffix(".checkpoint"))[0]


@both_learners
def test_it_swings_the_pendulum_up(learner):
    game = "gym:Pendulum-v1"
    trained = arena.train(game, f"{learner}:hidden=64x64", steps=60_000, target=-250)
    assert arena.match(game, trained, games=30, jobs=1).standings[0].mean_score > -300


@pytest.mark.parametrize(
    ("really_ends", "learner", "value"),
    [
        (False, "ddpg:n_step=1", 10),
        (False, "td3:n_step=2,reward_clip=0.25,reward_scale=2", 5),
        (True, "td3:n_step=1", 1 / (1 - 0.45)),
        (True, "ddpg:n_step=2", (1.9 + 1) / 2),
    ],
)
def test_a_time_limit_bootstraps_and_a_real_ending_does_not(really_ends, learner, value):
    game = toy("endless", f"continuous=true,really_ends={really_ends}")
    critic = checkpoint(arena.train(game, f"{learner},{SMALL}", steps=4000))["critic0.online"]
    learned = forward(critic, Network([2, 32, 1]), np.array([[1, 0]], np.float32))[-1]
    assert learned.item() == pytest.approx(value, rel=0.06)


@both_learners
@pytest.mark.parametrize(("same_mover", "prize"), [(False, 2), (True, 6)])
def test_values_change_sign_only_when_the_mover_changes(learner, same_mover, prize):
    game = toy("stake", f"same_mover={same_mover}")
    trained = arena.train(game, f"{learner}:{SMALL},n_step=1", steps=4000)
    arena.match(game, trained, games=2, jobs=1)
    actions = next(iter(arena.export()))["actions"]
    assert np.ravel(actions) == pytest.approx([prize, 3], abs=0.3)


class TestUpdate:
    """Networks with no hidden layer, whose values can be set by hand."""

    def setup_method(self):
        options = Td3Options(hidden="0", tau=0.25, smoothing=10, smoothing_clip=0.1)
        self.learner = Learner(arena.Game(toy_games.aim()), options, np.random.default_rng(0))
        self.arrays = self.learner.arrays()

    def update(self, discount=1):
        zeros = np.zeros((64, 1), np.float32)
        discounts = np.full(64, discount, np.float32)
        sample = Experience(None, zeros, zeros, zeros[:, 0], zeros, None, discounts, None)
        self.learner.update(sample, rate=0.1)

    @pytest.mark.parametrize("discount", [1, -1])
    @pytest.mark.parametrize("values", [(-1, 5), (5, -1)])
    def test_critics_move_towards_the_lower_of_their_targets_values(self, values, discount):
        for index, value in enumerate(values):
            self.arrays[f"critic{index}.target"][:] = 0, 0, value
        self.update(discount)
        for index in range(2):
            assert self.arrays[f"critic{index}.online"][-1] == pytest.approx(-0.1 * discount)

    def test_a_target_is_smoothed_by_clipped_noise(self):
        self.arrays["critic0.target"][:] = 0, 1, 0  # The lower of the two is -|action|.
        self.arrays["critic1.target"][:] = 0, -1, 0
        self.arrays["critic0.online"][:] = 0, 0, -0.09
        self.arrays["critic1.online"][:] = 0, 0, -0.11
        self.update()
        assert self.arrays["critic0.online"][-1] < -0.09
        assert self.arrays["critic1.online"][-1] > -0.11

    def test_the_actor_and_the_targets_wait_and_then_the_targets_move_part_of_the_way(self):
        before = {name: array.copy() for name, array in self.arrays.items()}
        self.arrays["critic0.target"][-1] = before["critic0.target"][-1] = -1
        self.update()
        for name in "actor.online", "actor.target", "critic0.target", "critic1.target":
            assert (self.arrays[name] == before[name]).all()
        self.update()
        for name in "actor", "critic0", "critic1":
            old, online = before[f"{name}.target"], self.arrays[f"{name}.online"]
            assert (online != before[f"{name}.online"]).any()
            assert self.arrays[f"{name}.target"] == pytest.approx(0.75 * old + 0.25 * online)

    def test_a_saturated_actor_is_pulled_back_though_its_critic_wants_more(self):
        self.arrays["actor.online"][:] = 0, 30
        self.arrays["critic0.online"][:] = 0, 1, 0
        for _ in range(2):
            self.update()
        assert self.arrays["actor.online"][-1] < 29.95


def test_the_input_gradient_agrees_with_finite_differences():
    rng, network = np.random.default_rng(0), Network([3, 7, 5, 2])
    weights, inputs = rng.normal(size=network.weight_count), rng.normal(size=(4, 3))
    activations = forward(weights, network, inputs)
    nudged = [forward(weights, network, inputs + nudge)[-1] for nudge in 1e-6 * np.eye(3)]
    expected = (nudged - activations[-1]).sum(axis=2).T / 1e-6
    assert input_gradient(weights, network, activations) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("theta", [0.15, 1])
def test_noise_keeps_its_spread_and_lasts_only_within_a_seat_and_an_episode(theta):
    games = 20_000
    noise = Noise((games, 2, 1), 0.3, theta, np.random.default_rng(0))
    first, rivals, second = (noise.draw(np.full(games, seat)) for seat in (0, 1, 0))
    noise.restart(np.ones(games, bool))
    draws = np.hstack([first, rivals, second, noise.draw(np.zeros(games, int))]).T
    assert draws.std(axis=1) == pytest.approx(0.3, rel=0.03)
    assert np.corrcoef(draws)[2] == pytest.approx([1 - theta, 0, 1, 0], abs=0.03)


@both_learners
def test_each_game_explores_by_its_own_draw(learner):
    game = toy("endless", "continuous=true")
    trained = arena.train(game, f"{learner}:games=32,warm_up=1,reuse=0.01,memory=5000", steps=1)
    # All the games look alike, so their actions differ only by exploring.
    second_actions = checkpoint(trained)["replay.actions"].reshape(32, -1)[:, 1]
    assert second_actions.std() == pytest.approx(0.2, rel=0.4)


def test_training_repeats_and_resumes_with_its_optimisers_and_memory():
    game, learner = toy("stake"), f"td3:{SMALL},memory=5000"
    first, twin = (arena.train(game, learner, steps=1024, opponent="pool") for _ in range(2))
    assert load_model(first.path)._content_hash == load_model(twin.path)._content_hash
    before = checkpoint(twin)
    after = checkpoint(arena.train(game, first.model, resume=True, steps=512))
    assert after["replay.added"] == after["sums"][0, 0] == 1536
    assert after["critic1.adam.count"] == before["critic1.adam.count"] + 128
    assert after["actor.adam.count"] == before["actor.adam.count"] + 64
    oldest = [arrays["replay.actions"].reshape(32, -1)[:, :40] for arrays in (before, after)]
    assert (oldest[0] == oldest[1]).all()


@pytest.mark.parametrize(
    ("game", "learner", "message"),
    [
        ("flappy", "td3", "needs continuous actions"),
        (toy("aim"), "ddpg:noise=pink", "'gaussian' or 'ou'"),
    ],
)
def test_what_cannot_work_is_explained(game, learner, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, learner, steps=1)
