from pathlib import Path

import numpy as np
import pytest

import arena
import toy_games
from arena.store.tensors import load_tensors
from arena_plugins.value.dqn.recurrent import DrqnAgent
from toy_games import toy

CORRIDOR = f"{Path(__file__).parents[2] / 'benchmarks' / 'corridor.py'}:length=6"
SMALL = (
    "drqn:hidden=16,lstm=15,gamma=0.5,learning_rate=0.01,target_period=5,batch_size=128,sequence=4,"
    "burn_in=4,reuse=4,games=32,warm_up=600,epsilon_end=0.5,epsilon_steps=1,memory=5000,device=cpu"
)
STATE_SIZE = 30


def values_along(rules, trained, observations):
    agent, states = (
        DrqnAgent(arena.Game(rules), arena.load_model(trained.path)),
        np.zeros((1, STATE_SIZE)),
    )
    for observation in observations:
        values, states = agent.step(np.array([[observation]], np.float32), states)
        yield values[0]


def checkpoint(trained):
    return load_tensors(trained.path.with_suffix(".checkpoint"))[0]


def test_it_remembers_a_sign_through_a_corridor_of_decoys():
    trained = arena.train(CORRIDOR, SMALL, steps=30_000, target=1)
    assert arena.match(CORRIDOR, trained, games=200, jobs=1).standings[0].mean_score > 0.95


@pytest.mark.parametrize(("really_ends", "least", "most"), [(False, 1.6, 3), (True, 0.9, 1.1)])
def test_a_time_limit_bootstraps_and_a_real_ending_does_not(really_ends, least, most):
    game = toy("endless", f"really_ends={really_ends}")
    trained = arena.train(game, f"{SMALL},n_step=2", steps=6000)
    _, (last,) = values_along(toy_games.endless(really_ends), trained, [[1], [1]])
    assert least < last < most


def test_targets_maximise_over_legal_actions_only():
    trained = arena.train(toy("lure"), f"{SMALL},n_step=1,prioritised=0.5", steps=4000)
    (first,) = values_along(toy_games.lure(), trained, [[1]])
    assert first == pytest.approx([0, 5], abs=0.3)


def test_the_states_stored_in_training_are_those_of_play():
    trained = arena.train(toy("counter"), SMALL, steps=1)  # Too short for any update.
    model, arrays = arena.load_model(trained.path), checkpoint(trained)
    agent = DrqnAgent(arena.Game(toy_games.counter()), model)
    _, after_one = agent.step(np.zeros((1, 1, 1), np.float32), np.zeros((1, STATE_SIZE)))
    second_steps = arrays["replay.states"][arrays["replay.ages"] == 1]
    assert len(second_steps) > 3
    np.testing.assert_allclose(second_steps, after_one.repeat(len(second_steps), 0), atol=1e-6)


def test_training_repeats_and_resumes_with_its_optimiser_and_memory():
    first, twin = (arena.train(toy("recall"), SMALL, steps=1024) for _ in range(2))
    assert arena.load_model(first.path)._content_hash == arena.load_model(twin.path)._content_hash
    before = checkpoint(twin)
    after = checkpoint(arena.train(toy("recall"), first.model, resume=True, steps=512))
    assert after["adam.0.step"] == before["adam.0.step"] + 16
    old, new = (
        arrays["replay.states"].reshape(32, -1, STATE_SIZE)[:, :40] for arrays in (before, after)
    )
    assert old.any()
    assert (old == new).all()


def test_values_do_not_depend_on_the_rest_of_the_batch():
    model = arena.load_model(arena.train(toy("spot"), SMALL, steps=1).path)
    agent, rng = DrqnAgent(arena.Game(toy_games.spot()), model), np.random.default_rng(0)
    stacks = rng.integers(256, size=(37, 1, 64), dtype=np.uint8)
    states = rng.normal(size=(37, STATE_SIZE))
    whole, part = agent.step(stacks, states), agent.step(stacks[13:20], states[13:20])
    assert (np.hstack(whole)[13:20] == np.hstack(part)).all()


def test_it_trains_against_a_pool_but_refuses_self_play():
    assert arena.train(toy("nim"), SMALL, steps=1, opponent="pool").info.opponent == "pool"
    with pytest.raises(arena.InputError, match="train it with --opponent pool"):
        arena.train(toy("nim"), SMALL, steps=1)
