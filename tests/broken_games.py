"""One sound game, and many ways to break it. `broken("flaw")` names each."""

import random
import threading
from dataclasses import replace

import numpy as np
from gymnasium.spaces import Box, Discrete

import arena


def broken(flaw):
    return f"{__file__}:game,flaw={flaw}"


def game(flaw: str):
    return replace(SOUND, **FLAWS[flaw])


def start(state):
    state["total"] = 0


def step(state, action):
    """Add 1 or 2 to the total; whoever reaches 9 wins."""
    state["total"] += action + 1
    if state["total"] >= 9:
        state["score"][state["player"]] = 1
        state["done"] = True
    state["player"] = 1 - state["player"]


def observe(state, out):
    out[0] = state["total"]


SOUND = arena.Rules(
    players=2,
    actions=Discrete(2),
    observation=Box(0, 100, (1,), np.int8),
    start=start,
    step=step,
    observe=observe,
)


def step_then(extra):
    def both(state, action):
        step(state, action)
        extra(state)

    return {"step": both}


def showing(value):
    def show(state, out):
        out[:] = value(state)

    return {"observe": show}


def from_five(**changes):
    return step_then(lambda state: state.update(changes if state["total"] >= 5 else {}))


def stuck_at_five(state, mask):
    mask[:] = state["total"] != 5


def loop_for_ever(state):
    while state["done"]:
        pass


def keep_buffer(state, out):
    state.setdefault("kept", out)[:] = out[:] = state["total"]


def observe_and_move(state, out):
    state["looks"] = state.get("looks", 0) + 1
    out[0] = state["total"] + state["looks"] % 2


class Tally:
    """Pretends to be copied."""

    count = 0

    def __deepcopy__(self, memo):
        return self


def add_to_tally(state):
    state["tally"].count += 1


class Dice:
    def start(self, state):
        state["total"] = arena.random_int(state, 8)


def starting_with(**makers):
    return {"start": lambda state: state.update(total=0, **{k: m() for k, m in makers.items()})}


SHARED = {"moves": 0}


def start_shared(state):
    state["total"] = SHARED["moves"] = 0


def count_shared(state):
    SHARED["moves"] += 1


def overflowing(state, action):
    state["wide"] = state["narrow"] * state["narrow"]
    step(state, action)


def mistyped(state, action):
    step(state, action)
    state["total"] = int(f"{state['total']:d}")


COMPILED = {"record": {"total": np.int64, "wide": np.int64}, "constants": {"narrow": np.int8(99)}}

FLAWS = {
    "none": {},
    "bad-space": {"observation": Discrete(10)},
    "raises": step_then(lambda state: 1 // int(state["total"] - 5)),
    "hangs": step_then(loop_for_ever),
    "wrong-shape": showing(lambda state: [1, 2]),
    "third-seat": step_then(lambda state: state.update(player=2 * state["done"])),
    "nan-score": from_five(score=np.array([np.nan, 0])),
    "scalar-score": step_then(lambda state: state["done"] and state.update(score=1)),
    "stuck": {"legal": stuck_at_five},
    "out-of-bounds": {"observation": Box(0, 5, (1,))},
    "endless": {"step": lambda state, action: None},
    "own-random": showing(lambda state: random.randrange(100)),
    "string-hash": showing(lambda state: hash(f"total {state['total']}") % 100),
    "secret-chance": {"start": Dice().start},
    "global": {
        "start": start_shared,
        **step_then(count_shared),
        **showing(lambda _: SHARED["moves"]),
    },
    "looking-moves": {"observe": observe_and_move},
    "bad-evaluate": {"evaluate": lambda state: None},
    "kept-buffer": {"observe": keep_buffer},
    "fraction": {**showing(lambda state: state["total"] / 20), "observation": Box(0, 1, (1,), int)},
    "shallow-copy": {
        **starting_with(tally=Tally),
        **step_then(add_to_tally),
        **showing(lambda state: state["tally"].count),
    },
    "uncopyable": starting_with(lock=threading.Lock),
    "own-generator": starting_with(dice=lambda: random.Random(0)),
    "long-opening": {"opening_plies": 8},
    "false-proof": {"prove": lambda state, goal, table, nodes: (goal == 0, nodes)},
    "false-symmetry": {"symmetries": [arena.Symmetry(np.array([0]), np.array([1, 0]))]},
    "bad-stats": {"stats": lambda state: {"winner": "me"}},
    "bad-draw": {"draw": lambda state, surface: surface.fill("no such colour")},
    "overflow": {**COMPILED, "step": overflowing},
    "will-not-compile": {**COMPILED, "step": mistyped},
}
