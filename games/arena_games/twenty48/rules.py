"""2048 on any square board. `grid[row, col]` is a tile's exponent, or 0; row 0 is the top.

Tiles fall too randomly for a processor to predict, so the loops here compute instead of branching.
"""

import arena
from arena import Array, State

UP, RIGHT, DOWN, LEFT = range(4)
FOUR_ONE_IN = 10  # One new tile in this many is a 4.
WINNING_TILE = 2048


def start(state: State) -> None:
    for _ in range(2):
        _add_tile(state)


def legal(state: State, mask: Array) -> None:
    mask[UP], mask[RIGHT], mask[DOWN], mask[LEFT] = _possible_moves(state["grid"])


def _possible_moves(grid: Array) -> tuple[bool, bool, bool, bool]:
    """A row is packed into one integer, a byte a tile, so that all its tiles are tested at once."""
    size = len(grid)
    up = right = down = left = above = 0
    for row in range(size):
        tiles = 0
        for col in range(size):
            tiles |= (int(grid[row, col]) & 255) << 8 * col
        west, east = tiles & (1 << 8 * (size - 1)) - 1, tiles >> 8
        right |= _can_enter(west, east)
        left |= _can_enter(east, west)
        if row:
            up |= _can_enter(tiles, above)
            down |= _can_enter(above, tiles)
        above = tiles
    return up != 0, right != 0, down != 0, left != 0


def _can_enter(tiles: int, neighbours: int) -> int:
    blocked = _nonzero_bytes(neighbours) & _nonzero_bytes(tiles ^ neighbours)
    return _nonzero_bytes(tiles) & ~blocked


def _nonzero_bytes(packed: int) -> int:
    """The top bit of each such byte. Exponents are below 128, so no sum carries into the next."""
    return (packed + 0x7F7F7F7F7F7F) & 0x808080808080


def step(state: State, action: int) -> None:
    slide(state, action)
    if _add_tile(state) == 0:
        up, right, _, _ = _possible_moves(state["grid"])  # A full board moves both ways or neither.
        state["done"] = not (up or right)


def slide(state: State, action: int) -> None:
    """Move and merge the tiles, without adding one."""
    grid = state["grid"]
    size = len(grid)
    points = 0
    for line in range(size):
        queue = 0  # The line's tiles without gaps, a byte each, the leading one lowest.
        for depth in range(size - 1, -1, -1):
            tile = int(grid[_cell(size, action, line, depth)])
            queue = queue << 8 * (tile != 0) | tile
        for depth in range(size):
            tile = queue & 255
            merges = int((tile != 0) & (tile == queue >> 8 & 255))
            grid[_cell(size, action, line, depth)] = tile + merges
            points += 2 * merges << tile
            queue >>= 8 + 8 * merges
    state["score"][0] += points


def _cell(size: int, action: int, line: int, depth: int) -> tuple[int, int]:
    """The cell of `line` that is `depth` cells behind the edge towards which tiles move."""
    if action == UP:
        return depth, line
    if action == RIGHT:
        return line, size - 1 - depth
    if action == DOWN:
        return size - 1 - depth, line
    return line, depth


def _add_tile(state: State) -> int:
    """Returns how many cells are still empty."""
    grid = state["grid"]
    size = len(grid)
    empty = count = 0  # A bit for each empty cell.
    for row in range(size):
        for col in range(size):
            vacant = int(grid[row, col] == 0)
            empty |= vacant << row * size + col
            count += vacant
    rank, kind = divmod(arena.random_int(state, count * FOUR_ONE_IN), FOUR_ONE_IN)
    seen = chosen = 0
    for cell in range(size * size):
        seen += empty >> cell & 1
        chosen += int(seen <= rank)
    grid[chosen // size, chosen % size] = 2 if kind == 0 else 1
    return count - 1


def observe(state: State, out: Array) -> None:
    grid = state["grid"]
    for row in range(len(grid)):
        for col in range(len(grid)):
            out[row, col] = grid[row, col]


def stats(state: State) -> dict[str, float]:
    max_tile = 1 << int(state["grid"].max())
    return {"max_tile": max_tile, "won": int(max_tile >= WINNING_TILE)}
