"""Othello, with a bit mask for each row, so that one method serves every size.

discs[player, row]   bit = col; row 0 is the top, and player 0 is black
moves[row]           the cells where the player to move may put a disc
"""

from arena import Array, State

DIRECTIONS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))


def start(state: State) -> None:
    half = len(state["moves"]) // 2
    state["discs"][0, half - 1] = state["discs"][1, half] = 1 << half
    state["discs"][0, half] = state["discs"][1, half - 1] = 1 << half - 1
    state["black_discs"] = state["white_discs"] = 2
    find_moves(state, 0, state["moves"])


def legal(state: State, mask: Array) -> None:
    size, any_move = len(state["moves"]), 0
    for row in range(size):
        moves = int(state["moves"][row])
        any_move |= moves
        for col in range(size):
            mask[row * size + col] = moves >> col & 1
    mask[size * size] = not any_move


def step(state: State, action: int) -> None:
    size, player = len(state["moves"]), int(state["player"]) & 1
    if action < size * size:
        flips = _place(state, player, int(action) // size, int(action) % size)
        state["black_discs"] += -flips if player else flips + 1
        state["white_discs"] += flips + 1 if player else -flips
    state["player"] = 1 - player
    if find_moves(state, 1 - player, state["moves"]):
        return
    if not find_moves(state, player, state["moves"]):
        lead = int(state["black_discs"]) - int(state["white_discs"])
        state["score"][0] = int(lead > 0) - int(lead < 0)
        state["score"][1] = int(lead < 0) - int(lead > 0)
        state["done"] = True
    for row in range(size):
        state["moves"][row] = 0


def _place(state: State, player: int, row: int, col: int) -> int:
    """Returns how many discs it turned over."""
    discs, flips = state["discs"], 0
    for down, across in DIRECTIONS:
        reach = 1
        while has_disc(state, 1 - player, row + reach * down, col + reach * across):
            reach += 1
        if has_disc(state, player, row + reach * down, col + reach * across):
            for each in range(1, reach):
                discs[0, row + each * down] ^= 1 << col + each * across
                discs[1, row + each * down] ^= 1 << col + each * across
            flips += reach - 1
    discs[player, row] |= 1 << col
    return flips


def has_disc(state: State, player: int, row: int, col: int) -> bool:
    """The cell may be one step off the board."""
    inside = 0 <= row < len(state["moves"])
    return inside and bool(int(state["discs"][player, row]) << 1 >> col + 1 & 1)


def find_moves(state: State, player: int, moves: Array) -> bool:
    """Fill `moves` with the empty cells that end a run of rival discs begun by one's own."""
    size, found = len(state["moves"]), 0
    for row in range(size):
        own, rival = int(state["discs"][player, row]), int(state["discs"][1 - player, row])
        leftward = own >> 1 & rival
        for _ in range(size - 3):
            leftward |= leftward >> 1 & rival
        # Rightwards, a carry runs through the rival's discs to the cell beyond.
        moves[row] = leftward >> 1 | (own << 1 & rival) + rival
    _sweep(state, player, moves, 0, 1)
    _sweep(state, player, moves, size - 1, -1)
    for row in range(size):
        taken = int(state["discs"][0, row] | state["discs"][1, row])
        moves[row] &= (1 << size) - 1 - taken
        found |= int(moves[row])
    return found != 0


def _sweep(state: State, player: int, moves: Array, first: int, down: int) -> None:
    """Follow the runs that go straight or slant, from the row `first` to the far edge."""
    own = left = straight = right = 0
    for index in range(len(state["moves"])):
        row = first + index * down
        moves[row] |= left >> 1 | straight | right << 1
        rival = int(state["discs"][1 - player, row])
        left = (own | left) >> 1 & rival
        straight = (own | straight) & rival
        right = (own | right) << 1 & rival
        own = int(state["discs"][player, row])


def observe(state: State, out: Array) -> None:
    size = len(state["moves"])
    for plane in range(2):
        for row in range(size):
            for col in range(size):
                out[plane, row, col] = has_disc(state, int(state["player"]) ^ plane, row, col)
