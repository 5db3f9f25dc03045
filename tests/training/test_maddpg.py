from dataclasses import replace

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import arena
from arena.store.models import load_model
from arena.store.tensors import load_tensors
from arena_plugins.policy.maddpg.replay import TickMemory, Ticks
from arena_plugins.policy.maddpg.trainer import MaddpgOptions, MaddpgTrainer
from party_games import bids, dice, party

SMALL = {"hidden": "16", "games": 16, "warm_up": 64, "batch_size": 32, "learning_rate": 0.01}
MADDPG = "maddpg:memory=1000," + ",".join(f"{name}={value}" for name, value in SMALL.items())


def roles(continuous: bool = False):
    """Two teammates see the same, and score by the first playing low and the second high."""

    def step(state, actions):
        low, high = np.ravel(actions)
        state["score"][:] = -abs(low - 1) - abs(high - 2)
        state["done"] = True

    def legal(state, mask):
        mask[1:] = True

    return arena.Rules(
        players=2,
        actions=Box(0, 3, (1,)) if continuous else Discrete(4),
        observation=Box(0, 1, (1,)),
        simultaneous=True,
        team=True,
        start=lambda state: None,
        legal=legal,
        step=step,
        observe=lambda state, out: out.fill(1),
    )


def joint(rules):
    return arena.Training(arena.Game(rules), 0, 1, None).joint_environments(3)


def train(game, learner=MADDPG, **more):
    return arena.train(game, learner, jobs=1, **more)


def metrics_after(rules, calls, **options):
    training = arena.Training(arena.Game(rules), 0, 1, None)
    trainer = MaddpgTrainer(training, MaddpgOptions(**SMALL | options))
    for _ in range(calls):
        trainer.learn()
    return trainer.metrics()


def played(game, trained):
    arena.match(game, trained, games=1, jobs=1)
    return np.ravel(next(iter(arena.export()))["actions"])


@pytest.fixture(autouse=True)
def quick_validation(monkeypatch):
    monkeypatch.setattr(MaddpgTrainer, "validation_games", 3)
    monkeypatch.setattr(MaddpgTrainer, "validation_gap", 10_000)


@pytest.mark.parametrize(("team", "rewards"), [(False, [-1, 0, 1]), (True, [3, 3, 3])])
def test_a_joint_step_plays_a_tick_and_restarts_what_has_ended(team, rewards):
    games = joint(bids(ticks=2, team=team))
    first, last = (games.step(np.tile([0, 1, 2], (3, 1))) for _ in range(2))
    assert (first.rewards == rewards).all()
    assert (last.rewards == rewards).all()
    assert first.tick.observations.any()
    assert (first.terminated.any(), last.terminated.all()) == (False, True)
    assert not last.tick.acting.any()
    assert games.tick.acting.all()
    assert not games.tick.observations.any()


def test_seats_that_take_a_tick_off_are_neither_shown_nor_moved():
    def start(state):
        state["acting"][1] = False

    def step(state, actions):
        state["score"][:] += state["acting"] * actions
        state["acting"][:] = 1 - state["acting"]

    def observe(state, out):
        out[:] = 1 + state["player"]

    changes = {"start": start, "step": step, "observe": observe, "stats": None}
    games = joint(replace(bids(players=2), rank="score", max_steps=2, **changes))
    assert games.tick.observations[0, :, 0].tolist() == [1, 0]
    assert games.tick.legal[0].any(axis=1).tolist() == [True, False]
    first, last = (games.step(np.tile(actions, (3, 1))) for actions in ([2, 99], [99, 1]))
    assert (first.rewards[0].tolist(), last.rewards[0].tolist()) == ([2, 0], [0, 1])
    assert first.tick.observations[0, :, 0].tolist() == [0, 2]
    assert last.truncated.all()
    assert last.tick.acting[0].tolist() == [True, False]


