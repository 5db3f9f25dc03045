"""Exact wins, draws and losses in two-player games, within a budget of nodes.

All of it rests on one question: can the mover force at least a `goal`, which is DRAW or WIN? A game
may answer that itself, by `Rules.prove`. For any other, a depth-first search does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from arena.engine.compilation.kernels import kernel
from arena.engine.game import Game
from arena.engine.rules import Array, State
from arena.engine.states import States
from arena.errors import InputError

LOSS, DRAW, WIN = -1, 0, 1

_MAX_DEPTH = 512
_NO, _YES, _OPEN = 0, 1, 2
_FACTS = 0b1111  # An entry's bit for each goal and answer. They replace bits that its slot implies.
_FRAME = np.dtype([("key", "i8"), ("goal", "i8")])


class _OutOfNodes(Exception):
    pass


def check_solvable(game: Game) -> None:
    needs = {
        "two rivals": game.players == 2 and not game.rules.team,
        "discrete actions": game.discrete,
        "perfect information": game.perfect_information,
        "a game without chance": not game.chance,
    }
    for need, holds in needs.items():
        if not holds:
            raise InputError(f"{game.name} cannot be solved: that needs {need}")


class Solver:
    """Values are 1, 0 or -1 for the player to move, or None once the budget has run out.

    Its calls share the budget, and what one call proves can shorten the next.
    """

    def __init__(self, game: Game, nodes: int) -> None:
        check_solvable(game)
        self.nodes = nodes = int(nodes)
        """Those left."""
        self._game = game
        # A small table stays in the processor's cache, which gains more than its misses cost.
        self._table = np.zeros(1 << min(max(nodes.bit_length() - 2, 10), 21), np.int64)
        self._path = game.blank_states(2 if game.rules.prove else _MAX_DEPTH + 2)

    def value(self, state: State) -> int | None:
        """The outcome of perfect play."""
        self._path[0] = state
        try:
            return self._value(0)
        except _OutOfNodes:
            return None

    def best(self, state: State, guess: int) -> tuple[int, int | None]:
        """A best action and its value. That is the legal action `guess`, unless another is better.

        If the budget runs out, the action is `guess`, or one that is proved to be no worse.
        """
        self._path[0] = state
        legal = np.zeros(self._game.action_count, np.bool_)
        self._run(lambda game, path: state["done"] or game.legal(path[0], legal))
        if not (0 <= guess < len(legal) and legal[guess]):
            raise ValueError(f"the guess {guess} is not a legal action")
        self._run(_step, 0, guess)
        try:
            value = self._value(1)
        except _OutOfNodes:
            return guess, None
        return self._improve(state, guess, value if self._moves_again() else -value)

    def _improve(self, state: State, action: int, value: int) -> tuple[int, int | None]:
        """`best`, where the value of `action` is known."""
        self._path[0] = state
        if value == WIN:
            return action, value
        untried = np.zeros(self._game.action_count, np.bool_)
        promise = np.zeros(self._game.action_count)
        self._run(_open, 0, value + 1, untried, promise)
        untried[action] = False
        for other in sorted(np.flatnonzero(untried).tolist(), key=lambda each: -promise[each]):
            try:
                while value < WIN and self._secures(other, value + 1):
                    action, value = other, value + 1
            except _OutOfNodes:
                return other if value == LOSS else action, None
        return action, value

    def _value(self, ply: int) -> int:
        if self._reaches(ply, WIN):
            return WIN
        return DRAW if self._reaches(ply, DRAW) else LOSS

    def _secures(self, action: int, goal: int) -> bool:
        self._run(_step, 0, action)
        return self._reaches(1, goal) if self._moves_again() else not self._reaches(1, 1 - goal)

    def _moves_again(self) -> bool:
        return bool(self._path[1]["player"] == self._path[0]["player"])

    def _reaches(self, ply: int, goal: int) -> bool:
        state, prove = self._path[ply], self._game.rules.prove
        if state["done"]:
            return _outcome(state, int(state["player"])) >= goal
        try:
            if prove:
                answer, left = prove(state, goal, self._table, self.nodes)
            else:
                answer, left = _prove(self._game, self._path, ply, goal, self._table, self.nodes)
        except Exception as error:
            raise self._game.fault(error) from error
        self.nodes = max(int(left), 0)
        if left < 0:
            raise _OutOfNodes
        return bool(answer)

    def _run(self, rule: Callable[..., object], *args: Any) -> None:
        try:
            rule(self._game, self._path, *args)
        except Exception as error:
            raise self._game.fault(error) from error


@kernel
def _step(game: Game, path: States, ply: int, action: int) -> None:
    path[ply + 1] = path[ply]
    game.step(path[ply + 1], action)


def _outcome(state: State, seat: int) -> int:
    own, other = state["score"][seat], state["score"][1 - seat]
    return int(own > other) - int(own < other)


@kernel
def _prove(
    game: Game, path: States, root: int, goal: int, table: Array, nodes: int
) -> tuple[bool, int]:
    """`Rules.prove` for `path[root]` in any game, with its own stack, as kernels cannot recurse."""
    frames = np.empty(len(path), _FRAME)
    untried = np.empty((len(path), game.action_count), np.bool_)
    promise = np.empty((len(path), game.action_count))
    ply = root
    while nodes > 0 and ply < len(path) - 1:
        frames[ply]["key"], frames[ply]["goal"] = game.position_key(path[ply]), goal
        answer = _recall(table, int(frames[ply]["key"]), goal)
        if answer == _OPEN:
            answer, steps = _open(game, path, ply, goal, untried[ply], promise[ply])
            nodes -= steps
        while answer != _OPEN:
            _remember(table, int(frames[ply]["key"]), int(frames[ply]["goal"]), answer)
            if ply == root:
                return answer == _YES, max(nodes, 0)
            ply -= 1
            if path[ply]["player"] != path[ply + 1]["player"]:
                answer = _YES - answer
            if answer == _NO and _most_promising(untried[ply], promise[ply]) >= 0:
                answer = _OPEN
        action = _most_promising(untried[ply], promise[ply])
        untried[ply, action] = False
        _step(game, path, ply, action)
        goal = int(frames[ply]["goal"])
        if path[ply]["player"] != path[ply + 1]["player"]:
            goal = 1 - goal
        ply += 1
    return False, -1


@kernel
def _open(
    game: Game, path: States, ply: int, goal: int, untried: Array, promise: Array
) -> tuple[int, int]:
    """Try each action, and rate those that play on. Returns the answer so far, and the steps."""
    mover, answer, steps = int(path[ply]["player"]), _NO, 0
    game.legal(path[ply], untried)
    for action in range(game.action_count):
        if not untried[action]:
            continue
        _step(game, path, ply, action)
        child, steps = path[ply + 1], steps + 1
        if child["done"]:
            if _outcome(child, mover) >= goal:
                promise[action] = np.inf
                return _YES, steps
            untried[action] = False
        else:
            answer, estimate = _OPEN, float(game.evaluate(child))
            lead = float(child["score"][mover] - child["score"][1 - mover])
            promise[action] = lead + (estimate if child["player"] == mover else -estimate)
    if steps == 0:
        raise ValueError("no action is legal, but the game is not done")
    return answer, steps


def _most_promising(untried: Array, promise: Array) -> int:
    best = -1
    for action in range(len(untried)):
        if untried[action] and (best < 0 or promise[action] > promise[best]):
            best = action
    return best


def _recall(table: Array, key: int, goal: int) -> int:
    entry = int(table[key & (len(table) - 1)])
    if entry | _FACTS != key | _FACTS:
        return _OPEN
    if entry >> 2 * goal + _YES & 1:
        return _YES
    return _NO if entry >> 2 * goal + _NO & 1 else _OPEN


def _remember(table: Array, key: int, goal: int, answer: int) -> None:
    slot = key & (len(table) - 1)
    known = int(table[slot]) if int(table[slot]) | _FACTS == key | _FACTS else key & ~_FACTS
    table[slot] = known | 1 << 2 * goal + answer
