"""The standard board as one integer for each set of cells, and what can be seen without search.

     .  .  .  .  .  .  .     The spare bit above each column stops a line from wrapping round.
     5 12 19 26 33 40 47     row 6
     4 11 18 25 32 39 46
     3 10 17 24 31 38 45
     2  9 16 23 30 37 44
     1  8 15 22 29 36 43
     0  7 14 21 28 35 42     row 1

A threat is an empty cell that would complete a line.
"""

from arena import State

ROWS, COLS = 6, 7
STRIDE = ROWS + 1
COLUMN = (1 << ROWS) - 1
BOTTOM = sum(1 << col * STRIDE for col in range(COLS))
BOARD = BOTTOM * COLUMN
ODD_ROWS, EVEN_ROWS = BOTTOM * 0b010101, BOTTOM * 0b101010


def stones_of(state: State, player: int) -> int:
    stones = 0
    for col in range(COLS):
        from_top = int(state["cols"][player, col])
        for row in range(ROWS):
            stones |= (from_top >> ROWS - 1 - row & 1) << col * STRIDE + row
    return stones


def playable(taken: int) -> int:
    return (taken + BOTTOM) & BOARD


def threats(stones: int, taken: int) -> int:
    cells = stones << 1 & stones << 2 & stones << 3
    cells |= _completing(stones, STRIDE)
    cells |= _completing(stones, STRIDE - 1) | _completing(stones, STRIDE + 1)
    return cells & (BOARD ^ taken)


def _completing(stones: int, step: int) -> int:
    before, after = stones << step, stones >> step
    two_before, two_after = before & stones << 2 * step, after & stones >> 2 * step
    return two_before & (stones << 3 * step | after) | two_after & (stones >> 3 * step | before)


def has_four(stones: int) -> bool:
    straight = _fours(stones, 1) | _fours(stones, STRIDE)
    return straight | _fours(stones, STRIDE - 1) | _fours(stones, STRIDE + 1) != 0


def _fours(stones: int, step: int) -> int:
    pairs = stones & stones >> step
    return pairs & pairs >> 2 * step


def safe_moves(taken: int, dangers: int) -> int:
    """The cells to play that do not lose at once to one of the rival's threats."""
    moves = playable(taken)
    forced = moves & dangers
    if forced:
        moves = 0 if forced & (forced - 1) else forced
    return moves & ~(dangers >> 1)


def ceiling(own: int, taken: int, dangers: int, moves_first: bool) -> int:
    """The most that the mover can get against a rival who always answers on top.

    These are the Claimeven and Baseinverse rules of Victor Allis's thesis. Each column's empty
    cells are paired from the top, and the rival gets the upper one of each pair. The cells left
    over are playable and even in number, so the rival answers one of them with another.
    """
    empty, now = BOARD ^ taken, playable(taken)
    lower, waiting = empty & ODD_ROWS, dangers & ~now
    if moves_first:
        fatal = waiting & EVEN_ROWS  # The game ends before any cell above these is played.
        if has_four(own | now | lower & ~(fatal << 1 | fatal << 3)):
            return 1
        return -1 if has_four(own ^ taken | empty & EVEN_ROWS & ~now) else 0
    # An odd number of cells is empty, so one column must be paired from an odd threat down.
    fatal = waiting & ODD_ROWS
    while fatal:
        cell = fatal & -fatal
        column = COLUMN << count(cell - 1) // STRIDE * STRIDE
        if not has_four(own | now | lower & ~column | empty & EVEN_ROWS & column & (cell - 1)):
            return -1
        fatal &= ~column
    return 1


def mirrored(cells: int) -> int:
    image = 0
    for col in range(COLS):
        image |= (cells >> col * STRIDE & (1 << STRIDE) - 1) << (COLS - 1 - col) * STRIDE
    return image


def count(cells: int) -> int:
    """The compiler turns this loop into one instruction."""
    total = 0
    while cells:
        cells &= cells - 1
        total += 1
    return total
