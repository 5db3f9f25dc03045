"""The parts of a Monte Carlo tree search: choosing by UCT, rolling out, valuing and backing up."""

import math

import numpy as np

import arena
from arena import Array, Game, State

NODE = np.dtype(
    [
        ("total", np.float64),  # Sum of returns, for the player who chose `move`.
        ("mean", np.float64),
        ("doubt", np.float64),  # 1 / sqrt(visits). Kept, as it is read more often than it changes.
        ("visits", np.int32),
        ("move", np.int32),
        ("player", np.int32),
        ("parent", np.int32),
        ("first_child", np.int32),
        ("next_sibling", np.int32),
    ]
)
ROOT = NO_NODE = 0  # The root is nobody's child, so its index can end a list of children.
CONTINUOUS_MOVES = 16

SEAT = np.dtype(
    [
        ("score", np.float64),  # At the end of the last simulation, with any estimate.
        ("value", np.float64),  # What that was worth to the seat.
        ("lowest", np.float64),  # The range of its values so far.
        ("highest", np.float64),
    ]
)
WINS, OWN_SCORE, TEAM_SCORE = 0, 1, 2  # What the seats aim at.


def new_mask(game: Game) -> Array:
    # A length that the compiler knows lets it unroll every loop over the mask.
    return np.ones(game.action_count or CONTINUOUS_MOVES, np.bool_)


def new_seats(game: Game, aim: int) -> Array:
    seats = np.zeros(game.players, SEAT)
    for seat in range(game.players):
        seats[seat]["lowest"] = -1.0 if aim == WINS else math.inf
        seats[seat]["highest"] = 1.0 if aim == WINS else -math.inf
    return seats


def select(
    game: Game,
    state: State,
    tree: Array,
    node: int,
    spare: int,
    sqrt_logs: Array,
    seats: Array,
    mask: Array,
    exploration: float,
    noisy: bool,
) -> int:
    """The best child of `node`; or, while a legal move is untried, that move as node `spare`.

    Unless their bonuses are `noisy`, seats that choose unseen fall into step, and try the same few
    combinations of moves for ever.
    """
    _legal_moves(game, state, mask)
    untried = 0
    for move in range(len(mask)):
        untried += 1 if mask[move] else 0
    mover = seats[state["player"]]
    # Scaling by the range of values lets one `exploration` suit any game's scores.
    spread = max(mover["highest"] - mover["lowest"], 1e-9)
    bonus = exploration * spread * sqrt_logs[tree[node]["visits"]]
    best, best_bound = NO_NODE, -math.inf
    child = tree[node]["first_child"]
    while child != NO_NODE:
        if mask[tree[child]["move"]]:
            mask[tree[child]["move"]] = False
            untried -= 1
            noise = 2 * arena.random_float(state) if noisy else 1.0
            bound = tree[child]["mean"] + noise * bonus * tree[child]["doubt"]
            if bound > best_bound:
                best, best_bound = child, bound
        child = tree[child]["next_sibling"]
    if untried:
        move = arena.random_action(mask, arena.random_key(state))
        clear(tree, spare, move, state["player"], node)
        tree[spare]["next_sibling"] = tree[node]["first_child"]
        tree[node]["first_child"] = best = spare
    return best


def _legal_moves(game: Game, state: State, mask: Array) -> None:
    if game.action_count:
        game.legal(state, mask)
    else:
        mask[:] = True


def roll_out(game: Game, state: State, moves: Array, mask: Array, horizon: int) -> None:
    for _ in range(horizon):
        if state["done"]:
            break
        _legal_moves(game, state, mask)
        game.step(state, moves[arena.random_action(mask, arena.random_key(state))])


def value(game: Game, state: State, seats: Array, aim: int) -> None:
    """Set what `state` is worth to each seat."""
    estimate = 0.0 if state["done"] else game.evaluate(state)
    for seat in range(game.players):
        gains = aim == TEAM_SCORE or seat == state["player"]
        seats[seat]["score"] = state["score"][seat] + (estimate if gains else 0.0)
        seats[seat]["value"] = 0.0 if aim == WINS else seats[seat]["score"]
    for seat in range(game.players):
        own = seats[seat]
        if aim == WINS:  # The mean result against each rival, since the margin wins nothing.
            for rival in range(seat):
                lead = own["score"] - seats[rival]["score"]
                result = (np.sign(lead) if state["done"] else math.tanh(lead)) / (game.players - 1)
                own["value"] += result
                seats[rival]["value"] -= result
        else:
            own["lowest"] = min(own["lowest"], own["value"])
            own["highest"] = max(own["highest"], own["value"])


def back_up(tree: Array, node: int, seats: Array) -> None:
    while node != ROOT:
        tree[node]["visits"] += 1
        tree[node]["total"] += seats[tree[node]["player"]]["value"]
        share = 1.0 / tree[node]["visits"]
        tree[node]["mean"], tree[node]["doubt"] = tree[node]["total"] * share, math.sqrt(share)
        node = tree[node]["parent"]
    tree[ROOT]["visits"] += 1


def clear(tree: Array, node: int, move: int, player: int, parent: int) -> None:
    tree[node]["total"] = 0.0
    tree[node]["visits"] = 0
    tree[node]["move"] = move
    tree[node]["player"] = player
    tree[node]["parent"] = parent
    tree[node]["first_child"] = NO_NODE


def most_visited(tree: Array, node: int) -> int:
    best = child = tree[node]["first_child"]
    while child != NO_NODE:
        if (tree[child]["visits"], tree[child]["total"]) > (
            tree[best]["visits"],
            tree[best]["total"],
        ):
            best = child
        child = tree[child]["next_sibling"]
    return int(tree[best]["move"])
