"""The network as it plays: in integers, and updated from one position to the next.

    sums  = one row of `table` for each pattern, added up, + hidden_bias[seat]
    value = tanh(leaky_relu(sums) @ output[seat] + output_bias[seat])

Integer sums never drift, so a value does not depend on what was evaluated before. Both the
network and its scratch are single records: the compiler then knows every loop's length, and counts
no references to arrays, which would cost more than the arithmetic.
"""

import math
from typing import Any, TypeAlias

import numpy as np

import arena
from arena import Array
from arena_plugins.value.nnue.patterns import Patterns

Record: TypeAlias = Any

UNIT = 4096
"""The integer that stands for a weight of 1."""
LEAK_BITS = 4
"""A negative sum is halved this many times."""
LAYERS = "hidden_bias", "output", "output_bias"
"""The weights beside the table."""
_CACHE_LINE = 64


def make_record(fields: list[tuple[Any, ...]]) -> Record:
    """Zeroed, and aligned so that no row of its first field takes a cache line more."""
    kind = np.dtype(fields, align=True)
    memory = np.zeros(kind.itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + kind.itemsize].view(kind)[0]


def weight_fields(rows: int, width: int, table: type, others: type) -> list[tuple[Any, ...]]:
    layers = zip(LAYERS, [(2, width), (2, width), (2,)], strict=True)
    return [("table", table, (rows, width)), *((name, others, shape) for name, shape in layers)]


def make_network(patterns: Patterns, width: int) -> Record:
    """With weights of zero."""
    network = make_record(
        [
            *weight_fields(patterns.rows, width, np.int16, np.int32),
            ("strides", np.int32, patterns.strides.shape[1:]),
            ("lowest", np.int64),
            ("highest", np.int64),
            ("turned", np.bool_),
        ]
    )
    network["strides"], network["turned"] = patterns.strides[0], patterns.turned
    network["lowest"], network["highest"] = patterns.lowest, patterns.lowest + patterns.levels - 1
    return network


def make_accumulator(patterns: Patterns, width: int) -> Record:
    """Holds a *base* position, and the sums of one that differs from it in a few cells."""
    elements, count = patterns.elements, len(patterns.starts)
    accumulator = make_record(
        [
            *((name, np.int32, (width,)) for name in ("sums", "base_sums")),
            *((name, np.int32, (count,)) for name in ("rows", "base_rows", "changed")),
            *((name, np.uint8, (elements,)) for name in ("levels", "base_levels")),
        ]
    )
    accumulator["base_rows"] = patterns.starts
    return accumulator


def stored(network: Record) -> dict[str, Array]:
    """Most patterns never arise, and their rows of zeros are left out."""
    used = network["table"].any(axis=1)
    layers = {name: network[name] for name in LAYERS}
    return {"used": np.packbits(used), "table": network["table"][used], **layers}


def load(network: Record, weights: dict[str, Array]) -> None:
    """The reverse of `stored`."""
    network["table"][np.flatnonzero(np.unpackbits(weights["used"]))] = weights["table"]
    for name in LAYERS:
        network[name] = weights[name]


@arena.kernel
def refresh(network: Record, accumulator: Record) -> None:
    """Add up the base's rows anew, as is needed once the weights have changed."""
    table, sums = network["table"], accumulator["base_sums"]
    sums[:] = 0
    for row in accumulator["base_rows"]:
        for unit in range(len(sums)):
            sums[unit] += table[row, unit]


@arena.kernel
def set_base(network: Record, accumulator: Record, observation: Array, seat: int) -> None:
    _update(network, accumulator, observation, seat)
    _copy(accumulator["sums"], accumulator["base_sums"])
    _copy(accumulator["rows"], accumulator["base_rows"])
    _copy(accumulator["levels"], accumulator["base_levels"])


@arena.kernel
def value(network: Record, accumulator: Record, observation: Array, seat: int) -> float:
    """What the first seat can expect, from -1 to 1, with `seat` to move."""
    _update(network, accumulator, observation, seat)
    sums, bias, output = accumulator["sums"], network["hidden_bias"], network["output"]
    total = int(network["output_bias"][seat]) * UNIT
    for unit in range(len(sums)):
        hidden = np.int32(sums[unit] + bias[seat, unit])
        total += int(max(hidden, np.int32(hidden >> LEAK_BITS))) * int(output[seat, unit])
    return math.tanh(total / UNIT**2)


def _update(network: Record, accumulator: Record, observation: Array, seat: int) -> None:
    """Find a position's sums from the base's, at a cost for each pattern that differs."""
    levels, base_levels = accumulator["levels"], accumulator["base_levels"]
    rows, base_rows, changed = accumulator["rows"], accumulator["base_rows"], accumulator["changed"]
    table, strides, sums = network["table"], network["strides"], accumulator["sums"]
    _read_levels(network, observation, seat, levels)
    _copy(base_rows, rows)
    for element in range(len(levels)):
        if levels[element] != base_levels[element]:
            change = int(levels[element]) - int(base_levels[element])
            for pattern in range(len(rows)):
                rows[pattern] += change * strides[element, pattern]
    count = 0
    for pattern in range(len(rows)):  # With no branch, which would be mispredicted.
        changed[np.uint32(count)] = pattern
        count += int(rows[pattern] != base_rows[pattern])
    _copy(accumulator["base_sums"], sums)
    for index in range(count):
        place = np.uint32(changed[index])  # An unsigned index needs no test for being negative.
        new, old = np.uint32(rows[place]), np.uint32(base_rows[place])
        for unit in range(len(sums)):
            sums[unit] += int(table[new, unit]) - int(table[old, unit])


def _read_levels(network: Record, observation: Array, seat: int, levels: Array) -> None:
    lowest, highest, half = network["lowest"], network["highest"], len(levels) // 2
    for element in range(len(levels)):
        levels[element] = min(max(int(observation[element]), lowest), highest) - lowest
    if seat and network["turned"]:
        for element in range(half):
            levels[element], levels[half + element] = levels[half + element], levels[element]


def _copy(source: Array, target: Array) -> None:
    for index in range(len(target)):
        target[index] = source[index]
