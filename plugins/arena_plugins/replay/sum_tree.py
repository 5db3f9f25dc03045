"""Draws items in proportion to weights that keep changing, in logarithmic time."""

import numpy as np

import arena
from arena import Array


class SumTree:
    """Node `i` of `sums` is the total of nodes `2i` and `2i + 1`. The second half are the items."""

    def __init__(self, items: int) -> None:
        self.sums = np.zeros(2 * items)
        self.weights = self.sums[items:]
        """For reading only: `set` keeps the totals right."""

    def set(self, items: Array, weights: Array) -> None:
        _set(self.sums, items, weights)

    def draw(self, uniforms: Array) -> Array:
        """An item for each number in [0, 1). Never one of no weight."""
        return _draw(self.sums, uniforms)


@arena.kernel
def _set(sums: Array, items: Array, weights: Array) -> None:
    for index in range(len(items)):
        node = len(sums) // 2 + items[index]
        sums[node] = weights[index]
        while node > 1:
            node //= 2
            # Adding the change instead would let rounding errors pile up.
            sums[node] = sums[2 * node] + sums[2 * node + 1]


@arena.kernel
def _draw(sums: Array, uniforms: Array) -> Array:
    first_item = len(sums) // 2
    items = np.empty(len(uniforms), np.int64)
    for index in range(len(items)):
        node, mark = 1, uniforms[index] * sums[1]
        while node < first_item:
            left = sums[2 * node]
            goes_right = (mark >= left) & (sums[2 * node + 1] > 0)
            mark -= left * goes_right
            node = 2 * node + goes_right
        items[index] = node - first_item
    return items
