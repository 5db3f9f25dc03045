import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import arena
from arena.store.tensors import load_tensors
from arena_plugins.common.replay import Experience
from arena_plugins.value.dqn.curiosity import Curiosity
from arena_plugins.value.dqn.options import QOptions
from toy_games import toy

SMALL = "hidden=16,batch_size=32,reuse=2,warm_up=100,memory=2000,device=cpu"


def dice():
    """Nothing scores. Action 0 shows a blank, and action 1 a random face."""

    def step(state, action):
        state["face"] = action * (2 * arena.random_float(state) - 1)

    def observe(state, out):
        out[0] = state["face"]

    return arena.Rules(
        players=1,
        actions=Discrete(2),
        observation=Box(-1, 1, (1,)),
        start=lambda state: state.update(face=0),
        step=step,
        observe=observe,
        max_steps=5,
    )


@pytest.mark.parametrize("size", [4, 300])
def test_a_new_outcome_earns_more_than_a_familiar_one_until_the_bonus_fades(size):
    rules = arena.Rules(**vars(dice()) | {"observation": Box(0, 1, (size,))})
    training = arena.Training(arena.Game(rules), 0, 1, None)
    curiosity = Curiosity(training, QOptions(curiosity=3, reward_scale=0.1))
    scaling, rooms = np.array([[0], [1]], np.float32), np.eye(size, dtype=np.float32)[:, None]

    def bonuses(before, after):
        steps = Experience(*[None] * len(Experience._fields))._replace(
            observations=rooms[before], actions=np.zeros(2, int), next_observations=rooms[after]
        )
        return curiosity.bonuses(steps, scaling)

    assert bonuses([0, 1], [1, 0]).mean() == pytest.approx(0.3)
    for _ in range(100):
        bonuses([0, 1], [1, 0])
    familiar, new = bonuses([0, 2], [1, 3])
    assert new > 100 * familiar
    training.progress = 0.75
    assert bonuses([0, 2], [1, 3]).tolist() == [0, 0]


@pytest.mark.parametrize("learner", ["ddqn", "drqn"])
def test_a_curious_learner_seeks_what_it_cannot_predict_and_reports_it(learner):
    options = f"{SMALL},curiosity=1,gamma=0,learning_rate=0.01,epsilon_steps=1,epsilon_end=0.25"
    trained = arena.train(f"{__file__}:dice", f"{learner}:{options}", steps=2000)
    arrays = load_tensors(trained.path.with_suffix(".checkpoint"))[0]
    assert not arrays["replay.rewards"].any()
    played = arrays["replay.tree"][len(arrays["replay.actions"]) :] > 0
    assert arrays["replay.actions"][played].mean() > 0.7


def test_the_forward_model_resumes():
    def updates(trained):
        return load_tensors(trained.path.with_suffix(".checkpoint"))[0]["curiosity.adam.count"]

    trained = arena.train(toy("recall"), f"ddqn:{SMALL},curiosity=1", steps=256)
    before = updates(trained)
    assert updates(arena.train(toy("recall"), trained, resume=True, steps=256)) == before + 16


def test_self_play_from_both_sides_is_refused():
    with pytest.raises(arena.InputError, match="use --opponent pool"):
        arena.train(toy("nim"), "ddqn:curiosity=1", steps=1)
