import random
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from sb3_contrib import QRDQN
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import arena
from arena.testing import state_after
from arena_plugins.networks.torch_runtime import threads
from toy_games import toy


def small():
    return {"policy_kwargs": {"net_arch": [32]}, "seed": 0, "device": "cpu"}


@pytest.fixture(autouse=True)
def one_thread():
    with threads(1):
        yield


def standings(result):
    return {standing.agent: standing for standing in result.standings}


def test_ppo_trains_on_an_exported_game_and_then_plays_in_a_league(capsys):
    envs = make_vec_env(lambda: arena.gym_env("connect4", "random"), n_envs=8)
    settings = {"n_steps": 64, "batch_size": 256, "learning_rate": 3e-3}
    PPO("MlpPolicy", envs, **settings, **small()).learn(8000).save("model.zip")
    league = arena.league(
        "connect4", ["ppo=sb3:model.zip", "random", "mcts:5"], games=200, opening_plies=0, jobs=1
    )
    (pairing,) = [each for each in league.pairings if {each.a, each.b} == {"ppo", "random"}]
    assert (pairing.a, pairing.wins > 130) == ("ppo", True)
    assert standings(league)["ppo"].forfeits == 0
    assert capsys.readouterr().err.count("pickled code") == 1


@pytest.mark.parametrize(
    ("algorithm", "policy", "game", "more"),
    [
        (A2C, "MlpPolicy", "gym:CartPole-v1", {}),
        (DQN, "MlpPolicy", "flappy", {"buffer_size": 10}),
        (QRDQN, "MlpPolicy", "flappy", {"buffer_size": 10}),
        (SAC, "MlpPolicy", "gym:Pendulum-v1,max_steps=9", {"buffer_size": 10}),
        (PPO, "MlpPolicy", "gym:Pendulum-v1,max_steps=9", {"use_sde": True}),
        (PPO, "CnnPolicy", "flappy:observation=pixels", {"n_steps": 64}),
    ],
)
def test_a_model_plays_as_its_own_predict_would(algorithm, policy, game, more):
    env = arena.gym_env(game)
    model = algorithm(policy, env, **small(), **more)
    model.save("model.zip")
    arena.match(game, "sb3:model.zip", games=2, jobs=1)
    for line in arena.export():
        seen, _ = env.reset(seed=line["seed"])
        for action in line["actions"]:
            assert model.predict(seen, deterministic=True)[0] == pytest.approx(action, abs=1e-5)
            seen, *_ = env.step(action)


def test_a_model_from_gymnasium_itself_plays_through_the_bridge():
    model = PPO("MlpPolicy", gymnasium.make("FrozenLake-v1"), **small())
    model.save("model.zip")
    arena.match("gym:FrozenLake-v1", "sb3:model.zip", games=2, jobs=1)
    assert next(arena.export())["actions"][0] == model.predict(0, deterministic=True)[0]


class SmallPictures(gymnasium.Env):
    action_space, observation_space = Discrete(5), Box(0, 255, (7, 7, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 0, True, False, {}


def test_a_model_of_small_pictures_sees_them_as_in_training(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Small-v0", SmallPictures)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    model = PPO("MlpPolicy", SmallPictures(), **small())
    model.save("model.zip")
    arena.match("gym:Small-v0", "sb3:model.zip", games=30, jobs=1)
    games = list(arena.export())
    pictures = [state_after("gym:Small-v0", seed=g["seed"])["episode"].observation for g in games]
    expected, _ = model.predict(np.array(pictures), deterministic=True)
    assert [game["actions"][0] for game in games] == expected.tolist()
    assert len(set(expected)) > 1


def test_observations_are_normalised_as_in_training():
    envs = VecNormalize(make_vec_env(lambda: arena.gym_env(toy("aim"))))
    envs.obs_rms.mean[:] = 3
    model = PPO("MlpPolicy", envs, **small())
    model.save("model.zip"), envs.save("stats.pkl")
    arena.match(toy("aim"), "sb3:model.zip,normalize=stats.pkl", games=1, jobs=1)
    (line,) = arena.export()
    seen, _ = arena.gym_env(toy("aim")).reset(seed=line["seed"])
    expected, _ = model.predict(envs.normalize_obs(seen), deterministic=True)
    assert line["actions"][0] == pytest.approx(expected, rel=1e-3)


def test_a_retrained_model_replays_its_games_and_loading_reseeds_nothing(capsys):
    for seed in (0, 1):
        PPO("MlpPolicy", arena.gym_env("flappy"), seed=seed).save("model.zip")
        random.seed(5), torch.manual_seed(5)
        before = random.getstate(), torch.get_rng_state()
        arena.match("flappy", "sb3:model.zip", games=2, jobs=1, name="run")
        assert random.getstate() == before[0]
        assert np.array_equal(torch.get_rng_state(), before[1])
    assert "playing again: sb3:model.zip" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("game", "agent", "message"),
    [
        ("flappy", "sb3", "needs its option 'model'"),
        ("flappy", "sb3:absent.zip", "cannot read absent.zip"),
        ("flappy", "sb3:notes.txt", "cannot load .*notes.txt as a Stable-Baselines3 model"),
        ("flappy", "sb3:model.zip,normalize=notes.txt", "as a VecNormalize file"),
        ("2048", "sb3:model.zip", r"cannot play 2048: it observes the shape \(8,\)"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(folder, game, agent, message):
    PPO("MlpPolicy", arena.gym_env("flappy"), **small()).save("model.zip")
    (folder / "notes.txt").write_text("not a model")
    with pytest.raises(arena.InputError, match=message):
        arena.match(game, agent, jobs=1)
    assert arena.listing("runs") == []


def test_reading_its_options_does_not_import_torch():
    script = "import sys, arena_plugins.sb3; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
