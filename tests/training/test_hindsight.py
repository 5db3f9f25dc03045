from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, Text

import arena
from arena_games.gym_bridge import gym
from arena_plugins.common.hindsight import HindsightMemory
from toy_games import nim, toy

BITS = Path(__file__).parents[2] / "examples/games/bits.py"
GAMMA, SCALE, TOLL, LIMIT = 0.5, 0.1, 0.25, 6


def equal(achieved, desired):
    return achieved[:, 0] == desired[:, 0]


def ladder(**changes):
    """Each step climbs a rung and pays a toll. An episode's rungs are numbered from its own 100."""

    def start(state):
        state["rung"] = 100 * arena.random_int(state, 2**16)
        state["wanted"] = state["rung"] + 1 + arena.random_int(state, 2 * LIMIT)

    def step(state, action):
        state["rung"] += 1
        state["done"] = state["rung"] == state["wanted"]
        state["score"][0] += 7 * state["done"] - TOLL

    def observe(state, out):
        out[:] = state["rung"], state["wanted"] % 100, state["wanted"]

    goal = arena.Goal(slice(0, 1), slice(2, 3), lambda *goals: 7 * equal(*goals), equal)
    return arena.Rules(
        players=1,
        actions=Discrete(2),
        observation=Box(0, 2**23, (3,)),
        start=start,
        step=step,
        observe=observe,
        max_steps=LIMIT,
        goal=replace(goal, **changes),
    )


def replayed(rules, share, frames=1, steps=1):
    game = arena.Game(rules)
    memory = HindsightMemory(game, 1, 3, frames, share=share, scale=SCALE)
    games = arena.Training(game, 0, 1, None).environments(3)
    for _ in range(200):  # The rings go round.
        memory.see(games.batch.observations)
        actions = games.batch.random_actions()
        after = games.step(actions)
        memory.add(actions, after.rewards * SCALE, after)
    kept = memory.arrays()["replay.observations"].copy()
    sample = memory.sample(3000, np.random.default_rng(0), GAMMA, steps)
    assert (memory.arrays()["replay.observations"] == kept).all()
    return sample


@pytest.mark.parametrize(("frames", "steps"), [(1, 1), (3, 4)])
def test_a_new_goal_is_from_later_in_the_episode_and_decides_the_reward_and_ending(frames, steps):
    sample = replayed(ladder(), 1, frames, steps)
    rung, real, wanted = sample.observations[:, -1].T
    assert set(wanted - rung) == set(range(1, LIMIT + 1))
    assert (wanted % 100 <= np.minimum(real, LIMIT)).all()
    for stacks in sample.observations, sample.next_observations:
        assert (stacks[:, :, 2] == wanted[:, None]).all()
    assert (sample.next_observations[:, -1, 0] == rung + 1).all()
    reached = wanted == rung + 1
    assert sample.returns == pytest.approx(SCALE * (7 * reached - TOLL), abs=1e-6)
    assert (sample.discounts == GAMMA * ~reached).all()


def test_the_rest_keep_their_real_goal_and_their_long_returns():
    sample = replayed(ladder(ends=None), 0.75, steps=3)
    rung, real, wanted = sample.observations[real_is_far(sample), -1].T
    relabelled = wanted % 100 != real
    assert relabelled.mean() == pytest.approx(0.75, abs=0.05)
    climbed = sample.next_observations[real_is_far(sample), -1, 0] - rung
    assert (set(climbed[relabelled]), set(climbed[~relabelled])) == ({1}, {1, 2, 3})
    assert (sample.discounts[real_is_far(sample)] > 0).all()


def real_is_far(sample):
    return sample.observations[:, -1, 1] > LIMIT


