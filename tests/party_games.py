"""Tiny games with many seats, simultaneous moves or secrets. Tests name them with `party`."""

import numpy as np
from gymnasium.spaces import Box, Discrete

import arena


def party(name, options=""):
    return f"{__file__}:{name}{',' + options if options else ''}"


def dice(players: int = 3, turns: int = 2, luck: int = 6, by_score: bool = False):
    """In turn, each seat scores its action, 0 to 2, and a roll of a die with `luck` sides."""

    def step(state, action):
        state["score"][state["player"]] += action + arena.random_int(state, luck)
        state["player"] = (state["player"] + 1) % players
        state["done"] = state["steps"] + 1 == players * turns

    return arena.Rules(
        players=players,
        actions=Discrete(3),
        observation=Box(0, 1, (1,)),
        start=lambda state: None,
        step=step,
        observe=lambda state, out: None,
        rank="score" if by_score else None,
    )


def bids(
    players: int = 3,
    ticks: int = 3,
    compiled: bool = False,
    eliminates: bool = False,
    team: bool = False,
):
    """All bid 0 to 2 at once, and each scores its bid; a team scores them all."""

    def start(state):
        state["ticks"] = 0

    def step(state, actions):
        for seat in range(players):
            if state["acting"][seat] and team:
                state["score"][:] += actions[seat]
            elif state["acting"][seat]:
                state["score"][seat] += actions[seat]
        state["ticks"] += 1
        state["done"] = state["ticks"] == ticks

    def observe(state, out):
        out[:] = state["score"]

    def eliminate(state):
        """Arena itself stops asking that seat."""

    return arena.Rules(
        players=players,
        actions=Discrete(3),
        observation=Box(0, 2 * ticks * players, (players,)),
        record={"ticks": np.int64} if compiled else None,
        simultaneous=True,
        team=team,
        start=start,
        step=step,
        observe=observe,
        eliminate=eliminate if eliminates else None,
        stats=["ticks"],
    )


def guess(compiled: bool = False):
    """Each seat holds one of ten cards, and scores by naming the other's."""

    def start(state):
        if not compiled:
            state["cards"] = np.zeros(2, np.int64)
        for seat in range(2):
            state["cards"][seat] = arena.random_int(state, 10)

    def step(state, action):
        seat = state["player"]
        state["score"][seat] = action == state["cards"][1 - seat]
        state["player"], state["done"] = 1 - seat, seat == 1

    def observe(state, out):
        out[state["cards"][state["player"]]] = 1

    def resample(state):
        state["cards"][1 - state["player"]] = arena.random_int(state, 10)

    return arena.Rules(
        players=2,
        actions=Discrete(10),
        observation=Box(0, 1, (10,)),
        record={"cards": (np.int64, (2,))} if compiled else None,
        start=start,
        step=step,
        observe=observe,
        resample=resample,
    )
