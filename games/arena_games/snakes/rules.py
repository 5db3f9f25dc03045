"""One tick of light cycles. A snake lives while its seat is `acting`.

grid[row, col]   EMPTY, WALL, WRECK or a `trail`; row 0 is the top
heads[seat]      row and column; a dead snake's is the last cell that it reached alive
facing[seat]     the direction of its last move, even a fatal one, or UNMOVED
"""

from arena import Array, State

EMPTY, WALL, WRECK = range(3)  # A wreck is where heads met.
UNMOVED = 4  # After the directions: up, right, down and left.
ROW_STEP, COL_STEP = (-1, 0, 1, 0, 0), (0, 1, 0, -1, 0)
TRAIL = 8


def trail(seat: int, direction: int) -> int:
    """A cell of a snake, with the direction in which it was entered, for drawing."""
    return TRAIL * (seat + 1) + direction


def step(state: State, actions: Array) -> None:
    seats, grid = len(state["facing"]), state["grid"]
    for seat in range(seats):
        if state["acting"][seat]:
            state["facing"][seat] = actions[seat]
    dying = 0  # A bit for each seat.
    for seat in range(seats):
        if state["acting"][seat]:
            row, col = ahead(state, seat)
            dying |= int(grid[row, col] != EMPTY) << seat
    for seat in range(seats):
        if state["acting"][seat] and not dying >> seat & 1:
            row, col = ahead(state, seat)
            if grid[row, col] == EMPTY:
                grid[row, col] = trail(seat, int(state["facing"][seat]))
                continue
            if grid[row, col] != WRECK:  # An earlier seat entered it in this tick.
                dying |= 1 << int(grid[row, col]) // TRAIL - 1
            grid[row, col] = WRECK
            dying |= 1 << seat
    _bury(state, dying)
    for seat in range(seats):
        if state["acting"][seat]:
            state["heads"][seat, 0], state["heads"][seat, 1] = ahead(state, seat)
    state["ticks"] += 1


def ahead(state: State, seat: int) -> tuple[int, int]:
    direction = state["facing"][seat]
    row, col = int(state["heads"][seat, 0]), int(state["heads"][seat, 1])
    return row + ROW_STEP[direction], col + COL_STEP[direction]


def eliminate(state: State) -> None:
    """The snake dies where it is, before the others move."""
    state["facing"][state["player"]] = UNMOVED
    _bury(state, 1 << int(state["player"]))


def _bury(state: State, dying: int) -> None:
    """Each survivor takes a point from each snake that dies now."""
    deaths = survivors = 0
    for seat in range(len(state["acting"])):
        deaths += dying >> seat & 1
        state["acting"][seat] = int(state["acting"][seat]) & ~(dying >> seat)
        survivors += int(state["acting"][seat])
    for seat in range(len(state["acting"])):
        state["score"][seat] += deaths * int(state["acting"][seat])
        state["score"][seat] -= survivors * (dying >> seat & 1)
    state["done"] = survivors < 2


def observe(state: State, out: Array) -> None:
    size = len(state["grid"])
    for row in range(size):
        for col in range(size):
            out[0, row, col] = state["grid"][row, col] != EMPTY
    for seat in range(len(state["acting"])):
        if seat == state["player"] or state["acting"][seat]:
            plane = 1 if seat == state["player"] else 2
            out[plane, state["heads"][seat, 0], state["heads"][seat, 1]] = 1
