"""Where every game's seed and every agent's random keys come from."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from arena.engine.chance import derive_keys, text_key
from arena.engine.rules import Array


class Purpose(IntEnum):
    """The low two bits of a seed, so that seeds for different purposes can never coincide."""

    MATCH = 0
    TRAINING = 1
    VALIDATION = 2


def game_seeds(run_seed: int, rounds: range, purpose: Purpose) -> Array:
    """One seed a round, below 2**53 so that any JSON reader keeps it exact."""
    keys = derive_keys(
        text_key("seeds", run_seed, purpose.value), np.arange(rounds.start, rounds.stop)
    )
    return keys >> 11 << 2 | purpose.value


def game_keys(run_seed: int, rounds: range, labels: Sequence[str]) -> Array:
    """Keys that depend on who sits where, and not on who else is in the run."""
    return derive_keys(text_key("moves", run_seed, *labels), np.arange(rounds.start, rounds.stop))


def run_key(run_seed: int, label: str) -> int:
    return text_key("agent", run_seed, label)
