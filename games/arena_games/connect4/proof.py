"""Proves wins and draws on the standard board, by the ideas in Pascal Pons' tutorial.

Each question is a null window: can the mover force a draw (goal 0), or a win (goal 1)? The answer
is yes if some move leaves the rival short of `1 - goal`. Only moves that do not lose at once are
searched, so below the root the mover never has a win in one.
"""

import numpy as np

import arena
from arena import Array, State
from arena_games.connect4 import bitboard
from arena_games.connect4.bitboard import COLS, EVEN_ROWS, ODD_ROWS, ROWS, STRIDE

CELLS = ROWS * COLS
NO, YES, OPEN = 0, 1, 2
MIRRORED_PLIES = 12  # Later, a search seldom meets both a position and its mirror image.
CENTRALITY = 0x1356420  # A digit for each column.

# An entry of the table is a whole key, so that no two positions are confused; then the logarithm
# of the nodes that it cost; then a bit for each goal and answer that is known.
KEY_SHIFT, WORK_SHIFT = 10, 4
WORK, FACTS = 0b111111 << WORK_SHIFT, 0b1111

FRAME = np.dtype(
    [
        ("own", "i8"),
        ("taken", "i8"),
        ("key", "i8"),
        ("nodes", "i8"),  # Those left when it was opened.
        ("untried", "i8"),
        ("moves", "i8", (COLS,)),  # Each is its promise, shifted above its cell. The best is last.
    ]
)
PROMISE_SHIFT = COLS * STRIDE


@arena.kernel
def prove(state: State, goal: int, table: Array, nodes: int) -> tuple[bool, int]:
    own = bitboard.stones_of(state, int(state["player"]))
    taken = own | bitboard.stones_of(state, 1 - int(state["player"]))
    if bitboard.threats(own, taken) & bitboard.playable(taken):
        return True, nodes
    frames = np.empty(CELLS, FRAME)
    root = ply = bitboard.count(taken)
    while nodes > 0:
        nodes -= 1
        answer = _open(frames[ply], own, taken, ply, goal, table, nodes)
        while answer != OPEN:
            if ply == root:
                return answer == YES, nodes
            ply, goal = ply - 1, 1 - goal
            frame = frames[ply]
            if answer == YES and frame["untried"]:
                break
            answer = YES - answer
            _remember(table, int(frame["key"]), goal, answer, int(frame["nodes"]) - nodes)
        frame = frames[ply]
        frame["untried"] -= 1
        move = int(frame["moves"][frame["untried"]]) & bitboard.BOARD
        own, taken = int(frame["own"] ^ frame["taken"]), int(frame["taken"]) | move
        ply, goal = ply + 1, 1 - goal
    return False, -1


def _open(frame: State, own: int, taken: int, ply: int, goal: int, table: Array, nodes: int) -> int:
    """The answer, if it needs no search. Otherwise it lists the moves to try in `frame`."""
    dangers = bitboard.threats(own ^ taken, taken)
    moves = bitboard.safe_moves(taken, dangers)
    if not moves:
        return NO
    if ply >= CELLS - 2:
        return NO if goal else YES
    key = _key(own, taken, ply)
    facts = _facts(table, key)
    if facts & _fact(goal, YES):
        return YES
    if facts & _fact(goal, NO):
        return NO
    frame["own"], frame["taken"], frame["key"], frame["nodes"] = own, taken, key, nodes
    frame["untried"] = 0
    replies = 0  # Gathered without a branch, so that the reads from memory overlap.
    while moves:
        move = moves & -moves
        moves ^= move
        after = taken | move
        made = bitboard.threats(own | move, after)
        replies |= _facts(table, _key(own ^ taken, after, ply + 1))
        if not bitboard.safe_moves(after, made):
            return YES
        if bitboard.ceiling(own ^ taken, after, made, ply & 1 == 1) < 1 - goal:
            return YES
        _insert(frame, _promise(move, made, after, ply) << PROMISE_SHIFT | move)
    return YES if replies & _fact(1 - goal, NO) else OPEN


def _promise(move: int, threats: int, taken: int, ply: int) -> int:
    """Threats count twice in the rows that their owner gets when the board fills up."""
    lasting = threats & (EVEN_ROWS if ply & 1 else ODD_ROWS) & ~bitboard.playable(taken)
    col = bitboard.count(move - 1) // STRIDE
    return bitboard.count(threats) + bitboard.count(lasting) << 3 | CENTRALITY >> 4 * col & 7


def _insert(frame: State, move: int) -> None:
    place = int(frame["untried"])
    while place and frame["moves"][place - 1] > move:
        frame["moves"][place] = frame["moves"][place - 1]
        place -= 1
    frame["moves"][place] = move
    frame["untried"] += 1


def _key(own: int, taken: int, ply: int) -> int:
    key = own + taken + bitboard.BOTTOM  # In each column, the mover's stones under a marker bit.
    return min(key, bitboard.mirrored(key)) if ply < MIRRORED_PLIES else key


def _fact(goal: int, answer: int) -> int:
    return 1 << 2 * goal + answer


def _slot(table: Array, key: int) -> int:
    """The first of a pair: it keeps the costlier entry, and the second keeps the newer."""
    return (key ^ key >> 24) * 0x1E3779B97F4A7C15 >> 34 & (len(table) - 2)


def _facts(table: Array, key: int) -> int:
    slot = _slot(table, key)
    costlier, newer = int(table[slot]), int(table[slot + 1])
    facts = costlier if costlier >> KEY_SHIFT == key else 0
    return (facts | (newer if newer >> KEY_SHIFT == key else 0)) & FACTS


def _remember(table: Array, key: int, goal: int, answer: int, nodes: int) -> None:
    work = 0
    while nodes >> work:
        work += 1
    facts = _facts(table, key) | _fact(goal, answer)
    if goal == answer:  # A win is at least a draw, and less than a draw is no win.
        facts |= _fact(1 - goal, answer)
    slot, entry = _slot(table, key), key << KEY_SHIFT | work << WORK_SHIFT | facts
    costlier = int(table[slot])
    if entry & WORK >= costlier & WORK:
        table[slot], entry = entry, costlier
    table[slot + 1] = entry
