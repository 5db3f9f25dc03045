"""One tick of the chase. `hunters` and `prey` hold cells, and a caught prey is NOWHERE."""

from collections.abc import Callable

import arena
from arena import Array, State
from arena_games.pursuit.grid import ACTIONS, FAR, NOWHERE, STAY, Field

PANIC = 5  # One move of a prey in this many is random.
MOVER, ALLIES, PREY, WALLS = range(4)

WithArray = Callable[[State, Array], None]


def on(field: Field) -> tuple[Callable[[State], None], WithArray, WithArray, WithArray]:
    """`start`, `legal`, `step` and `observe`. The field is compiled in, to keep states small."""
    walls, targets, distances, quarters = field

    def start(state: State) -> None:
        corner = arena.random_int(state, 4)
        _scatter(state, state["hunters"], quarters[corner])
        _scatter(state, state["prey"], quarters[(corner + 2) % 4])

    def legal(state: State, mask: Array) -> None:
        for action in range(ACTIONS):
            mask[action] = targets[state["hunters"][state["player"]], action] != NOWHERE

    def flee(state: State, cell: int) -> int:
        """Ties are broken at random, and to a prey in panic all its neighbours tie."""
        panics = arena.random_int(state, PANIC) == 0
        best = safest = NOWHERE
        ties = 0
        for action in range(STAY):
            target = int(targets[cell, action])
            if target == NOWHERE:
                continue
            safety = 0 if panics else to_nearest(distances, target, state["hunters"])
            if safety > safest:
                best, safest, ties = target, safety, 1
            elif safety == safest:
                ties += 1
                if arena.random_int(state, ties) == 0:
                    best = target
        return best

    def step(state: State, actions: Array) -> None:
        for prey in range(len(state["prey"])):
            if state["prey"][prey] != NOWHERE:
                state["prey"][prey] = flee(state, state["prey"][prey])
        for seat in range(len(state["hunters"])):
            state["hunters"][seat] = targets[state["hunters"][seat], actions[seat]]
        _catch(state)
        state["ticks"] += 1

    def observe(state: State, out: Array) -> None:
        size = len(walls)
        for row in range(size):
            for col in range(size):
                out[WALLS, row, col] = walls[row, col]
        for seat in range(len(state["hunters"])):
            row, col = divmod(int(state["hunters"][seat]), size)
            out[MOVER if seat == state["player"] else ALLIES, row, col] = 1
        for prey in range(len(state["prey"])):
            if state["prey"][prey] != NOWHERE:
                row, col = divmod(int(state["prey"][prey]), size)
                out[PREY, row, col] = 1

    return start, legal, step, observe


def to_nearest(distances: Array, cell: int, others: Array) -> int:
    """The moves from `cell` to the nearest of `others`."""
    moves = FAR
    for index in range(len(others)):
        moves = min(moves, int(distances[cell, others[index]]))
    return moves


def _scatter(state: State, cells: Array, allowed: Array) -> None:
    """Fill `cells` with different ones among those `allowed`."""
    placed = 0
    while placed < len(cells):
        cell = cells[placed] = arena.random_int(state, len(allowed))
        if allowed[cell] and not _holds(cells[:placed], cell):
            placed += 1


def _catch(state: State) -> None:
    for prey in range(len(state["prey"])):
        if _holds(state["hunters"], state["prey"][prey]):
            state["prey"][prey] = NOWHERE
            state["caught"] += 1
    for seat in range(len(state["score"])):
        state["score"][seat] = state["caught"]
    state["done"] = state["caught"] == len(state["prey"])


def _holds(cells: Array, cell: int) -> bool:
    found = False
    for index in range(len(cells)):
        found |= cells[index] == cell
    return found
