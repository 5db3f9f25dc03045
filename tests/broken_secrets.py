"""Sound games with secrets or many seats, and ways to break them. `broken_secret` names each."""

import itertools
import random
from dataclasses import replace

import numpy as np
from gymnasium.spaces import Box, Discrete

import arena
from party_games import bids


def broken_secret(flaw):
    return f"{__file__}:game,flaw={flaw}"


def game(flaw: str):
    sound, changes = FLAWS[flaw]
    return replace(sound, **changes)


def deal(state, seats=range(3), deck=True):
    for seat in seats:
        state["hands"][seat] = [arena.random_int(state, 3), arena.random_int(state, 3)]
    if deck:
        state["deck"] = arena.random_int(state, 3)


def rivals(state):
    return [seat for seat in range(3) if seat != state["player"]]


def start_cards(state):
    state["hands"] = [None] * 3
    state["shown"] = arena.random_int(state, 2)
    deal(state)


def name_card(state, action):
    """Name the deck's card, to score your first. The card shown at the start is then put away."""
    seat = state["player"]
    state["score"][seat] += action + np.eye(3)[action, state["deck"]] * state["hands"][seat][0]
    state["player"], state["done"] = (seat + 1) % 3, state["steps"] == 5


def observe_hand(state, out):
    """Not the order of the cards, which `resample` keeps too."""
    for card in state["hands"][state["player"]]:
        out[card] += 1
    out[3] = state["shown"] and state["steps"] < 3


CARDS = arena.Rules(
    players=3,
    actions=Discrete(3),
    observation=Box(0, 2, (4,)),
    start=start_cards,
    step=name_card,
    observe=observe_hand,
    resample=lambda state: deal(state, rivals(state)),
    text=lambda state: str(state["hands"] if state["done"] else state["player"]),
)


def resampling_then(extra):
    return CARDS, {"resample": lambda state: (CARDS.resample(state), extra(state))}


def note_move(state, action):
    state["note"] = action
    name_card(state, 0)


def run(state, action):
    state["score"][state["player"]] += action
    pass_on(state)


def pass_on(state):
    state["turns"] += 1
    state["player"], state["done"] = (state["player"] + 1) % 3, state["turns"] == 6
    if state["turns"] > 1 and state["steps"] < state["turns"] - 2:
        state["done"] = True  # Too many seats are out.


def observe_turns(state, out):
    out[0] = state["turns"]


def start_race(state):
    state["turns"] = 0


def overflowing(state):
    state["wide"] = state["narrow"] * state["narrow"]
    pass_on(state)


RACE = arena.Rules(
    players=3,
    actions=Discrete(2),
    observation=Box(0, 6, (1,)),
    start=start_race,
    step=run,
    observe=observe_turns,
    eliminate=pass_on,
)
COMPILED = {"record": {"turns": np.int64, "wide": np.int64}, "constants": {"narrow": np.int8(99)}}
BIDS = bids()
FRAMES = itertools.count(0, 3)


def held(state):
    return max(0, int(state["_choices"][0]))


def all_but(secret):
    return {"legal": lambda state, mask: np.copyto(mask, np.arange(3) != secret(state))}


def painting(secret):
    return {"draw": lambda state, surface: surface.fill((int(50 * secret(state)), 0, 0))}


FLAWS = {
    "cards": (CARDS, {}),
    "bids": (BIDS, painting(lambda state: state["ticks"])),
    "animated": (BIDS, painting(lambda state: next(FRAMES) % 250 / 50)),
    "race": (RACE, {}),
    "nine-seats": (bids(9), {}),
    "selfish-team": (BIDS, {"team": True}),
    "no-such-stat": (BIDS, {"stats": ["tick"]}),
    "array-stat": (BIDS, {"stats": ["score"]}),
    "observes-choice": (BIDS, {"observe": lambda state, out: out.fill(held(state))}),
    "legal-by-choice": (BIDS, all_but(held)),
    "tells-choice": (BIDS, {"text": lambda state: str(held(state))}),
    "draws-choice": (BIDS, painting(held)),
    "deals-own-hand": (CARDS, {"resample": deal}),
    "legal-by-secret": (CARDS, all_but(lambda state: state["deck"])),
    "deals-scores": resampling_then(lambda state: state["score"].fill(-1)),
    "deals-turn": resampling_then(lambda state: state.update(player=rivals(state)[0])),
    "deals-nothing": (CARDS, {"resample": lambda state: None}),
    "no-resample": (CARDS, {"resample": None}),
    "keeps-deck": (CARDS, {"resample": lambda state: deal(state, rivals(state), deck=False)}),
    "keeps-one-hand": (CARDS, {"resample": lambda state: deal(state, rivals(state)[:1])}),
    "keeps-move": (CARDS, {"step": note_move}),
    "deals-by-own-random": resampling_then(lambda state: state.update(deck=random.randrange(3))),
    "deals-nonsense": resampling_then(lambda state: state.update(deck=3)),
    "tells-card": (CARDS, {"text": lambda state: str(state["hands"])}),
    "draws-card": (CARDS, painting(lambda state: state["deck"])),
    "keeps-turn": (RACE, {"eliminate": lambda state: None}),
    "passes-to-nobody": (RACE, {"eliminate": lambda state: state.update(player=-1)}),
    "eliminate-overflows": (RACE, {**COMPILED, "eliminate": overflowing}),
}
