"""The shortest path through a few points, by the Held-Karp method."""

import math

import numpy as np

from arena import Array


def shortest_tour(points: Array, lead_ins: Array) -> Array:
    """Reorder `points`, which are rows of x and y. Starting at point i costs `lead_ins[i]`."""
    count = len(points)
    legs = np.empty((count, count))
    for first in range(count):
        for second in range(count):
            dx, dy = points[first, 0] - points[second, 0], points[first, 1] - points[second, 1]
            legs[first, second] = math.sqrt(dx * dx + dy * dy)

    # `lengths[subset, i]`: the shortest path that starts at i and visits the points in a bit mask.
    lengths = np.full((1 << count, count), math.inf)
    for subset in range(1, len(lengths)):
        for first in range(count):
            if subset >> first & 1:
                rest = subset ^ 1 << first
                lengths[subset, first] = _cheapest(legs[first], lengths[rest])[1] if rest else 0.0

    tour = np.empty_like(points)
    subset, costs = len(lengths) - 1, lead_ins
    for stop in range(count):
        point, _ = _cheapest(costs, lengths[subset])
        tour[stop, 0], tour[stop, 1] = points[point, 0], points[point, 1]
        subset, costs = subset ^ 1 << point, legs[point]
    return tour


def _cheapest(to_point: Array, from_point: Array) -> tuple[int, float]:
    """The best point to go on to, and the length of the path through it."""
    best, least = 0, math.inf
    for point in range(len(to_point)):
        if to_point[point] + from_point[point] < least:
            best, least = point, to_point[point] + from_point[point]
    return best, least
