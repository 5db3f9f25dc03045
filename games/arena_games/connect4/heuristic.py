"""How promising a position is, for search."""

from arena import Array, State
from arena_games.connect4.rules import size


def evaluate(state: State) -> float:
    """Compares the lines that each player could still complete; fuller ones count for more."""
    height, width = size(state)
    mover, connect = int(state["player"]), int(state["connect"])
    balance = 0
    for row in range(height):
        balance += _line_balance(state["rows"], mover, row, 0, width, connect)
    for col in range(width):
        balance += _line_balance(state["cols"], mover, col, 0, height, connect)
    for line in range(height + width - 1):
        first, end = max(0, line - height + 1), min(width, line + 1)
        balance += _line_balance(state["rising"], mover, line, first, end, connect)
        first, end = max(0, width - 1 - line), min(width, height + width - 1 - line)
        balance += _line_balance(state["falling"], mover, line, first, end, connect)
    return balance / (abs(balance) + 100.0)


def _line_balance(lines: Array, mover: int, line: int, first: int, end: int, connect: int) -> int:
    """Sums over the windows of `connect` cells between bits `first` and `end` of one line."""
    own, other = int(lines[mover, line]), int(lines[1 - mover, line])
    if not own | other:
        return 0
    window = (1 << connect) - 1
    balance = 0
    for shift in range(first, end - connect + 1):
        mine, theirs = _count_bits(own >> shift & window), _count_bits(other >> shift & window)
        if mine == 0 or theirs == 0:
            balance += mine * mine - theirs * theirs
    return balance


def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count
