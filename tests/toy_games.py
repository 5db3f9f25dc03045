"""Tiny games, each built to expose one kind of fault. Tests name them with `toy("nim")`."""

import numpy as np
from gymnasium.spaces import Box, Discrete

import arena


def toy(name, options=""):
    return f"{__file__}:{name}{',' + options if options else ''}"


def nim(stones: int = 10, compiled: bool = False):
    """Take 1 to 3 stones; whoever takes the last wins. Leaving a multiple of 4 is the way."""

    def start(state):
        state["stones"] = stones

    def legal(state, mask):
        mask[: state["stones"]] = True

    def step(state, action):
        state["stones"] -= action + 1
        if state["stones"] == 0:
            state["score"][state["player"]] = 1
            state["score"][1 - state["player"]] = -1
            state["done"] = True
        state["player"] = 1 - state["player"]

    def observe(state, out):
        out[state["stones"]] = 1

    return arena.Rules(
        players=2,
        actions=Discrete(3),
        observation=Box(0, 1, (stones + 1,)),
        record={"stones": np.int64} if compiled else None,
        start=start,
        legal=legal,
        step=step,
        observe=observe,
    )


def again():
    """Action 0 draws. Action 1 gives the mover another turn, in which 1 wins and 0 loses."""

    def step(state, action):
        state["done"] = state["steps"] == 1 or action == 0
        if state["steps"] == 1:
            state["score"][:] = (1, -1) if action == 1 else (-1, 1)

    def observe(state, out):
        out[min(state["steps"], 1)] = 1

    return _simple(2, Discrete(2), 2, step, observe)


def endless(really_ends: bool = False, continuous: bool = False):
    """Two steps worth 1 each that look alike, ended by the step limit or by the rules."""

    def step(state, action):
        state["score"][0] += 1
        state["done"] = really_ends and state["steps"] == 1

    def observe(state, out):
        out[0] = 1

    actions = Box(-1, 1, (1,)) if continuous else Discrete(1)
    return _simple(1, actions, 1, step, observe, max_steps=2)


def counter():
    """Shows how many steps have been played, and is cut off after three."""

    def observe(state, out):
        out[0] = state["steps"]

    return _simple(1, Discrete(2), 1, lambda state, action: None, observe, max_steps=3)


def lure():
    """Action 1 pays 5 in the first of two like positions, and is illegal in the second."""

    def legal(state, mask):
        mask[0], mask[1] = True, state["steps"] == 0

    def step(state, action):
        state["score"][0] += 5 * action
        state["done"] = state["steps"] == 1 or action == 1

    def observe(state, out):
        out[0] = 1

    return _simple(1, Discrete(2), 1, step, observe, legal=legal)


def _draw_sign(state):
    state["sign"] = 2 * arena.random_int(state, 2) - 1


def aim(compiled: bool = False):
    """A continuous action scores by how near it is to half the sign shown."""

    def step(state, action):
        state["score"][0] = -abs(action[0] - state["sign"] / 2)
        state["done"] = True

    def observe(state, out):
        out[0] = state["sign"]

    record = {"sign": np.int64} if compiled else None
    return _simple(1, Box(-1, 1, (1,)), 1, step, observe, start=_draw_sign, record=record)


def stake(same_mover: bool = False):
    """The first move names a prize. The second collects it, less that move's distance from 3."""

    def step(state, action):
        if state["steps"] == 0:
            state["prize"] = action.item()
            state["player"] = 0 if same_mover else 1
        else:
            state["score"][state["player"]] = state["prize"] - abs(action.item() - 3)
            state["done"] = True

    def observe(state, out):
        out[:] = min(state["steps"], 1), state.get("prize", 0) / 6

    return _simple(2, Box(2, 6, (1, 1)), 2, step, observe)


def recall():
    """A sign is shown on the first step, and must be named on the second."""

    def step(state, action):
        if state["steps"] == 1:
            state["score"][0] = 2 * action - 1 == state["sign"]
            state["done"] = True

    def observe(state, out):
        out[0] = state["sign"] if state["steps"] == 0 else 0

    return _simple(1, Discrete(2), 1, step, observe, start=_draw_sign)


def spot():
    """One bright pixel in a dark picture. Name the half that it is in."""

    def start(state):
        state["pixel"] = arena.random_int(state, 64)

    def step(state, action):
        state["score"][0] = action == state["pixel"] // 32
        state["done"] = True

    def observe(state, out):
        out.flat[state["pixel"]] = 255

    picture = Box(0, 255, (1, 8, 8), np.uint8)
    return arena.Rules(
        players=1, actions=Discrete(2), observation=picture, start=start, step=step, observe=observe
    )


def beacon(continuous: bool = False, steps: int = 8):
    """One half of a picture is lit, and the light changes sides at each step. Name the lit half.

    The light is off at the last step, which takes memory.
    """

    def step(state, action):
        state["score"][0] += (np.sum(action) > 0) == (state["sign"] > 0)
        state["sign"] *= -1

    def observe(state, out):
        if state["steps"] != steps - 1:
            np.split(out, 2, axis=2)[state["sign"] > 0][:] = 255

    return arena.Rules(
        players=1,
        actions=Box(-1, 1, (1,)) if continuous else Discrete(2),
        observation=Box(0, 255, (3, 9, 10), np.uint8),
        start=_draw_sign,
        step=step,
        observe=observe,
        max_steps=steps,
    )


def coin(copyable: bool = True):
    """Call a coin that is tossed after the call."""

    def step(state, action):
        state["score"][0] = action == arena.random_int(state, 2)
        state["done"] = True

    return _simple(1, Discrete(2), 1, step, lambda state, out: None, copyable=copyable)


def dice_duel():
    """Two players, where a die decides which one action is legal, for six moves."""

    def roll(state):
        state["die"] = arena.random_int(state, 6)

    def legal(state, mask):
        mask[state["die"]] = True

    def step(state, action):
        state["score"][state["player"]] += action
        state["player"] = 1 - state["player"]
        state["done"] = state["steps"] == 5
        roll(state)

    nothing = lambda state, out: None  # noqa: E731
    return _simple(2, Discrete(6), 1, step, nothing, start=roll, legal=legal, opening_plies=2)


def gamble(wins_in_four: int = 1):
    """After an idle move, the second player takes a draw (0) or stakes the game on a die (1)."""

    def step(state, action):
        state["done"] = state["steps"] == 1
        if state["done"] and action == 1:
            state["score"][int(arena.random_int(state, 4) < wins_in_four)] = 1
        state["player"] = 1

    return _simple(2, Discrete(2), 1, step, lambda state, out: None)


def pennies(copyable: bool = True):
    """The second player wins by matching the first one's choice, which it is not shown."""

    def step(state, action):
        if state["player"] == 1:
            state["score"][int(action == state["choice"])] = 1
            state["done"] = True
        state["choice"], state["player"] = action, 1

    return _simple(2, Discrete(2), 1, step, lambda state, out: None, copyable=copyable)


def _simple(players, actions, inputs, step, observe, start=lambda state: None, **more):
    return arena.Rules(
        players=players,
        actions=actions,
        observation=Box(-1, 1, (inputs,)),
        start=start,
        step=step,
        observe=observe,
        **more,
    )
