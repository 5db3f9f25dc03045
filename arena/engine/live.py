"""Many games in progress at once, and the batch of them that an agent is shown."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from gymnasium.spaces import Box

from arena.engine.chance import derive_key, derive_keys, random_action
from arena.engine.compilation.kernels import kernel
from arena.engine.game import Game
from arena.engine.json_values import NOT_JSON, to_text
from arena.engine.rules import Array, finite_bounds
from arena.engine.simultaneous import held_choices
from arena.engine.states import States

Returned = TypeVar("Returned")

ANY_SEAT = -1


class LiveGames:
    """Games that each start from a seed, and give their agents random keys derived from a key."""

    def __init__(self, game: Game, seeds: Array, keys: Array, history: bool = False) -> None:
        self.game = game
        self.histories: defaultdict[int, list[Any]] | None = defaultdict(list) if history else None
        self.states = game.blank_states(len(seeds))
        self.keys = np.zeros(len(seeds), np.int64)
        self.seeds = np.zeros(len(seeds), np.int64)
        self.memories: defaultdict[int, defaultdict[int, dict[Any, Any]]] = defaultdict(
            lambda: defaultdict(dict)
        )  # By row, then seat.
        self.restart(np.arange(len(seeds)), seeds, keys)

    def restart(self, rows: Array, seeds: Array, keys: Array) -> None:
        """Begin new games in `rows`."""
        self.keys[rows], self.seeds[rows] = keys, seeds
        for row in rows.tolist() if self.memories else ():
            self.memories.pop(row, None)
        if self.histories:
            self.histories.update((row, []) for row in rows.tolist())
        start = _start_json if self.game.rules.json else _start
        self.run(start, rows, self.game.blank_states(1), np.ascontiguousarray(seeds, np.int64))

    def forget(self, row: int) -> None:
        """Drop what its agents were shown, or kept, of a finished game."""
        self.memories.pop(row, None)
        if self.histories:
            self.histories.pop(row, None)

    def batch(self, seat: int = ANY_SEAT, run_key: int = 0) -> "Batch":
        """The unfinished games in which `seat` is to move."""
        return self.batch_among(np.arange(len(self.keys)), seat, run_key)[0]

    def batch_among(self, active: Array, seat: int, run_key: int) -> tuple["Batch", Array]:
        """The same among the rows `active`, which are overwritten; also those still unfinished."""
        # Kernels fill arrays made here: returning their own costs more than a small batch's work.
        rows, keys = (
            np.empty(len(active), np.int64),
            np.empty(len(active), np.int64),
        )
        masks = np.empty((len(active), self.game.action_count), np.bool_)
        count, left = self.run(_waiting, seat, self.keys, active, rows, masks, keys)
        return Batch(self, rows[:count], masks[:count], keys[:count], run_key), active[:left]

    def play(self, batch: "Batch", actions: Array) -> Array:
        """Play one action in each game of `batch`. Returns which were legal; the rest wait."""
        legal = np.zeros(len(batch.rows), np.bool_)
        if self.game.discrete:
            self.run(_play_discrete, batch.rows, batch._masks, actions, legal)
        else:
            self.run(
                _play_json if self.game.rules.json else _play_continuous, batch.rows, actions, legal
            )
        if self.histories is not None:
            for row, action in zip(
                batch.rows[legal].tolist(), actions[legal].tolist(), strict=True
            ):
                self.histories[row].append(json.loads(action) if self.game.rules.json else action)
        return legal

    def play_opening(self, rows: Array, actions: Array) -> None:
        """Play in each of `rows` an action that was legal when its opening was drawn."""
        batch, _ = self.batch_among(rows.copy(), ANY_SEAT, 0)
        if len(batch) < len(actions) or not self.play(batch, actions).all():
            cause = "an opening did not repeat; a game with hidden chance must set `chance`"
            raise self.game.fault(ValueError(cause))

    def play_known_legal(self, actions: Array) -> None:
        """Play an action in every game, without the cost of finding the legal ones."""
        masks = np.ones((len(actions), self.game.action_count), np.bool_)
        self.play(Batch(self, np.arange(len(actions)), masks, self.keys, 0), actions)

    def history(self, row: int, start: int = 0) -> list[Any] | None:
        """The actions from `start` that the mover may know, or None if the game hides any."""
        if self.histories is None:
            raise TypeError("an agent that reads `batch.history` must set `uses_history = True`")
        if self.game._hides_actions:
            return None
        actions = self.histories[row]
        held = held_choices(self.states[row]) if self.game.rules.simultaneous else 0
        return actions[start : len(actions) - held]

    def observe(self, rows: Array) -> Array:
        observations = self.game.blank_observations(len(rows))
        self.run(_observe_json if self.game.rules.json else _observe, rows, observations)
        return observations

    def masks(self) -> Array:
        """The legal actions in every game: all of them after a real ending."""
        return self.run(_masks)

    def shaping(self) -> Array:
        return self.run(_shaping)

    def column(self, name: str) -> Array:
        """A copy of one field of every state."""
        if isinstance(self.states, np.ndarray):
            return np.array(self.states[name])
        return np.array([state[name] for state in self.states])

    def run(self, loop: Callable[..., Returned], *args: Any) -> Returned:
        """Call a kernel with the game and the states, blaming the game if it raises."""
        try:
            return loop(self.game, self.states, *args)
        except Exception as error:
            raise self.game.fault(error) from error


class _on_demand(Generic[Returned]):  # noqa: N801
    """`functools.cached_property` without the lock that slows it before Python 3.12."""

    def __init__(self, compute: Callable[[Any], Returned]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, batch: Any, owner: type | None = None) -> Returned:
        if batch is None:
            return self  # type: ignore[return-value]
        value = batch.__dict__[self._compute.__name__] = self._compute(batch)
        return value


class Batch:
    """The games in which an agent must move. Each attribute has one entry per game.

    Everything here is the agent's own copy, made only if the agent asks for it.
    """

    def __init__(
        self, live: LiveGames, rows: Array, masks: Array, keys: Array, run_key: int
    ) -> None:
        self._live = live
        self._masks = masks  # The referee's own; agents are given `legal`.
        self.rows = rows
        """Each game's place among all those in progress."""
        self.keys = keys
        """Random integers in [0, 2**62): the only randomness that keeps a run repeatable."""
        self.run_key = run_key
        """One random key that stays the same for this agent throughout the run."""

    def __len__(self) -> int:
        return len(self.rows)

    @_on_demand
    def legal(self) -> Array:
        """Booleans of shape (games, actions); no columns if actions are continuous."""
        return self._masks.copy()

    @_on_demand
    def observations(self) -> Array:
        return self._live.observe(self.rows)

    @_on_demand
    def players(self) -> Array:
        """The seat to move."""
        return self._live.column("player")[self.rows]

    @_on_demand
    def memory(self) -> list[dict[Any, Any]]:
        """Dicts that start empty and last for one game."""
        places = zip(self.rows.tolist(), self.players.tolist(), strict=True)
        return [self._live.memories[row][seat] for row, seat in places]

    @_on_demand
    def history(self) -> list[list[Any] | None]:
        """The actions so far; None in a game that hides any. It needs `Agent.uses_history`."""
        return [self._live.history(row) for row in self.rows.tolist()]

    @_on_demand
    def states(self) -> States:
        """Copies of the states to search in, which tell neither the future nor any secret."""
        game = self._live.game
        if not game.rules.copyable:
            raise TypeError(f"{game.name} does not hand out copies of its state")
        copies = self._live.states.take(self.rows)
        if not game.perfect_information:
            try:
                _resample(game, copies, self.keys)
            except Exception as error:
                raise game.fault(error) from error
        _reseed(game, copies, self.keys)
        return copies

    def random_actions(self) -> Array:
        """The uniformly random legal action that each game's key selects."""
        space = self._live.game.rules.actions
        if self._live.game.rules.json:  # Nothing says which are legal.
            return np.full(len(self.keys), None)
        if isinstance(space, Box):
            low, high = finite_bounds(space)
            keys = derive_keys(self.keys[:, None], np.arange(low.size))
            return low + (high - low) * (keys / 2**62).reshape(-1, *low.shape)
        actions = np.empty(len(self.keys), np.int64)
        _random_actions(self._masks, self.keys, actions)
        return actions

    def where(self, chosen: Array) -> "Batch":
        """The part of this batch that a boolean array selects."""
        parts = self.rows[chosen], self._masks[chosen], self.keys[chosen]
        return Batch(self._live, *parts, self.run_key)


