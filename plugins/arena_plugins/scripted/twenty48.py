"""2048: expectimax, which takes the best of its own moves and the mean over new tiles."""

from typing import Any, TypeAlias

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_games.twenty48 import rules

MOVES = 4
CHANCE_OF_FOUR = 1 / rules.FOUR_ONE_IN
# The heuristic value of a board. A tile's weight grows quickly with its exponent.
WEIGHTS = np.arange(40.0) ** 3.5
EMPTY_BONUS, PAIR_BONUS, DISORDER_COST, WEIGHT_COST = 30.0, 40.0, 6.0, 2.0
LOST = -1e6

# Kernels cannot recurse, so the search keeps one of these for each move that it looks ahead.
LEVEL = np.dtype(
    [
        ("legal", np.int8, (MOVES,)),
        ("move", np.int64),  # The move being valued.
        ("tile", np.int64),  # The new tile being tried after it: 2 * cell, plus 1 for a 4.
        ("total", np.float64),  # The move's value so far, as a sum weighted by chance,
        ("weight", np.float64),  # and the sum of those chances.
        ("best", np.float64),
        ("best_move", np.int64),
    ]
)
Level: TypeAlias = Any


@arena.kernel
def choose(game: Game, states: States, boards: States, actions: Array, depth: int) -> None:
    levels = np.zeros(depth, LEVEL)
    for index in range(len(states)):
        boards[0] = states[index]
        actions[index] = _search(game, boards, levels)


def _search(game: Game, boards: States, levels: Array) -> int:
    """`boards[2 * n]` is the board before level n's move, and the next one is the board after."""
    depth = 0
    _open(game, boards[0], levels[0])
    while True:
        level, after = levels[depth], 2 * depth + 1
        if level["move"] >= 0 and _next_tile(boards, after, level):
            depth += 1
            _open(game, boards[after + 1], levels[depth])
            continue
        if level["move"] >= 0:
            _offer(level, level["total"] / level["weight"])
        while _next_move(game, boards, after, level) and depth == len(levels) - 1:
            _offer(level, _heuristic(boards[after]["grid"]))
        if level["move"] == MOVES:
            if depth == 0:
                return int(level["best_move"])
            depth -= 1
            lost = level["best_move"] < 0
            value = _heuristic(boards[after - 1]["grid"]) + LOST if lost else level["best"]
            chance = CHANCE_OF_FOUR if levels[depth]["tile"] % 2 else 1 - CHANCE_OF_FOUR
            levels[depth]["total"] += chance * value
            levels[depth]["weight"] += chance


def _open(game: Game, board: State, level: Level) -> None:
    game.legal(board, level["legal"])
    level["move"] = level["best_move"] = -1
    level["best"] = -np.inf


def _next_move(game: Game, boards: States, after: int, level: Level) -> bool:
    """Play the level's next legal move into `boards[after]`, if there is one."""
    level["move"] += 1
    while level["move"] < MOVES and not level["legal"][level["move"]]:
        level["move"] += 1
    if level["move"] == MOVES:
        return False
    boards[after] = boards[after - 1]
    game.afterstate(boards[after], level["move"])
    level["tile"] = -1
    level["total"] = level["weight"] = 0.0
    return True


def _next_tile(boards: States, after: int, level: Level) -> bool:
    """Copy `boards[after]` to the next board with the next possible new tile, if there is one."""
    grid = boards[after]["grid"]
    for tile in range(level["tile"] + 1, 2 * grid.size):
        row, col = divmod(tile // 2, len(grid))
        if grid[row, col] == 0:
            level["tile"] = tile
            boards[after + 1] = boards[after]
            boards[after + 1]["grid"][row, col] = 1 + tile % 2
            return True
    return False


def _offer(level: Level, value: float) -> None:
    if value > level["best"]:
        level["best"], level["best_move"] = value, level["move"]


def _heuristic(grid: Array) -> float:
    """Favours room, tiles that are merged or about to be, and lines that only rise or only fall."""
    value = 0.0
    for line in range(len(grid)):
        row_slope = row_swing = col_slope = col_swing = 0.0
        for place in range(len(grid)):
            tile = grid[line, place]
            value += EMPTY_BONUS * (tile == 0) - WEIGHT_COST * WEIGHTS[tile]
        for place in range(len(grid) - 1):
            across = WEIGHTS[grid[line, place]] - WEIGHTS[grid[line, place + 1]]
            down = WEIGHTS[grid[place, line]] - WEIGHTS[grid[place + 1, line]]
            row_slope, row_swing = row_slope + across, row_swing + abs(across)
            col_slope, col_swing = col_slope + down, col_swing + abs(down)
            value += PAIR_BONUS * (int(across == 0) + int(down == 0))
        value -= DISORDER_COST * (row_swing - abs(row_slope) + col_swing - abs(col_slope))
    return value
