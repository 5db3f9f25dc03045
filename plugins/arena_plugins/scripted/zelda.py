"""Zelda: hunt the monsters while there is time, then take the key to the door.

A rollout policy walks to the goal and swings at what it meets. Each action is tried in several
futures in which that policy plays on, and the one that does best is chosen.
"""

import math

import arena
from arena import Array, Game, State, States
from arena_games.zelda import grid, rules

FUTURES, HORIZON, DISCOUNT = 20, 8, 0.9
DEATH_COST, EARLY_EXIT_COST, MOVE_COST = 100.0, 10.0, 0.1
TICKS_PER_MOVE, SPARE_TICKS = 3, 60  # The time kept for the way out, with its turns and fights.


@arena.kernel
def choose(game: Game, states: States, scratch: States, actions: Array, max_steps: int) -> None:
    for index in range(len(states)):
        state = states[index]
        to_goal = grid.distances(state, _goal(state, max_steps))
        usual, best = _rollout_action(state, to_goal), -math.inf
        for offset in range(game.action_count):
            action = (usual + offset) % game.action_count  # The rollout's action wins a tie.
            value = 0.0
            for future in range(FUTURES):
                scratch[0] = state
                scratch[0]["rng"] = arena.derive_key(state["rng"], future)
                value += _roll_out(game, scratch[0], action, to_goal)
            if value > best:
                actions[index], best = action, value


def _goal(state: State, max_steps: int) -> int:
    """The cell of the nearest monster if time allows, else that of the key or the door."""
    goal = int(state["door"] if state["has_key"] else state["key"])
    if state["steps"] + TICKS_PER_MOVE * rules.moves_to_win(state) + SPARE_TICKS < max_steps:
        from_avatar = grid.distances(state, state["avatar"])
        nearest = len(from_avatar)
        for monster in range(len(state["monster_cell"])):
            cell = int(state["monster_cell"][monster])
            if 0 < from_avatar[cell] < nearest:
                goal, nearest = cell, from_avatar[cell]
    return goal


def _rollout_action(state: State, to_goal: Array) -> int:
    if rules.has_monster(state, rules.faced_cell(state)):
        return rules.SWING
    for turns in range(grid.DIRECTIONS):
        direction = (int(state["facing"]) + turns) % grid.DIRECTIONS  # Straight on is quickest.
        cell = grid.neighbour(state, state["avatar"], direction)
        in_the_way = cell == state["door"] and to_goal[cell] > 0
        if 0 <= to_goal[cell] < to_goal[state["avatar"]] and not in_the_way:
            return rules.FIRST_MOVE + direction
    return rules.NOTHING


def _roll_out(game: Game, state: State, action: int, to_goal: Array) -> float:
    """What `action` and then a rollout earn: points soon, nearness to the goal, and survival."""
    value, weight = 0.0, 1.0
    for _ in range(HORIZON):
        before = state["score"][0]
        game.step(state, action)
        gain = state["score"][0] - before
        if state["done"] and not state["truncated"] and not rules.has_won(state):
            return value - weight * DEATH_COST
        if state["done"]:
            # Leaving by the door is no gain while the goal is still a monster.
            return value + weight * (gain if to_goal[state["avatar"]] == 0 else -EARLY_EXIT_COST)
        value += weight * (gain - MOVE_COST * to_goal[state["avatar"]])
        weight *= DISCOUNT
        action = _rollout_action(state, to_goal)
    return value
