"""The network as it learns: in floats, by plain SGD on one position at a time."""

import math

import numpy as np

import arena
from arena import Array
from arena_plugins.value.nnue.network import (
    LAYERS,
    LEAK_BITS,
    UNIT,
    Record,
    make_record,
    weight_fields,
)
from arena_plugins.value.nnue.patterns import Patterns

_LEAK = np.float32(0.5**LEAK_BITS)
_SUM_SPREAD, _OUTPUT_SPREAD = 0.2, 1.0  # At first: of a hidden sum, and the output vector's length.
_LARGEST = np.float32(np.iinfo(np.int16).max)


def make_learner(patterns: Patterns, width: int, rng: np.random.Generator) -> Record:
    count = len(patterns.starts)
    learner = make_record(
        [
            *weight_fields(patterns.rows, width, np.float32, np.float32),
            ("sums", np.float32, (width,)),
            ("steps", np.float32, (width,)),
            ("starts", np.int32, (count,)),
            ("rows", np.int32, (count,)),
            ("strides", np.int32, patterns.strides.shape),
            ("occupied", np.uint32, (patterns.elements,)),
            ("seen", np.uint8, (patterns.rows,)),
        ]
    )
    learner["starts"], learner["strides"] = patterns.starts, patterns.strides
    table = rng.standard_normal((patterns.rows, width), np.float32)
    learner["table"] = table * (_SUM_SPREAD / math.sqrt(count))
    learner["output"] = rng.standard_normal(width) * (_OUTPUT_SPREAD / math.sqrt(width))
    return learner


def export(learner: Record, network: Record) -> None:
    """Round the weights into the network that plays. Rows never learned from stay zero there."""
    _round_rows(learner["table"], learner["seen"], network["table"])
    for name in LAYERS:
        network[name] = np.rint(learner[name] * UNIT)


@arena.kernel
def _round_rows(table: Array, seen: Array, rounded: Array) -> None:
    for row in range(len(table)):
        if seen[row]:
            for unit in range(table.shape[1]):
                scaled = np.rint(table[row, unit] * np.float32(UNIT))
                rounded[row, unit] = np.int32(min(max(scaled, -_LARGEST), _LARGEST))


@arena.kernel
def descend(
    learner: Record, levels: Array, seats: Array, targets: Array, symmetries: Array, rate: float
) -> float:
    """One step for each position, seen in the symmetry given. Returns the mean squared error."""
    table, rows, sums, steps = learner["table"], learner["rows"], learner["sums"], learner["steps"]
    squares = 0.0
    for sample in range(len(targets)):
        seat = seats[sample]
        bias, output = learner["hidden_bias"][seat], learner["output"][seat]
        _select_rows(learner, levels, sample, symmetries[sample])
        _add_rows(table, rows, bias, sums)
        total = learner["output_bias"][seat]
        for unit in range(len(sums)):
            total += max(sums[unit], _LEAK * sums[unit]) * output[unit]
        estimate = math.tanh(total)
        error = targets[sample] - estimate
        squares += error * error
        step = np.float32(rate * error)  # By cross-entropy, so a saturated tanh still learns.
        learner["output_bias"][seat] += step
        for unit in range(len(sums)):
            passed = step if sums[unit] > 0 else step * _LEAK
            steps[unit] = passed * output[unit]
            output[unit] += passed * sums[unit]
            bias[unit] += steps[unit]
        for pattern in range(len(rows)):
            row = np.uint32(rows[pattern])
            learner["seen"][row] = 1
            for unit in range(len(steps)):
                table[row, unit] += steps[unit]
    return squares / len(targets)


def _add_rows(table: Array, rows: Array, bias: Array, sums: Array) -> None:
    for unit in range(len(sums)):
        sums[unit] = bias[unit]
    odd = len(rows) % 4
    for pattern in range(odd):
        for unit in range(len(sums)):
            sums[unit] += table[np.uint32(rows[pattern]), unit]
    for pattern in range(odd, len(rows), 4):  # So that four rows come from memory at once.
        a, b = np.uint32(rows[pattern]), np.uint32(rows[pattern + 1])
        c, d = np.uint32(rows[pattern + 2]), np.uint32(rows[pattern + 3])
        for unit in range(len(sums)):
            sums[unit] += (table[a, unit] + table[b, unit]) + (table[c, unit] + table[d, unit])


def _select_rows(learner: Record, levels: Array, sample: int, symmetry: int) -> None:
    rows, occupied, strides = learner["rows"], learner["occupied"], learner["strides"][symmetry]
    count = 0
    for element in range(len(occupied)):  # With no branch, which would be mispredicted.
        occupied[np.uint32(count)] = element
        count += int(levels[sample, element] != 0)
    for pattern in range(len(rows)):
        rows[pattern] = learner["starts"][pattern]
    for index in range(count):
        level = levels[sample, occupied[index]]
        stride = strides[occupied[index]]
        for pattern in range(len(rows)):
            rows[pattern] += level * stride[pattern]