@kernel
def _start(game: Game, states: States, rows: Array, blank: States, seeds: Array) -> None:
    for index in range(len(rows)):
        states[rows[index]] = blank[0]
        # Consecutive seeds are common, and must not give related streams.
        states[rows[index]]["rng"] = derive_key(seeds[index], 0)
        game.start(states[rows[index]])


def _start_json(game: Game, states: States, rows: Array, blank: States, seeds: Array) -> None:
    """Such a game usually wraps another program, which takes the seed itself."""
    for index, seed in enumerate(seeds.tolist()):
        blank[0]["seed"] = seed
        _start(game, states, rows[index : index + 1], blank, seeds[index : index + 1])


@kernel
def _waiting(
    game: Game,
    states: States,
    seat: int,
    game_keys: Array,
    active: Array,
    rows: Array,
    masks: Array,
    keys: Array,
) -> tuple[int, int]:
    assert masks.shape[1] == game.action_count  # Lets the compiler unroll loops over a mask.
    count = left = 0
    for index in range(len(active)):
        # An `if` would branch, and which games have ended is unpredictable.
        row = active[left] = rows[count] = active[index]
        unfinished = not states[row]["done"]
        left += int(unfinished)
        count += int(unfinished & ((seat == ANY_SEAT) | (states[row]["player"] == seat)))
    for index in range(count):
        state = states[rows[index]]
        keys[index] = derive_key(game_keys[rows[index]], state["steps"])
        if game.action_count:
            game.legal(state, masks[index])
            if not any_legal(masks[index]):
                raise RuntimeError("an unfinished game has no legal action")
    return count, left


