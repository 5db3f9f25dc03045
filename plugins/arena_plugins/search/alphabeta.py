"""Alpha-beta search with iterative deepening and a transposition table.

A value changes sign only when the mover does, so turns need not alternate. The search keeps
its own stack of frames, one per ply, because compiled kernels cannot recurse.
"""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game

MAX_DEPTH = 128
WIN = 1e9
NO_MOVE = -1
SOLVED = 1000  # The depth recorded for a value that rests on no estimate.
EXACT, AT_LEAST, AT_MOST = 0, 1, 2

ENTRY = np.dtype(
    [("key", "i8"), ("value", "f8"), ("move", "i4"), ("depth", "i2"), ("bound", "i2")], align=True
)
FRAME = np.dtype(
    [
        ("key", "i8"),
        ("alpha", "f8"),  # The window that the frame was opened with.
        ("beta", "f8"),
        ("best", "f8"),  # Like the window, signed for the player to move in this frame.
        ("sign", "f8"),  # 1 where the root player moves, otherwise -1.
        ("best_move", "i8"),
        ("move", "i8"),  # The move being searched.
        ("first_move", "i8"),  # The table's suggestion.
        ("estimated", "i8"),  # Whether any line below was cut short by the depth.
    ]
)


class AlphaBeta(arena.Agent):
    """Deepens until it has visited `nodes` positions, reached `depth` or solved the game."""

    def __init__(
        self,
        game: Game,
        nodes: Annotated[int, Field(ge=1, le=1_000_000_000)] | None = None,
        depth: Annotated[int, Field(ge=1, le=MAX_DEPTH)] | None = None,
    ) -> None:
        self.game = game
        self.nodes = nodes or (1_000_000_000 if depth else 2000)
        self.depth = depth or MAX_DEPTH
        likely_nodes = min(self.nodes, game.action_count**self.depth)
        self.table = np.zeros(1 << min(likely_nodes.bit_length(), 20), ENTRY)
        self.frames = np.zeros(self.depth + 1, FRAME)
        self.path = game.blank_states(self.depth + 1)

    def act(self, batch: arena.Batch) -> Array:
        actions = np.empty(len(batch), np.int64)
        for index in range(len(batch)):
            # A table kept between moves would make one game depend on the others in its batch.
            self.table.view(np.uint8).fill(0)
            self.path[0] = batch.states[index]
            actions[index] = _deepen(self.game, self.path, self.frames, self.table, self.nodes)
        return actions


@blames_game
@arena.kernel
def _deepen(game: Game, path: States, frames: Array, table: Array, nodes: int) -> int:
    untried = np.zeros((len(frames), game.action_count), np.bool_)
    # How often each move has refuted others. It starts as noise, which breaks ties at random.
    history = np.empty((2, game.action_count))
    for move in range(game.action_count):
        history[0, move] = history[1, move] = arena.random_float(path[0])
    choice = NO_MOVE
    for depth in range(1, len(frames)):
        nodes = _search(game, path, frames, table, untried, history, depth, nodes)
        if nodes < 0 and depth > 1:
            break
        choice = int(frames[0]["best_move"])
        if not frames[0]["estimated"] or abs(frames[0]["best"]) > WIN / 2:
            break
    return choice


def _search(
    game: Game,
    path: States,
    frames: Array,
    table: Array,
    untried: Array,
    history: Array,
    depth: int,
    nodes: int,
) -> int:
    """Leaves the result in `frames[0]`. Returns the nodes left: negative if it had to give up."""
    root = int(path[0]["player"])
    ply = 0
    _open(game, path[0], frames[0], untried[0], table, 1.0, -math.inf, math.inf)
    while nodes >= 0 or depth == 1:
        frame = frames[ply]
        move = _next_move(frame, untried[ply], history[path[ply]["player"]])
        if move == NO_MOVE:
            _remember(table, frame, depth - ply)
            if frame["best"] >= frame["beta"]:
                history[path[ply]["player"], frame["best_move"]] += (depth - ply) ** 2
            if ply == 0:
                break
            ply -= 1
            _report(frames[ply], frame["best"] * frame["sign"], frame["estimated"])
            continue

        nodes -= 1
        path[ply + 1] = path[ply]
        child = path[ply + 1]
        game.step(child, move)
        if child["done"] or ply + 1 == depth:
            _report(frame, _leaf_value(game, child, root), 0 if child["done"] else 1)
            continue
        sign = 1.0 if child["player"] == root else -1.0
        alpha, beta = max(frame["alpha"], frame["best"]), frame["beta"]
        if sign != frame["sign"]:
            alpha, beta = -beta, -alpha
        entry = _open(game, child, frames[ply + 1], untried[ply + 1], table, sign, alpha, beta)
        if _settles(entry, frames[ply + 1], depth - ply - 1):
            _report(frame, entry["value"] * sign, 0 if entry["depth"] == SOLVED else 1)
        else:
            ply += 1
    return nodes


def _open(
    game: Game,
    state: State,
    frame: State,
    untried: Array,
    table: Array,
    sign: float,
    alpha: float,
    beta: float,
) -> State:
    """Begin searching `state`. Returns its slot in the table, which may hold another position."""
    key = game.position_key(state)
    entry = table[key & (len(table) - 1)]
    game.legal(state, untried)
    frame["key"] = key
    frame["alpha"], frame["beta"], frame["best"], frame["sign"] = alpha, beta, -math.inf, sign
    frame["first_move"] = entry["move"] if entry["key"] == key else NO_MOVE
    frame["estimated"] = 0
    return entry


def _settles(entry: State, frame: State, depth: int) -> bool:
    if entry["key"] != frame["key"] or entry["depth"] < depth:
        return False
    if entry["bound"] == AT_LEAST:
        return bool(entry["value"] >= frame["beta"])
    return bool(entry["bound"] == EXACT or entry["value"] <= frame["alpha"])


def _next_move(frame: State, untried: Array, history: Array) -> int:
    """The most promising move not yet searched, or NO_MOVE if none can matter."""
    if frame["best"] >= frame["beta"]:
        return NO_MOVE
    move = int(frame["first_move"])
    if move == NO_MOVE or not untried[move]:
        move, promise = NO_MOVE, -1.0
        for candidate in range(len(untried)):
            if untried[candidate] and history[candidate] > promise:
                move, promise = candidate, history[candidate]
    if move != NO_MOVE:
        untried[move] = False
    frame["move"] = move
    return move


def _report(frame: State, value: float, estimated: int) -> None:
    """Tell a frame what its current move is worth to the root player."""
    frame["estimated"] |= estimated
    if value * frame["sign"] > frame["best"]:
        frame["best"], frame["best_move"] = value * frame["sign"], frame["move"]


def _remember(table: Array, frame: State, depth: int) -> None:
    entry = table[frame["key"] & (len(table) - 1)]
    entry["key"], entry["value"], entry["move"] = frame["key"], frame["best"], frame["best_move"]
    entry["depth"] = depth if frame["estimated"] else SOLVED
    if frame["best"] >= frame["beta"]:
        entry["bound"] = AT_LEAST
    else:
        entry["bound"] = AT_MOST if frame["best"] <= frame["alpha"] else EXACT


def _leaf_value(game: Game, state: State, root: int) -> float:
    lead = float(state["score"][root] - state["score"][1 - root])
    if state["done"]:
        return float(np.sign(lead) * (WIN - state["steps"]))  # Win soon, and lose late.
    estimate = float(game.evaluate(state))
    return lead + (estimate if state["player"] == root else -estimate)
