"""Random numbers that are the same interpreted, compiled and over NumPy arrays.

The generator is SplitMix cut to 62 bits: sums then fit an int64, and the low bits of a product
are the same whether it wraps around or grows into a Python integer. Stored games are replayed
from their seeds, so these functions can never change.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MASK = (1 << 62) - 1
_STRIDE = 0x1E3779B97F4A7C15


def _scramble(bits: Any) -> Any:
    """Overwrites an array, which is quicker than making new ones."""
    bits ^= bits >> 30
    bits *= 0x3F58476D1CE4E5B9
    bits &= _MASK
    bits ^= bits >> 27
    bits *= 0x14D049BB133111EB
    bits &= _MASK
    bits ^= bits >> 31
    return bits


def derive_key(key: int, index: int) -> int:
    """A new random key in [0, 2**62), independent for each `index`."""
    return int(_scramble(((int(key) & _MASK) + (((int(index) + 1) * _STRIDE) & _MASK)) & _MASK))


def derive_keys(keys: int | NDArray[np.int64], indices: int | NDArray[Any]) -> NDArray[np.int64]:
    """`derive_key` over arrays, which broadcast."""
    # Sums may wrap around, which leaves their low bits right.
    steps = (np.atleast_1d(indices).astype(np.int64, copy=False) + 1) * _STRIDE
    derived: NDArray[np.int64] = _scramble((keys + steps) & _MASK)
    return derived


def text_key(*parts: object) -> int:
    """A random key that depends only on the given strings and numbers."""
    return int.from_bytes(_hash_texts(map(str, parts)), "little") & _MASK


def text_keys(rows: Iterable[Iterable[str]]) -> NDArray[np.int64]:
    """`text_key` of each row."""
    return np.frombuffer(b"".join(map(_hash_texts, rows)), "<i8") & _MASK


def _hash_texts(texts: Iterable[str]) -> bytes:
    return hashlib.sha256("\0".join(texts).encode(errors="backslashreplace")).digest()[:8]


def random_key(state: Any) -> int:
    """Advance the state's generator and return 62 random bits."""
    counter = (int(state["rng"]) + _STRIDE) & _MASK
    state["rng"] = counter
    return int(_scramble(counter))


def random_int(state: Any, count: int) -> int:
    """A uniform integer from 0 to `count - 1`, drawn from the state's generator."""
    return random_key(state) % int(count)


def random_float(state: Any) -> float:
    """A uniform number in [0, 1), drawn from the state's generator."""
    return (random_key(state) >> 9) / 9007199254740992.0


def random_action(mask: NDArray[np.bool_], key: int) -> int:
    """The uniformly random legal action that `key` selects."""
    # The loops avoid branches, which random play would mispredict.
    fraction, all_legal = (int(key) >> 30) & 0xFFFFFFFF, True
    for action in range(len(mask)):
        all_legal &= mask[action]
    if all_legal:
        return (fraction * len(mask)) >> 32
    count = 0
    for action in range(len(mask)):
        count += 1 if mask[action] else 0
    rank = (fraction * count) >> 32
    seen = chosen = 0
    for action in range(len(mask)):
        seen += 1 if mask[action] else 0
        chosen += 1 if seen <= rank else 0
    return chosen
