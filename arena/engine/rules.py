"""What a game's author writes: plain functions over one state, and what they need."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

if TYPE_CHECKING:
    from arena.engine.judged import JudgedRules

State: TypeAlias = Any
"""A dict, or a NumPy record in a compiled game. Both are read as `state["name"]`."""

Array: TypeAlias = NDArray[Any]

Rank: TypeAlias = Literal["wins", "score"]

Stats: TypeAlias = Mapping[str, float | Sequence[float]]
"""Each is a figure of the game, or a list with one for each seat."""

MAX_SEATS = 8
NO_PLY = -1
"""Pads an opening that is shorter than others."""


@dataclass(frozen=True)
class Symmetry:
    """A rearrangement of the board that leaves the game the same."""

    observation: NDArray[np.int64]
    """The transformed observation, flattened, is `observation.ravel()[this]`."""
    actions: NDArray[np.int64]
    """Action `a` becomes `this[a]`."""


@dataclass(frozen=True)
class Goal:
    """What a lone player is asked to reach, so that a learner can pretend it was something else."""

    achieved: slice
    """The part of the flattened observation that says what has been reached."""
    desired: slice
    """The part that says what should be. Nothing else in the observation may depend on it."""
    reward: Callable[[Array, Array], Array]
    """`reward(achieved, desired)`, given rows of each: what a step that arrives there earns."""
    ends: Callable[[Array, Array], Array] | None = None
    """The same for whether that step ends the game. None if no goal does."""


@dataclass(frozen=True)
class Board:
    """A position as a small number for each cell, so that a report can hold every game.

    The picture for each number is cut from what `draw` paints in that cell.
    """

    cells: Sequence[tuple[int, int, int, int]]
    """The left, top, width and height of each part of the canvas that can change."""
    describe: Callable[[State, int, Array], None]
    """`describe(state, last, out)` sets a number below 65,536 for each cell, in a zeroed buffer.

    A cell's number must decide how it looks. `last` is the action just played, or -1.
    """


NO_ARRAY = Box(0, 0, (0,))
"""The space of a JSON game's actions and observations."""


def every_action(state: State, mask: Array) -> None:
    mask[:] = True


def zero(state: State) -> float:
    return 0.0


