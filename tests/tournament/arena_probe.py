"""A plugin that lets a test see and slow down a run from outside, through files in one folder."""

import json
import os
import time
from pathlib import Path

import numpy as np
from gymnasium.spaces import Box, Discrete

import arena


@arena.hookimpl
def arena_games():
    return [
        arena.GameSpec("pile", "arena_probe:pile"),
        arena.GameSpec("dice", "arena_probe:dice"),
    ]


@arena.hookimpl
def arena_agents():
    return [
        arena.AgentSpec("probe", "arena_probe:Probe"),
        arena.AgentSpec("habit", "arena_probe:Habit", trainer="arena_probe:HabitTrainer"),
    ]


@arena.hookimpl
def arena_games_finished(run, games):
    _note("heard-games", ({"run": run, **game} for game in games))


@arena.hookimpl
def arena_run_finished(result):
    _note("heard-runs", [result])


def _note(name, entries):
    if (path := Path(name)).exists():
        with path.open("a") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)


def pile(stones: int = 21, most: int = 3, faulty: int = 0) -> arena.Rules:
    """Take up to `most` stones; the last wins. About one deal in `faulty` raises."""

    def start(state):
        if faulty and arena.random_int(state, faulty) == 0:
            raise ZeroDivisionError("a bad deal")
        state["left"] = stones

    def step(state, action):
        state["left"] -= action + 1
        if state["left"] <= 0:
            state["score"][state["player"]], state["score"][1 - state["player"]] = 1, -1
            state["done"] = True
        state["player"] = 1 - state["player"]

    def observe(state, out):
        out[0] = state["left"]

    return arena.Rules(
        players=2,
        actions=Discrete(most),
        observation=Box(-most, stones, (1,), np.float32),
        start=start,
        step=step,
        observe=observe,
    )


def dice() -> arena.Rules:
    """One move, which scores its number plus a roll, less 1,000 so that every score is negative."""

    def step(state, action):
        state["score"][0] = action + arena.random_int(state, 500) - 1000
        state["done"] = True

    return arena.Rules(
        players=1,
        actions=Discrete(10),
        observation=Box(0, 1, (1,), np.float32),
        start=lambda state: None,
        step=step,
        observe=lambda state, out: None,
    )


class Habit(arena.Agent):
    """Always plays the action that its model holds."""

    def __init__(self, game, model):
        super().__init__(game)
        self._action = model.weights["action"]

    def act(self, batch):
        return self._action.repeat(len(batch))


class HabitTrainer(arena.Trainer):
    def __init__(self, training):
        pass

    def learn(self):
        return 1

    def weights(self):
        return {"action": np.array([1])}

    checkpoint = weights

    def restore(self, checkpoint):
        pass


class Probe(arena.Agent):
    """Plays at random, and leaves a file in `signals` named after each process that it plays in.

    If the file `pause` is there, each move takes that many seconds. If `meet` is, each process
    but the first waits until that many more have come, and the first dawdles so that they do.
    """

    def __init__(self, game, signals: str = ""):
        super().__init__(game)
        self._signals = Path(signals)

    def act(self, batch):
        others = [path for path in self._signals.glob("pid-*") if path.name != self._own]
        (self._signals / self._own).touch()
        time.sleep(self._read("pause") * len(batch))
        if wanted := self._read("meet"):
            time.sleep(0 if others else 0.05 * len(batch))
            while others and len(list(self._signals.glob("pid-*"))) <= wanted:
                time.sleep(0.01)
        return batch.random_actions()

    @property
    def _own(self):
        return f"pid-{os.getpid()}"

    def _read(self, name):
        try:
            return float((self._signals / name).read_text() or 0)
        except FileNotFoundError:
            return 0