def test_hindsight_solves_bits_that_the_plain_learner_does_not(monkeypatch):
    monkeypatch.setenv("ARENA_COMPILE", "0")
    game = f"{BITS}:size=8"
    learner = "ddqn:hidden=64,gamma=0.7,learning_rate=0.01,target_period=10,warm_up=500,reuse=8"

    def solved(options):
        model = arena.train(game, f"{learner},{options}", steps=6000)
        return arena.match(game, model, games=100, jobs=1).standings[0].stats["solved"]

    assert solved("hindsight=0.8") > 0.8
    assert solved("hindsight=0") < 0.4


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (ladder(desired=slice(1, 3)), "of the same length"),
        (ladder(desired=slice(0, 1)), "separate parts"),
        (ladder(achieved=slice(3, 4), desired=slice(4, 5)), "separate parts"),
        (ladder(achieved=0), "must be slices"),
        (replace(nim(), goal=ladder().goal), "one player"),
    ],
)
def test_an_unsound_goal_is_refused(rules, message):
    with pytest.raises((TypeError, ValueError), match=message):
        arena.Game(rules)


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        (np.array_equal, r"one number for each of 3000 rows, not an array of the shape \(\)"),
        (lambda achieved, desired: achieved[:, 0] * np.nan, "not finite"),
        (lambda achieved, desired: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_reward_is_blamed_on_the_game(reward, message):
    with pytest.raises(arena.GameFault, match=message):
        replayed(ladder(reward=reward), 1)


@pytest.mark.parametrize(
    ("learner", "message"), [("ddqn", "needs a game that states a goal"), ("drqn", "use ddqn")]
)
def test_hindsight_is_refused_where_it_cannot_work(learner, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(toy("coin"), f"{learner}:hindsight=0.8", steps=1)


class Reach(gymnasium.Env):
    """A point on a plane. `compute_terminated` is for one pair of goals, as some real ones are."""

    point = Box(-2, 2, (2,), np.float64)
    action_space = Box(-1, 1, (2,))
    observation_space = Dict(
        [
            ("observation", Discrete(3)),
            ("desired_goal", point),
            ("mission", Text(9)),
            ("achieved_goal", point),
        ]
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.goal = self.np_random.uniform(-1, 1, (2, 2))
        return self.seen(), {}

    def step(self, action):
        self.place = np.clip(self.place + 0.3 * action, -2, 2)
        goals = self.place, self.goal, {}
        return self.seen(), self.compute_reward(*goals), self.compute_terminated(*goals), False, {}

    def seen(self):
        goals = {"achieved_goal": self.place, "desired_goal": self.goal}
        return {"observation": 1, "mission": "go", **goals}

    def compute_reward(self, achieved, desired, info):
        return -1.0 * (np.linalg.norm(achieved - desired, axis=-1) > 0.1)

    def compute_terminated(self, achieved, desired, info):
        return bool(np.linalg.norm(achieved - desired) <= 0.1)


class ReachByInfo(Reach):
    def compute_reward(self, achieved, desired, info):
        return info["speed"]


@pytest.fixture
def register(monkeypatch):
    def registered(environment):
        spec = gymnasium.envs.registration.EnvSpec("Reach-v0", environment, max_episode_steps=10)
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
        return spec.id

    return registered


def test_a_goal_dict_becomes_a_goal(register):
    rules = gym(register(Reach))
    goal, game = rules.goal, arena.Game(rules)
    batch = arena.Training(game, 0, 1, None).environments(1).batch
    (seen,), episode = batch.observations, batch._live.states[0]["episode"]
    assert seen[goal.achieved] == pytest.approx(episode.observation["achieved_goal"])
    assert seen[goal.desired] == pytest.approx(episode.observation["desired_goal"])
    achieved, desired = np.array([[[0, 0], [1, 1], [1, 0]], [[0, 0.05], [0, 0], [1, 0]]], "f4")
    for _ in range(2):  # The first call finds out which methods take batches.
        assert goal.reward(achieved, desired).tolist() == [0, -1, 0]
        assert goal.ends(achieved, desired).tolist() == [True, False, True]
    assert gym("CartPole-v1").goal is None


def test_td3_reaches_a_small_goal_only_with_hindsight(register):
    game = f"gym:{register(Reach)}"
    learner = "td3:hidden=32x32,gamma=0.7,warm_up=200,reuse=32,learning_rate=0.01,tau=0.1"

    def score(share):
        model = arena.train(game, f"{learner},hindsight={share}", steps=1500)
        return model.info.score

    assert score(0.8) > -6
    assert score(0) < -8
    with pytest.raises(arena.InputError, match="leave out reward_clip"):
        arena.train(game, "td3:hindsight=0.8,reward_clip=1", steps=1)


def test_a_reward_that_needs_the_steps_info_is_explained(register):
    goal = gym(register(ReachByInfo), reuse=True).goal
    with pytest.raises(arena.InputError, match="reads 'speed' in compute_reward"):
        goal.reward(np.zeros((2, 2)), np.zeros((2, 2)))