@pytest.mark.parametrize(("continuous", "shared"), [(False, True), (True, False)])
def test_each_seat_learns_its_own_role(continuous, shared):
    game = f"{__file__}:roles,continuous={continuous}"
    trained = train(game, f"{MADDPG},shared={shared},sigma=0.5", steps=6000)
    assert played(game, trained) == pytest.approx([1, 2], abs=0.25)


def test_rivals_each_follow_their_own_value():
    game = party("bids", "ticks=1")  # The seats' values add up to 0, whatever they bid.
    assert played(game, train(game, steps=3000)).tolist() == [2, 2, 2]


def test_only_the_central_critic_can_account_for_a_rivals_action():
    central, own = (
        metrics_after(bids(players=2, ticks=1), 10, critic=critic, output_penalty=100.0)
        for critic in ("central", "own")
    )
    assert own["critic_loss"] == pytest.approx(1 / 6, rel=0.2)
    assert central["critic_loss"] < 0.01


@pytest.mark.parametrize(("really_ends", "value"), [(False, 2), (True, 1)])
def test_a_time_limit_bootstraps_and_a_real_ending_does_not(really_ends, value):
    def step(state, actions):
        state["score"][:] += 1
        state["done"] = really_ends

    metrics = metrics_after(replace(roles(), step=step, max_steps=2), 8, gamma=0.5, tau=0.5)
    assert metrics["value"] == pytest.approx(value, rel=0.05)


def test_a_replayed_stretch_stops_at_an_ending_and_at_the_newest_tick():
    def ticks(number):
        shown, half = [np.full((2, 2), number + 0.0)] * 3, np.full(2, 0.5)
        following = [each + 1 for each in shown]
        return Ticks(*shown, shown[0], shown[0], half, np.full(2, number == 4), *following)

    memory = TickMemory(arena.Game(roles()), 20, ticks(0))  # It keeps five ticks of each game.
    for number in range(7):
        memory.add(ticks(number))
    sample = memory.sample(100, np.random.default_rng(0), steps=2)
    columns = sample.seen[:, 0], sample.rewards[:, 0], sample.discounts, sample.next_seen[:, 0]
    assert set(zip(*columns, strict=True)) == {
        *((2, 3.5, 0.25, 4), (3, 5, 0.25, 5), (4, 4, 0.5, 5), (5, 8, 0.25, 7), (6, 6, 0.5, 7))
    }


def test_training_repeats_and_resumes_with_its_optimiser_and_memory():
    game = party("bids", "players=2")
    first, twin, other = (train(game, steps=512, seed=seed) for seed in (1, 1, 2))
    hashes = [load_model(each.path)._content_hash for each in (first, twin, other)]
    assert hashes[0] == hashes[1] != hashes[2]
    resumed = train(game, first, resume=True, steps=256)
    before, after = (
        load_tensors(each.path.with_suffix(".checkpoint"))[0] for each in (twin, resumed)
    )
    assert after["replay.added"] == 384
    assert after["adam.0.step"] == after["updates"] == before["updates"] + 12
    assert (after["replay.actions"][:256] == before["replay.actions"][:256]).all()


def test_a_model_has_no_actor_for_a_further_seat(uncompiled):
    trained = train("pursuit:players=2", steps=1)
    with pytest.raises(arena.ArenaError, match="networks for 2 seats, but this game has 3"):
        arena.match("pursuit:players=3", trained, games=1, jobs=1)


@pytest.mark.parametrize(
    ("game", "learner", "opponent", "message"),
    [
        (party("dice"), "maddpg", None, "several seats that move at once"),
        (party("bids", "players=1"), "maddpg", None, "several seats that move at once"),
        (party("bids"), "maddpg", "random", "takes no --opponent"),
        (party("bids"), "maddpg", "pool", "takes no --opponent"),
        (party("bids"), "maddpg:hidden=9999", None, "weights; the limit"),
    ],
)
def test_what_cannot_work_is_explained(game, learner, opponent, message):
    with pytest.raises(arena.InputError, match=message):
        train(game, learner, steps=1, opponent=opponent)


def test_joint_environments_refuse_a_game_of_turns():
    with pytest.raises(arena.InputError, match="is played in turns"):
        joint(dice())