@dataclass(frozen=True, kw_only=True)
class Rules:
    """One game with its options settled. A game plugin is a function that returns this.

    Every state has `player`, `done`, `truncated` and `score` (one per player) for the rules to
    set, and `steps` and `rng`, which belong to the host.
    """

    players: int
    # Quoted, as older Gymnasiums cannot subscript `Discrete`.
    actions: "Discrete[Any] | Box" = field(default_factory=lambda: NO_ARRAY)
    observation: Box = field(default_factory=lambda: NO_ARRAY)
    json: bool = False
    """In place of those two: an action is any JSON value, and `observe` fills an empty dict."""

    start: Callable[[State], None]
    """Set up a blank state."""
    step: Callable[[State, Any], None]
    """Play a legal action, changing the state in place."""
    observe: Callable[[State, Array], None]
    """Write what the player to move sees into a zeroed buffer."""
    legal: Callable[[State, Array], None] = every_action
    """Set the legal actions in a cleared mask."""

    record: Mapping[str, Any] | None = None
    """The game's own state fields and their NumPy types. Giving them opts into compilation."""
    constants: Mapping[str, Any] = field(default_factory=dict)
    """Values copied into every state before `start`, such as the options that the rules need."""

    max_steps: int = 1_000_000
    opening_plies: int = 0
    """How many random moves begin each round of a game between rivals."""
    simultaneous: bool = False
    """All seats choose unseen, and then `step(state, actions)` gets an array with one a seat.

    The host sets `player` for `legal` and `observe`. The rules may clear a seat in the state's
    `acting`, and it is not asked until they set it again; its action is then -1, or zeros.
    """
    resample: Callable[[State], None] | None = None
    """Deal again, by arena's random functions, all that the player to move cannot know.

    It declares hidden information, and every copy of the state that an agent gets is resampled.
    """
    team: bool = False
    """The seats share one score, so one agent takes them all."""
    eliminate: Callable[[State], None] | None = None
    """Take out the player to move, who has forfeited. Without it, that seat moves at random."""
    fouls: Callable[[State], Mapping[int, str]] | None = None
    """The seats that the rules have disqualified in a finished game, and why. They forfeit."""
    chance: bool = False
    """Needed only where arena cannot see the rules call its random functions."""
    copyable: bool = True
    """False for secrets with no `resample`, or a state that `copy.deepcopy` cannot copy."""
    batch_size: int | None = None
    """The most games that can be in progress at once in one process."""
    same_as: str | None = None
    """Another game with the same observations and actions, whose models can play this one."""
    rank: Rank | None = None
    """`"score"` where the aim is to score much, as in poker, and not to outscore a rival."""
    files: Sequence[Path] = ()
    """The user's own files that decide the rules. A run cannot go on once one has changed."""

    launch: Callable[[Path, str | None], Sequence[str]] | None = None
    """For a game's own kind of bot: the program that plays a file, or a function in it."""
    agents: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The game's own agents: the program for each, by name."""
    move_time: float | None = None
    time_bank: float | None = None
    """The game's own clock, in place of arena's defaults."""
    _judged: "JudgedRules | None" = None
    """Set by arena."""

    evaluate: Callable[[State], float] = zero
    """For search: what the mover's position is worth beyond the scores so far."""
    prove: Callable[[State, int, Array, int], tuple[bool, int]] | None = None
    """`prove(state, goal, table, nodes)`: a quicker exact search than `Solver`'s own.

    It returns whether the mover can force at least a draw (goal 0) or a win (goal 1), and the nodes
    left, which are negative if it gave up. `table` is its to keep results in between calls.
    """
    shaping: Callable[[State], float] = zero
    """For training only: a running bonus that counts as part of the first player's score."""
    afterstate: Callable[[State, Any], None] | None = None
    """Play only the part of `step` that comes before chance."""
    symmetries: Sequence[Symmetry] = ()
    goal: Goal | None = None
    stats: Callable[[State], Stats] | Sequence[str] | None = None
    """Figures to store for a finished game; or, much quicker, the names of the fields to store."""
    text: Callable[..., str] | None = None
    """`text(state)` is the position in words. It may also take `last`, the action just played."""
    html: Callable[[State, Sequence[str]], str] | None = None
    """A web page that shows the game, given its last state and each seat's label."""
    sides: Sequence[str] = ()
    """What `text` calls each seat, as in `("X", "O")`."""

    draw: Callable[..., None] | str | None = None
    """`draw(state, surface)` paints a pygame surface. `"module:function"` is imported when needed.

    It may also take `last`, the action just played, and `pointed`, the legal action under the
    mouse. Either is None when there is none.
    """
    canvas: tuple[int, int] = (480, 480)
    """The width and height of that surface."""
    board: Board | None = None
    """For a game of turns and discrete actions: what `draw` shows, in numbers."""
    fps: float | None = None
    """Steps a second, for a game that does not wait for a person. No key means action 0."""
    keys: Mapping[str, Any] = field(default_factory=dict)
    """The action for one press of a key, by pygame's name for it, as in `{"space": 1}`."""
    held_keys: Mapping[str, Any] = field(default_factory=dict)
    """The action for every step while a key is down. `"up+left"` means both keys at once."""
    click: Callable[[State, int, int], Any] | None = None
    """The action for a click at this x and y on the canvas, or None."""
    notation: Sequence[str] = ()
    """What people call each discrete action, if not by its number."""


def finite_bounds(space: Box) -> tuple[Array, Array]:
    """The box's corners. An open side is closed at 1 from zero, or 2 from the other side."""
    low = np.where(np.isfinite(space.low), space.low, np.minimum(space.high, 1) - 2)
    high = np.where(np.isfinite(space.high), space.high, low + 2)
    return low.astype(np.float64), high.astype(np.float64)
