"""Minecraft: visit the towers in the order of the shortest tour.

A simple habit steers straight at the next tower. Each manoeuvre is tried with that habit playing
on after it, which finds the way round obstacles and the best angle to pass a tower at.
"""

import math

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_games.minecraft import rules, world
from arena_games.minecraft.rules import BACK, BREAK, FORWARD, LEFT, RIGHT, STRIDE
from arena_plugins.scripted.tour import shortest_tour

TOWERS_AHEAD, HORIZON = 2, 80
# A manoeuvre is an action and how many steps it is held for. What is left of one after a step is
# also on the list, so a good plan is never lost.
MANOEUVRES = np.array(
    [(turn + walk, 1) for walk in (FORWARD, 0, BACK) for turn in (0, RIGHT, LEFT) if turn + walk]
    + [(turn + FORWARD, steps) for turn in (0, RIGHT, LEFT) for steps in range(2, 7)]
)


@arena.kernel
def choose(game: Game, states: States, scratch: States, actions: Array) -> None:
    for index in range(len(states)):
        route = _route(states[index])[:TOWERS_AHEAD]
        chosen, least = 0, math.inf
        for manoeuvre in range(len(MANOEUVRES)):
            action, held = MANOEUVRES[manoeuvre, 0], MANOEUVRES[manoeuvre, 1]
            scratch[0] = states[index]
            steps = _steps_to_break(game, scratch[0], route, action, held, least)
            if steps < least:
                chosen, least = action, steps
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


def _steps_to_break(
    game: Game, state: State, route: Array, action: int, held: int, enough: float
) -> float:
    """The steps that the route takes after a manoeuvre. Gives up on passing `enough`."""
    target = 0
    for step in range(HORIZON):
        x, y = route[target, 0], route[target, 1]
        game.step(state, BREAK + (action if step < held else _habit(state, x, y)))
        while state["cells"][int(route[target, 1]), int(route[target, 0])] != world.TOWER:
            target += 1
            if target == len(route):
                return step
        if step >= enough:
            return math.inf
    towers_left = len(route) - target
    return HORIZON * towers_left + _estimated_steps(state, route[target, 0], route[target, 1])


def _habit(state: State, x: float, y: float) -> int:
    bearing = _bearing(state, x, y)
    turn = 0 if abs(bearing) <= state["turn"] / 2 else RIGHT if bearing > 0 else LEFT
    return turn + (FORWARD if abs(bearing) <= max(60.0, state["turn"]) else 0)


def _estimated_steps(state: State, x: float, y: float) -> float:
    distance = math.sqrt((x - state["x"]) ** 2 + (y - state["y"]) ** 2)
    return float(distance / STRIDE + abs(_bearing(state, x, y)) / state["turn"] / 2)


def _bearing(state: State, x: float, y: float) -> float:
    """Degrees to turn right, or if negative left, to face a point."""
    heading = math.atan2(y - state["y"], x - state["x"]) / world.RADIANS
    return float((heading - state["heading"] + 180) % 360 - 180)
