"""Ways to play a recorded game again, in each of which it must come out the same."""

import contextlib
import copy
import itertools
import random
from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real

import numpy as np

from arena.checks.playthrough import Playthrough, Recording, first_difference, first_index
from arena.engine.forfeits import plays_on
from arena.engine.game import Game
from arena.engine.rules import Array, State, Symmetry
from arena.engine.solver import Solver

_ROUNDING = 0.01  # Of the Box's range: a pixel may lose its fraction, but 0.5 in 0..1 may not.
_COPIES_A_GAME = 8
_PROVED_PLIES = 4
_PROOF_NODES = 200
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_SHARED = "keep everything that changes in the state, not in a global or a closure"


def again(game: Game, recording: Recording) -> None:
    _compare(
        Playthrough(game, recording.seed),
        recording,
        "the same seed and moves gave another game; "
        "draw all chance with arena.random_int or arena.random_float",
    )


def in_another_process(game: Game, recording: Recording) -> None:
    _compare(
        Playthrough(game, recording.seed),
        recording,
        "another process played another game; do not rely on hash(), id() or the order of a set",
    )


def with_another_seed(game: Game, recording: Recording) -> None:
    """Search and openings trust a game that shows no sign of chance."""
    if not game.chance:
        problem = f"seed {recording.seed} gives another game, so set chance=True"
        _compare(Playthrough(game, recording.seed + 1), recording, problem)


def beside_another(game: Game, recording: Recording) -> None:
    """The neighbour stays a move ahead, so that anything shared between them shows."""
    play, neighbour = Playthrough(game, recording.seed), Playthrough(game, recording.seed)
    problem = f"games in progress affect each other; {_SHARED}"
    ahead = itertools.islice(neighbour.follow(recording), 1, None)
    for recorded in play.follow(recording):
        if expected := next(ahead, None):
            neighbour.expect(expected, problem)
        play.expect(recorded, problem)


def through_copies(game: Game, recording: Recording) -> None:
    play = Playthrough(game, recording.seed)
    stride = len(recording.moves) // _COPIES_A_GAME + 1
    for played, recorded in enumerate(play.follow(recording)):
        if played % stride:
            continue
        twin = play.fork()
        for expected in itertools.islice(twin.follow(recording), stride + 1):
            twin.expect(expected, "a copy of the state plays another game than the original")
        play.expect(recorded, "moving in a copy of the state changed the original")
    for name, value in play.state.items() if isinstance(play.state, dict) else ():
        if isinstance(value, _GENERATORS):
            raise play.flaw(
                f"copies share the generator in state['{name}'], which tells search the future; "
                "use arena.random_int, or set copyable=False"
            )


def with_buffers_reused(game: Game, recording: Recording) -> None:
    """An agent may keep its observation and mask, or write all over them."""
    play = Playthrough(game, recording.seed)
    lent: list[Array] = []
    for recorded in play.follow(recording):
        seen = play.visible()
        if recorded.difference(seen) or not all((buffer == 1).all() for buffer in lent):
            raise play.flaw("the rules kept `out` or `mask`, which are the agent's once filled")
        lent = [seen.observation, seen.legal]
        for buffer in lent:
            buffer[...] = 1


def looking_twice(game: Game, recording: Recording) -> None:
    """How often a position is looked at depends on who is playing."""
    rules = game.rules
    looks = {"evaluate": rules.evaluate, "shaping": rules.shaping, "text": rules.text}
    play = Playthrough(game, recording.seed)
    for recorded in play.follow(recording):
        generator = play.state["rng"]
        with play.blaming():
            for name, look in looks.items():
                value = look(play.state) if look else ""
                if not (isinstance(value, str) if name == "text" else _is_finite(value)):
                    raise play.flaw(f"{name} returned {value!r}")
        play.visible()
        problem = "legal, observe, evaluate, shaping and text must leave the state as it is"
        play.expect(recorded, problem)
        if play.state["rng"] != generator:
            raise play.flaw(f"{problem}, and one of them drew a random number")


def into_wider_buffers(game: Game, recording: Recording) -> None:
    """NumPy wraps or rounds a value that does not fit its array, and says nothing."""
    space = game.rules.observation
    if space.dtype is None or space.dtype.kind == "f":
        return
    tolerance = np.minimum(1, _ROUNDING * (space.high.astype(float) - space.low))
    play = Playthrough(game, recording.seed)
    for recorded in play.follow(recording):
        meant = np.zeros(space.shape)
        with contextlib.suppress(TypeError):  # Bit operations refuse floats, and lose nothing.
            game.observe(play.state, meant)
            if (lost := abs(meant - recorded.observation) > tolerance).any():
                place = first_index(lost)
                raise play.flaw(
                    f"observation{list(place)} was given {meant[place]:g}, "
                    f"which its dtype {space.dtype} stores as {recorded.observation[place]}"
                )


