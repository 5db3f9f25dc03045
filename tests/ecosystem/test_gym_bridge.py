import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from PIL import Image

import arena
from arena.testing import state_after


class Echo(gymnasium.Env):
    """Shows a sample of whatever space it is given, and scores the sum of its action."""

    def __init__(self, sees, acts):
        self.observation_space, self.action_space = sees, acts

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.shown = self.observation_space.sample()
        return self.shown, {}

    def step(self, action):
        assert action in self.action_space
        return self.shown, float(np.sum(action)), True, False, {}


class Forgetful(Echo):
    """Its reset leaves something behind."""

    steps = 0

    def step(self, action):
        self.steps += 1
        return self.shown, self.steps, True, False, {}


@pytest.fixture
def echo(monkeypatch):
    def register(sees=spaces.Discrete(2), acts=spaces.Discrete(2), kind=Echo):  # noqa: B008
        spec = gymnasium.envs.registration.EnvSpec("Echo-v0", lambda: kind(sees, acts))
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
        return "gym:Echo-v0"

    return register


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("CartPole-v1", {}),
        ("Pendulum-v1", {"g": 3.5}),
        ("FrozenLake-v1", {"is_slippery": False}),
        ("LunarLander-v3", {"continuous": True}),
    ],
)
def test_stored_games_score_the_same_in_gymnasium_itself(name, options):
    game = ",".join([f"gym:{name}", *(f"{key}={value}" for key, value in options.items())])
    arena.match(game, "random", games=3, jobs=1)
    for line in arena.export():
        env = gymnasium.make(name, **options)
        env.reset(seed=state_after(game, seed=line["seed"])["episode"].seed)
        kind = env.action_space.dtype
        steps = [env.step(np.array(action, kind)[()]) for action in line["actions"]]
        assert sum(float(step[1]) for step in steps) == line["scores"][0]
        assert steps[-1][2:4] == (line["ending"] == "finished", line["ending"] == "limit")


def test_pixels_come_channels_first(echo):
    game = echo(sees=spaces.Box(0, 255, (20, 30, 3), np.uint8))
    seen, _ = arena.gym_env(game).reset(seed=1)
    shown = state_after(game, seed=1)["episode"].observation
    assert (seen.dtype, seen.shape) == (np.uint8, (3, 20, 30))
    assert np.array_equal(seen[2], shown[:, :, 2])


def test_a_real_environments_pixels_change_as_it_is_played():
    env = arena.gym_env("gym:CarRacing-v3,continuous=false,reuse=false")
    first, _ = env.reset(seed=0)
    later, *_ = env.step(3)
    assert first.shape == (3, 96, 96)
    assert not np.array_equal(first, later)


def test_other_observations_are_flattened(echo):
    game = echo(sees=spaces.Dict(a=spaces.Discrete(3), b=spaces.Box(5, 6, (2,))))
    seen, _ = arena.gym_env(game).reset(seed=0)
    assert (sorted(seen[:3]), np.floor(seen[3:]).tolist()) == ([0, 0, 1], [5, 5])


@pytest.mark.parametrize(
    ("acts", "action", "score"),
    [
        (spaces.Discrete(3, start=-1), 0, -1),
        (spaces.MultiDiscrete([3, 4], start=[10, 0]), 11, 15),
        (spaces.MultiBinary(3), 5, 2),
        (spaces.Box(-1, 1, (2,), np.float64), [0.5, 7], 1.5),
        (spaces.Box(-1, 1, ()), [0.25], 0.25),
    ],
)
def test_actions_reach_the_environment_in_its_own_space(echo, acts, action, score):
    assert state_after(echo(acts=acts), [action])["score"][0] == score


def test_an_environment_that_resets_badly_is_not_reused(echo):
    arena.match(echo(kind=Forgetful), "random", games=200, jobs=1)
    assert {line["scores"][0] for line in arena.export()} == {1}


def test_a_run_is_the_same_in_worker_processes_and_can_be_drawn(folder):
    exports = []
    for jobs in (1, 2):
        arena.match("gym:CartPole-v1", "random", games=300, jobs=jobs)
        exports.append(list(arena.export()))
    assert exports[0] == exports[1]
    arena.watch("gym:CartPole-v1,max_steps=5", "random", gif="pole.gif")
    with Image.open(folder / "pole.gif") as gif:
        assert gif.n_frames > 1


@pytest.mark.parametrize(
    ("game", "agent", "message"),
    [
        ("gym", "random", "as in gym:CartPole-v1"),
        ("gym:cartpole", "random", "did you mean 'CartPole-v1'"),
        ("gym:absent:Thing-v0", "random", "cannot import 'absent'"),
        ("gym:Pendulum-v1,gg=1", "random", "did you mean 'g'"),
        ("gym:FrozenLake-v1,map_name=9x9", "random", "cannot make gym:FrozenLake-v1 with map_name"),
        ("gym:CartPole-v1,render_mode=human", "random", "arena watch"),
        ("gym:CartPole-v1", "mcts", "hands out copies"),
    ],
)
def test_bad_input_is_named(game, agent, message):
    with pytest.raises(arena.InputError, match=message):
        arena.match(game, agent)


def test_unusable_spaces_are_named(echo):
    with pytest.raises(arena.InputError, match="no array of a fixed size"):
        arena.match(echo(sees=spaces.Sequence(spaces.Discrete(2))), "random")
    with pytest.raises(arena.InputError, match="combinations of actions"):
        arena.match(echo(acts=spaces.MultiBinary(20)), "random")


def test_a_missing_box2d_says_what_to_install(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("gymnasium.envs.box2d")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "Box2D", None)
    with pytest.raises(arena.InputError, match=r"pip install \"game-ai-arena\[box2d\]\""):
        arena.match("gym:LunarLander-v3", "random")


def test_an_atari_id_leads_to_the_atari_game(cli):
    """In a process of its own, since importing ale-py registers these ids."""
    assert "as in atari:Pong" in cli("match", "gym:ALE/Pong-v5", "random", code=2).stderr
