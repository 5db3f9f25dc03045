"""Minecraft: visit the towers in the order of the shortest tour.

A rollout policy steers straight at the next tower. Each manoeuvre is tried with a rollout after
it, which finds the way round obstacles and the best angle to pass a tower at.
"""

import math

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_games.minecraft import rules, world
from arena_games.minecraft.rules import BACK, BREAK, FORWARD, LEFT, RIGHT, STRIDE

TOWERS_AHEAD, HORIZON = 2, 80
HASTE = 0.25  # What a step's delay to an earlier tower costs, beside a step's delay to the last.
WIDEST_WALKING_BEARING = 60.0
# A manoeuvre is an action, the steps that it is held for, and the steps straight on after it. What
# is left of one after a step is also on the list, so a good plan is never lost.
MANOEUVRES = np.array(
    [(FORWARD, held, 0) for held in range(1, 7)]
    + [
        (turn + FORWARD, held, on)
        for turn in (RIGHT, LEFT)
        for held in range(1, 6)
        for on in (0, 3)
    ]
    + [(turn, 1, on) for turn in (RIGHT, LEFT) for on in (0, 3)]
    + [(turn + BACK, 1, 0) for turn in (0, RIGHT, LEFT)]
)


@arena.kernel
def choose(game: Game, states: States, scratch: States, actions: Array) -> None:
    for index in range(len(states)):
        route = _route(states[index])[:TOWERS_AHEAD]
        chosen, least = 0, math.inf
        for manoeuvre in range(len(MANOEUVRES)):
            scratch[0] = states[index]
            delay = _delay(game, scratch[0], route, MANOEUVRES[manoeuvre], least)
            if delay < least:
                chosen, least = MANOEUVRES[manoeuvre, 0], delay
        scratch[0] = states[index]
        rules.step(scratch[0], BREAK + chosen)
        actions[index] = chosen + (BREAK if scratch[0]["blocks"] > states[index]["blocks"] else 0)


def _route(state: State) -> Array:
    """The centres of the standing towers, as rows of x and y, in the order to visit them."""
    towers = np.empty((rules.TOWERS - state["blocks"], 2))
    lead_ins = np.empty(len(towers))
    found = 0
    for y in range(world.SIDE):
        for x in range(world.SIDE):
            if state["cells"][y, x] == world.TOWER:
                towers[found, 0], towers[found, 1] = x + 0.5, y + 0.5
                lead_ins[found] = STRIDE * _estimated_steps(state, x + 0.5, y + 0.5)
                found += 1
    return shortest_tour(towers, lead_ins)


def _delay(game: Game, state: State, route: Array, manoeuvre: Array, enough: float) -> float:
    """The steps that the route takes after a manoeuvre. Gives up on passing `enough`."""
    action, held, straight_on = manoeuvre[0], manoeuvre[1], manoeuvre[2]
    target, delay = 0, 0.0
    for step in range(HORIZON):
        if step >= held + straight_on:
            action = _rollout_action(state, route[target, 0], route[target, 1])
        elif step >= held:
            action = FORWARD
        game.step(state, BREAK + action)
        while state["cells"][int(route[target, 1]), int(route[target, 0])] != world.TOWER:
            target += 1
            if target == len(route):
                return delay + step
            delay += HASTE * step
        if delay + step >= enough:
            return math.inf
    if target > 0:
        return delay + 2 * HORIZON
    return 3 * HORIZON + _estimated_steps(state, route[0, 0], route[0, 1])


def _rollout_action(state: State, x: float, y: float) -> int:
    """Turn towards a point, and walk unless that would only circle it."""
    bearing = _bearing(state, x, y)
    turn = 0 if abs(bearing) <= state["turn"] / 2 else RIGHT if bearing > 0 else LEFT
    can_turn = min(WIDEST_WALKING_BEARING, state["turn"] * _strides(state, x, y) / 2)
    return turn + (FORWARD if abs(bearing) <= max(can_turn, state["turn"]) else 0)


def _strides(state: State, x: float, y: float) -> float:
    dx, dy = x - state["x"], y - state["y"]
    return math.sqrt(dx * dx + dy * dy) / STRIDE


def _estimated_steps(state: State, x: float, y: float) -> float:
    return _strides(state, x, y) + abs(_bearing(state, x, y)) / float(state["turn"])


def _bearing(state: State, x: float, y: float) -> float:
    """Degrees to turn right, or if negative left, to face a point."""
    heading = math.atan2(y - state["y"], x - state["x"]) / world.RADIANS
    return float((heading - state["heading"] + 180) % 360 - 180)


def shortest_tour(points: Array, lead_ins: Array) -> Array:
    """Reorder rows of x and y by the Held-Karp method. Starting at point i costs `lead_ins[i]`."""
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
