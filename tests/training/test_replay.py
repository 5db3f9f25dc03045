import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena_games.connect4 import connect4
from arena_games.minecraft import minecraft
from arena_plugins.common.replay import ReplayMemory, SumTree
from arena_plugins.common.sequences import SequenceMemory
from toy_games import nim

GAMMA, LIMIT = 0.5, 7


def numbered():
    """Shows its episode's number, its step and its length. A step pays 1. Long ones are cut off."""

    def start(state):
        state["episode"] = arena.random_int(state, 2**20)
        state["length"] = 1 + arena.random_int(state, LIMIT + 3)

    def step(state, action):
        state["score"][0] += 1
        state["done"] = state["steps"] + 1 == state["length"]

    def observe(state, out):
        out[:] = state["episode"], state["steps"], state["length"]

    shown = Box(0, 2**20, (3,))
    return arena.Rules(
        players=1,
        actions=Discrete(2),
        observation=shown,
        start=start,
        step=step,
        observe=observe,
        max_steps=LIMIT,
    )


def fill(memory, game, turns, seed=0):
    games = arena.Training(game, seed, 1, None).environments(3, opening_plies=0)
    for _ in range(turns):
        memory.see(games.batch.observations)
        actions = games.batch.random_actions()
        after = games.step(actions)
        memory.add(actions, after.rewards, after)
    return memory


@given(frames=st.integers(1, 5), steps=st.integers(1, 9), turns=st.integers(1, 300))
def test_no_stack_or_return_spans_two_episodes_as_the_rings_go_round(frames, steps, turns):
    game = arena.Game(numbered())
    memory = fill(ReplayMemory(game, 1, 3, frames), game, turns)
    memory.abandon_episodes()
    sample = fill(memory, game, 3, seed=1).sample(2000, np.random.default_rng(0), GAMMA, steps)

    episode, now, length = sample.observations[:, -1].T
    then = sample.next_observations[:, -1, 1]
    for stacks, last in (sample.observations, now), (sample.next_observations, then):
        assert (stacks[:, :, 0] == episode[:, None]).all()
        assert (stacks[:, :, 1] == np.maximum(last[:, None] - np.arange(frames)[::-1], 0)).all()
    taken = then - now
    assert (taken >= 1).all()
    assert (taken <= steps).all()
    np.testing.assert_allclose(sample.returns, (1 - GAMMA**taken) / (1 - GAMMA))
    np.testing.assert_allclose(sample.discounts, np.where(then == length, 0, GAMMA**taken))


def test_stretches_run_their_full_length_and_a_time_limit_shows_its_last_observation():
    game = arena.Game(numbered())
    memory = fill(ReplayMemory(game, 9000, 3), game, 2000)
    sample = memory.sample(2000, np.random.default_rng(0), GAMMA, 3)
    _, now, length = sample.observations[:, -1].T
    then = sample.next_observations[:, -1, 1]
    # Only the steps of the games still in progress may fall short.
    assert (then == np.minimum(now + 3, np.minimum(length, LIMIT))).mean() > 0.99
    assert (sample.discounts[(then == LIMIT) & (length > LIMIT)] > 0).sum() > 100


