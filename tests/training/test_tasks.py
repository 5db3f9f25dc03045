"""`Training.submit`, and the learners that use it. `test_cluster.py` runs them on Dask."""

import contextlib
import os

import numpy as np
import pytest

import arena
from arena.training.tasks import Tasks
from arena_plugins.common.replay import ReplayMemory
from arena_plugins.evolution.population import Generation
from arena_plugins.value.dqn import actors
from party_games import party
from toy_games import toy

REPORTER = """
import os
import numpy as np
import arena

def visit(training, game):
    training.kept["visits"] = training.kept.get("visits", 0) + 1
    return os.getpid(), training.kept["visits"], training.seeds(1)[0], game is training.game

class Player(arena.Agent):
    def __init__(self, game, model):
        self.game = game
    def act(self, batch):
        return batch.random_actions()

class Reporter(arena.Trainer):
    agent_class = Player
    def __init__(self, training):
        self.training = training
    def learn(self):
        tasks = [self.training.submit(visit, self.training.game, lane=0) for _ in range(2)]
        self.visits = np.array([task.result() for task in tasks])
        return 1
    def weights(self):
        return {"visits": self.visits}
    def checkpoint(self):
        return {}
"""
DRIFT = """
from gymnasium.spaces import Box, Discrete
import arena

def step(state, action):
    state["seen"] = [10 ** (3 * arena.random_float(state)) for _ in range(32)]
    state["done"], state["player"] = arena.random_int(state, 9) == 0, 1 - state["player"]

def observe(state, out):
    out[:] = state.get("seen", 0)

def game():
    return arena.Rules(
        players=2, actions=Discrete(2), observation=Box(0, 1000, (32,)), batch_size=5,
        start=lambda state: None, step=step, observe=observe,
    )
"""
RECALL = "hidden=16,warm_up=200,epsilon_steps=500,learning_rate=0.01,reuse=6,actors=2"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setenv("ARENA_COMPILE", "0")
    monkeypatch.setattr(arena.Trainer, "validation_games", 12)


@pytest.fixture
def in_this_process(monkeypatch):
    """As in an experiment's worker, where a task runs as it is submitted."""
    monkeypatch.setattr(
        "arena.api.training.training_processes", lambda *_: contextlib.nullcontext()
    )


def test_a_local_learners_lane_is_one_other_process_with_new_seeds(folder):
    (folder / "reporter.py").write_text(REPORTER)
    model = arena.train(toy("recall"), "reporter.py", steps=1)
    processes, visits, seeds, same_game = arena.load_model(model.path).weights["visits"].T
    assert processes[0] == processes[1] != os.getpid()
    assert (visits.tolist(), len({*seeds}), same_game.all()) == ([1, 2], 2, True)


@pytest.mark.parametrize(
    ("game", "learner", "opponent"),
    [
        (party("dice"), "es-agent:population=4,episodes=3", None),
        (toy("nim"), "ga-agent:population=6,episodes=3,retests=2", "random"),
        (toy("nim"), "es-agent:population=70,episodes=2,hidden=2", None),
        ("flappy", "es-agent:population=4,hidden=2", None),
    ],
)
def test_sharing_out_a_population_changes_nothing(
    game, learner, opponent, in_this_process, monkeypatch
):
    monkeypatch.setattr("arena.training.loop._STEPS_PER_COPY", 50)
    monkeypatch.setattr("arena_plugins.evolution.rehearsal._LONG_EPISODE", 0)
    whole = arena.train(game, learner, steps=300, opponent=opponent, jobs=1)
    monkeypatch.setattr(Tasks, "workers", 2)
    shared = arena.train(game, learner, steps=300, opponent=opponent, jobs=1)
    np.testing.assert_equal(*(arena.load_model(each.path).weights for each in (whole, shared)))
    assert whole.info.curve[-1].metrics == shared.info.curve[-1].metrics != {}


def test_observations_are_added_up_in_one_machines_order(folder, in_this_process, monkeypatch):
    (folder / "drift.py").write_text(DRIFT)
    sums = []

    def play(generation, *arguments, play=Generation.play_episodes):
        results = play(generation, *arguments)
        sums.append(generation.sums)
        return results

    monkeypatch.setattr(Generation, "play_episodes", play)
    for workers in (0, 1):
        monkeypatch.setattr(Tasks, "workers", workers)
        arena.train("drift.py", "es-agent:population=4,episodes=3", steps=1, opponent="random")
    np.testing.assert_equal(*sums)


def test_actors_learn_and_their_processes_change_nothing(request):
    learner = f"ddqn:frames=2,{RECALL}"
    apart = arena.load_model(arena.train(toy("recall"), learner, steps=1500).path)
    assert (apart.info.score, apart.options["prioritised"]) == (1, 0.6)
    request.getfixturevalue("in_this_process")
    together = arena.load_model(arena.train(toy("recall"), learner, steps=1500).path)
    np.testing.assert_equal(apart.weights, together.weights)
    assert apart.info.curve[-1].metrics == together.info.curve[-1].metrics


def test_actors_carry_an_lstms_state_and_resume(in_this_process):
    learner = f"drqn:lstm=16,sequence=2,burn_in=0,batch_size=64,{RECALL}"
    model = arena.train(toy("recall"), learner, steps=500)
    assert arena.train(toy("recall"), model, steps=1500, resume=True).info.score == 1


def test_actors_meet_a_pool_and_their_games_are_counted(in_this_process):
    model = arena.train(toy("nim"), "ddqn:actors=2,hidden=8", steps=500, opponent="pool")
    assert all(sum(each.training_results) > 30 for each in model.info.curve)


def test_a_lost_actors_episodes_are_not_joined_to_its_new_ones(in_this_process, monkeypatch):
    abandoned = []

    def forgetful(training, asked, epsilon, play=actors._play):
        if asked.number == 3:
            training.kept.clear()
        return play(training, asked, epsilon)

    monkeypatch.setattr(actors, "_play", forgetful)
    monkeypatch.setattr(ReplayMemory, "abandon_episodes", lambda self: abandoned.append(self.added))
    arena.train(toy("recall"), "ddqn:actors=1,hidden=2", steps=1000)
    assert abandoned == [2 * 16 * 16]


def test_each_actor_has_its_own_epsilon():
    assert actors.final_epsilons(3, 0.004) == pytest.approx([0.004, 0.04, 0.4])
    assert actors.final_epsilons(1, 0.0).tolist() == [0]
