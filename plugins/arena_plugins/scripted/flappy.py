"""Flappy Bird: a depth-first search for any flight that survives what is coming."""

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_games.flappy import rules

# Frames to look ahead; pipes come every 36. Narrow gaps need the longer and slower search.
SHORT_HORIZON, LONG_HORIZON, NARROW_GAP = 26, 44, 100
BOB_HEIGHT = 56  # Pixels: a flap's rise, and a frame of falling before it.
MARGIN = 32  # Pixels beyond the top of the screen that a bird can reach.
MOTIONS = 2 * (rules.THRUST + rules.MAX_FALL_SPEED)  # Each speed, thrusting or not.


@arena.kernel
def choose(game: Game, states: States, path: States, actions: Array) -> None:
    # For each height and motion, a bit for each frame at which it is known to end in a crash.
    doomed = np.zeros((rules.HEIGHT, MOTIONS), np.int64)
    tried = np.zeros(LONG_HORIZON + 1, np.int64)
    for index in range(len(states)):
        path[0] = states[index]
        actions[index] = _search(game, path, tried, doomed)


def _search(game: Game, path: States, tried: Array, doomed: Array) -> int:
    """The first action of the longest flight from `path[0]`. Leaves `doomed` as it was: clear."""
    horizon = LONG_HORIZON if path[0]["pipe_gap"] < NARROW_GAP else SHORT_HORIZON
    frame = furthest = first = best = 0
    highest, lowest = len(doomed), -1
    tried[0] = 0
    while 0 <= frame < horizon:
        if tried[frame] == 2:
            height, motion = _place(path[frame])
            doomed[height, motion] |= 1 << frame
            highest, lowest = min(highest, height), max(lowest, height)
            frame -= 1
            continue
        action = _first_choice(path[frame]) ^ int(tried[frame])
        tried[frame] += 1
        if frame == 0:
            first = action
        path[frame + 1] = path[frame]
        bird = path[frame + 1]
        game.step(bird, action)
        if bird["truncated"]:
            frame, best = horizon, first
        elif not bird["done"] and not doomed[_place(bird)] >> frame + 1 & 1:
            frame += 1
            tried[frame] = 0
            if frame > furthest:
                furthest, best = frame, first
    doomed[highest : lowest + 1] = 0
    return best


def _first_choice(bird: State) -> int:
    """What the search tries first: to bob through the gap, on the side nearer the next one."""
    pipe = rules.next_pipe(bird)
    top, next_top = bird["pipe_top"][pipe], bird["pipe_top"][(pipe + 1) % rules.PIPES]
    room = bird["pipe_gap"] - rules.BIRD_HEIGHT
    floor = min(top + room, max(top + BOB_HEIGHT, next_top + room))
    return int(bird["y"] + bird["speed"] + 1 >= floor and not bird["thrusting"])


def _place(bird: State) -> tuple[int, int]:
    return bird["y"] + MARGIN, 2 * (bird["speed"] + rules.THRUST - 1) + int(bird["thrusting"])