def any_legal(mask: Array) -> bool:
    found = False
    for action in range(len(mask)):
        found |= mask[action]
    return found


@kernel
def _play_discrete(
    game: Game, states: States, rows: Array, masks: Array, actions: Array, legal: Array
) -> None:
    for index in range(len(rows)):
        action = int(actions[index])
        if 0 <= action < game.action_count and masks[index, action]:
            legal[index] = True
            game.step(states[rows[index]], action)


@kernel
def _play_continuous(game: Game, states: States, rows: Array, actions: Array, legal: Array) -> None:
    for index in range(len(rows)):
        if np.isfinite(actions[index]).all():
            legal[index] = True
            game.step(states[rows[index]], actions[index].astype(np.float64))


def _play_json(game: Game, states: States, rows: Array, texts: Array, legal: Array) -> None:
    legal[:] = texts != NOT_JSON
    for row, text in zip(rows[legal], texts[legal], strict=True):
        game.step(states[row], json.loads(text))


def _observe_json(game: Game, states: States, rows: Array, observations: Array) -> None:
    _observe(game, states, rows, observations)
    observations[:] = [json.loads(to_text(each)) for each in observations]  # Shares no state.


@kernel
def _observe(game: Game, states: States, rows: Array, observations: Array) -> None:
    for index in range(len(rows)):
        game.observe(states[rows[index]], observations[index])


@kernel
def _masks(game: Game, states: States) -> Array:
    masks = np.ones((len(states), game.action_count), np.bool_)
    for row in range(len(states)):
        if game.action_count and (states[row]["truncated"] or not states[row]["done"]):
            game.legal(states[row], masks[row])
    return masks


@kernel
def _shaping(game: Game, states: States) -> Array:
    bonuses = np.empty(len(states))
    for row in range(len(states)):
        bonuses[row] = game.shaping(states[row])
    return bonuses


@kernel
def _resample(game: Game, states: States, keys: Array) -> None:
    for row in range(len(states)):
        # Not from the agent's key alone, with which it could undo a shuffle.
        states[row]["rng"] = derive_key(states[row]["rng"] ^ keys[row], -3)
        game.resample(states[row])


@kernel
def _reseed(game: Game, states: States, keys: Array) -> None:
    for row in range(len(states)):
        states[row]["rng"] = derive_key(keys[row], -2)


@kernel
def _random_actions(masks: Array, keys: Array, actions: Array) -> None:
    for index in range(len(keys)):
        actions[index] = random_action(masks[index], keys[index])


def start_states(game: Game, seeds: Array) -> States:
    """A new game for each seed."""
    return LiveGames(game, seeds, seeds).states
