"""Where every game's seed and every agent's random keys come from."""

import secrets
from collections.abc import Iterable, Sequence
from enum import IntEnum

import numpy as np

from arena.engine.chance import derive_keys, text_key
from arena.engine.rules import Array

SHORT_SEEDS, SECRET_SEEDS = range(2**63), range(2**127, 2**128)
"""All that comes from a secret seed is hashed, since `derive_key` can be run backwards."""


class Purpose(IntEnum):
    """The low two bits of a seed, so that seeds for different purposes can never coincide."""

    MATCH = 0
    TRAINING = 1
    VALIDATION = 2


def secret_seed() -> int:
    return SECRET_SEEDS.start + secrets.randbelow(SECRET_SEEDS.stop - SECRET_SEEDS.start)


def is_secret(run_seed: int) -> bool:
    return run_seed >= SECRET_SEEDS.start


def game_seeds(run_seed: int, rounds: range, purpose: Purpose) -> Array:
    """One seed a round, below 2**53 so that any JSON reader keeps it exact."""
    return _by_round("seeds", run_seed, [purpose.value], rounds) >> 11 << 2 | purpose.value


def game_keys(run_seed: int, rounds: range, labels: Sequence[str]) -> Array:
    """Keys that depend on who sits where, and not on who else is in the run."""
    return _by_round("moves", run_seed, labels, rounds)


def run_key(run_seed: int, label: str) -> int:
    return text_key("agent", run_seed, label)


def sealed_key(run_seed: int, key: int) -> int:
    """In place of a move's own, which leads back to the keys of the rival's moves."""
    return text_key("sealed", run_seed, key)


def _by_round(kind: str, run_seed: int, more: Sequence[object], rounds: range) -> Array:
    if is_secret(run_seed):
        return _hashed((kind, run_seed, *more), rounds)
    return derive_keys(text_key(kind, run_seed, *more), np.arange(rounds.start, rounds.stop))


def _hashed(parts: Sequence[object], indices: Iterable[int]) -> Array:
    return np.array([text_key(*parts, index) for index in indices], np.int64)