@given(
    length=st.integers(1, 8),
    burn_in=st.integers(0, 4),
    steps=st.integers(1, 4),
    turns=st.integers(1, 300),
)
def test_no_sequence_spans_two_episodes_as_the_rings_go_round(length, burn_in, steps, turns):
    game = arena.Game(numbered())
    memory = fill(SequenceMemory(game, 1, 3, frames=2), game, turns)
    memory.abandon_episodes()
    fill(memory, game, 3, seed=1)
    runs = memory.sample_sequences(300, np.random.default_rng(0), length, burn_in, GAMMA, steps)

    episodes, moments = runs.observations[..., 0], runs.observations[:, :, -1, 1]
    assert (episodes == episodes[:, :1, :1]).all()
    in_order = moments[:, :1] + np.arange(moments.shape[1])
    assert (moments == np.minimum(in_order, moments[:, -1:])).all()
    flat = runs.observations.reshape(-1, 2, 3)
    assert (flat[runs.places] == runs.steps.observations).all()
    assert (flat[runs.next_places] == runs.steps.next_observations).all()
    assert (runs.next_places // moments.shape[1] == runs.places // moments.shape[1]).all()


def test_a_sequence_burns_in_from_its_stored_state_unless_it_begins_its_episode():
    game = arena.Game(numbered())
    memory = SequenceMemory(game, 9000, 3, state_size=1)
    games = arena.Training(game, 0, 1, None).environments(3)
    for _ in range(200):
        memory.see(games.batch.observations)
        memory.carry(memory.states() + 1)  # A network that counts its steps.
        after = games.step(actions := games.batch.random_actions())
        memory.add(actions, after.rewards, after)
    runs = memory.sample_sequences(500, np.random.default_rng(0), length=2, burn_in=3)

    starts = runs.observations[:, 0, 0, 1]
    assert (runs.states[:, 0] == starts).all()
    rows, columns = np.divmod(runs.places, runs.observations.shape[1])
    assert set(columns[starts[rows] == 0]) == {0, 1, 2, 3, 4}
    assert set(columns[starts[rows] > 0]) == {3, 4}


def test_a_return_changes_sign_with_the_mover():
    game = arena.Game(nim())
    memory = fill(ReplayMemory(game, 1000, 3), game, 200)
    sample = memory.sample(500, np.random.default_rng(0), GAMMA, 2)
    won_at_once = sample.observations[:, 0].argmax(axis=1) == sample.actions + 1
    assert set(sample.returns[won_at_once]) == {1}
    assert set(sample.returns[~won_at_once & (sample.discounts == 0)]) == {-GAMMA}
    assert set(memory.sample(500, np.random.default_rng(0), GAMMA).discounts) == {0, -GAMMA}


def test_a_mirrored_step_is_still_a_true_step():
    game, rng = arena.Game(connect4()), np.random.default_rng(0)
    memory = fill(ReplayMemory(game, 1000, 3), game, 100)
    actions_by_slot = set()
    for _ in range(8):
        sample = memory.sample(100, rng, GAMMA)
        before, after = (
            boards.reshape(-1, 12, 7).sum(axis=1)
            for boards in (sample.observations, sample.next_observations)
        )
        assert (after - before == np.eye(7)[sample.actions]).all()
        assert (sample.next_legal == (after < 6))[sample.discounts != 0].all()
        actions_by_slot |= set(zip(sample.slots, sample.actions, strict=True))
    assert len(actions_by_slot) > len(dict(actions_by_slot))


def test_steps_are_drawn_by_priority():
    game, rng = arena.Game(nim()), np.random.default_rng(0)
    memory = fill(ReplayMemory(game, 1000, 3), game, 1)
    slots = np.unique(memory.sample(100, rng, GAMMA).slots)
    memory.prioritise(slots, np.array([1, -9, 36]), exponent=0.5)
    _, counts = np.unique(memory.sample(20_000, rng, GAMMA).slots, return_counts=True)
    assert counts / 20_000 == pytest.approx([0.1, 0.3, 0.6], abs=0.02)


@given(st.lists(st.sampled_from([0, 1e-9, 0.1, 7, 1e9]), min_size=2).filter(any))
def test_an_item_of_no_weight_is_never_drawn(weights):
    tree = SumTree(len(weights))
    tree.set(np.arange(len(weights)), np.array(weights, float))
    assert tree.weights[tree.draw(np.append(np.linspace(0, 0.99, 50), 1 - 2**-53))].all()


def test_a_frame_is_stored_once_as_bytes():
    arrays = ReplayMemory(arena.Game(minecraft()), 10_000, 4, frames=4).arrays()
    assert sum(array.nbytes for array in arrays.values()) < 10_000 * 32 * 32 * 1.1


@pytest.mark.parametrize("learner", ["rl-mlp", "cnn-player"])
def test_a_memory_larger_than_the_machine_is_refused(learner, folder):
    with pytest.raises(arena.InputError, match=r"memory=10+ needs [\d,.]+ GB .* GB free"):
        arena.train("minecraft", f"{learner}:memory={10**11}")
    assert not list(folder.glob("home/models/*"))