def mirrored(game: Game, recording: Recording) -> None:
    for number, symmetry in enumerate(game.rules.symmetries):
        if not _permutes(symmetry, recording.seen[0].observation.size, game.action_count):
            raise recording.flaw(
                f"symmetries[{number}] must list each cell and each action once", 0
            )
        if not game.chance:
            _mirror(
                game, recording, symmetry, f"symmetries[{number}] is not a symmetry of the rules"
            )


def proved(game: Game, recording: Recording) -> None:
    general = copy.copy(game)
    general.rules = replace(game.rules, prove=None)
    play = Playthrough(game, recording.seed)
    for played, move in enumerate(recording.moves):
        if len(recording.moves) - played <= _PROVED_PLIES:
            with play.blaming():
                own, true = (
                    Solver(each, _PROOF_NODES).value(play.state) for each in (game, general)
                )
            if None not in (own, true) and own != true:
                raise play.flaw(f"prove gives the value {own}, but the rules give {true}")
        play.play(move)


def _permutes(symmetry: Symmetry, cells: int, actions: int) -> bool:
    orders = (symmetry.observation, cells), (symmetry.actions, actions)
    return all(np.array_equal(np.sort(order), np.arange(size)) for order, size in orders)


def _mirror(game: Game, recording: Recording, symmetry: Symmetry, problem: str) -> None:
    play = Playthrough(game, recording.seed)
    for played, recorded in enumerate(recording.seen):
        seen = play.visible()
        expected = recorded.observation.ravel()[symmetry.observation]
        if not np.array_equal(expected, seen.observation.ravel()):
            if played:
                raise recording.flaw(problem, played)
            return  # The start is lopsided, so no real game mirrors this one.
        allowed = seen.legal[symmetry.actions]
        if not (np.array_equal(allowed, recorded.legal) and np.all(seen.score == recorded.score)):
            raise recording.flaw(problem, played)
        if played < len(recording.moves):
            play.play(int(symmetry.actions[recording.moves[played]]))


def shown(game: Game, recording: Recording) -> None:
    """Draws the first position and the last, and takes the figures of a finished game."""
    play, rules = Playthrough(game, recording.seed), game.rules
    for played, _ in enumerate(play.follow(recording)):
        if rules.draw and played in (0, len(recording.moves)):
            play.picture(last=play.moves[-1] if played else None)
    if rules.stats and play.state["done"]:
        for name in () if callable(rules.stats) else rules.stats:
            if not _holds_number(play.state, name):
                raise play.flaw(f"stats lists {name!r}, which is no field that holds one number")
        with play.blaming():
            stats = game._stats(play.state)
        if not isinstance(stats, Mapping) or not all(
            _is_stat(game, each) for each in stats.values()
        ):
            raise play.flaw(f"stats returned {stats!r}, not a dict of numbers")


def _holds_number(state: State, name: str) -> bool:
    try:
        return _is_finite(state[name])
    except (LookupError, ValueError):  # A record raises the second.
        return False


def compiled_too(game: Game, compiled: Game, recording: Recording) -> None:
    problem = "plain Python, then compiled code, played other games; compute in int64 and float64"
    plain, fast = Playthrough(game, recording.seed), Playthrough(compiled, recording.seed)
    for recorded, _ in zip(plain.follow(recording), fast.follow(recording), strict=True):
        if found := _field_difference(plain.state, fast.state):
            raise fast.flaw(f"{problem}\n{found}")
        fast.expect(recorded, problem)
        if found := first_difference("evaluate, shaping", plain.estimates(), fast.estimates()):
            raise fast.flaw(f"{problem}\n{found}")


def compiled_branches_too(game: Game, compiled: Game, recording: Recording) -> None:
    """Compares `resample` and `eliminate`, which replaying a game never calls."""
    plain, fast = Playthrough(game, recording.seed), Playthrough(compiled, recording.seed)
    for _ in zip(plain.sample(recording), fast.sample(recording), strict=True):
        for (rule, one), (_, other) in zip(_branches(plain), _branches(fast), strict=True):
            if found := _field_difference(one, other):
                raise fast.flaw(f"{rule} differs in plain Python and in compiled code\n{found}")


def _branches(play: Playthrough) -> Iterator[tuple[str, State]]:
    if play.game.rules.resample and play.game.rules.copyable:
        with play.blaming():
            copies = play.live.batch().states
        yield "resample", copies[0]
    if play.game.rules.eliminate and plays_on(play.game):
        twin = play.fork()
        twin.eliminate([play.state["player"]])
        yield "eliminate", twin.state


def _field_difference(one: State, other: State) -> str | None:
    found = (first_difference(f"state['{key}']", one[key], other[key]) for key in one.dtype.names)
    return next(filter(None, found), None)


def _compare(play: Playthrough, recording: Recording, otherwise: str) -> None:
    for recorded in play.follow(recording):
        play.expect(recorded, otherwise)


def _is_stat(game: Game, value: object) -> bool:
    if isinstance(value, list | tuple | np.ndarray) and np.ndim(value) == 1:
        return len(value) == game.players and all(map(_is_finite, value))
    return _is_finite(value)


def _is_finite(value: object) -> bool:
    return isinstance(value, Real | np.bool_) and bool(np.isfinite(float(value)))
