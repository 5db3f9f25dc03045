"""Ways in which a seat could learn a held choice or a hidden card, and the tests for them."""

import contextlib
import itertools
import pickle
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np

from arena.checks.playthrough import Appearance, Playthrough, Recording
from arena.engine.chance import derive_key
from arena.engine.compilation.kernels import working_clock
from arena.engine.game import Game
from arena.engine.rules import State
from arena.engine.simultaneous import held_choices

Cells = dict[tuple[Any, ...], Any]
"""Each plain value in a state, by its field and the indices or keys that lead to it."""

_EARLY, _MOVES_TRIED = 30, 4
_DRAWS = 24  # A cell with two equally likely values stays the same once in 16 million times.
_DEALS, _DEAL_MOVES, _DEAL_SECONDS, _MOST_PAIRS = 300, 12, 1.0, 40
_LINES = 4
_MOVES_AFTER = 100
_DEEPEST = 6


def with_other_choices(game: Game, recording: Recording) -> None:
    """Nothing that is shown in the middle of a tick may follow from the choices held."""
    play = Playthrough(game, recording.seed)
    for _ in itertools.islice(play.follow(recording), _EARLY):
        if not held_choices(play.state):
            continue
        choices, chosen = play.state["_choices"], play.state["_chosen"] != 0
        real, before = choices.copy(), play.appearance()
        for shift in (1, -1):
            other = real[chosen] + shift
            choices[chosen] = other % game.action_count if game.discrete else other
            after, choices[:] = play.appearance(), real
            if found := _leak(play, before, after):
                raise play.flaw(
                    f"a seat can tell what another has chosen in this tick\n{found}\n"
                    "read choices only from the array that step is given"
                )


def with_other_moves(game: Game, recording: Recording) -> None:
    """A move that changes the state but not the rival's view is a secret, which a copy leaks."""
    play = Playthrough(game, recording.seed)
    for recorded in itertools.islice(play.follow(recording), min(len(recording.moves), _EARLY)):
        twins = []
        for move in np.flatnonzero(recorded.legal)[:_MOVES_TRIED].tolist():
            twins.append(twin := play.fork())
            twin.play(move)
        first, *others = (twin.visible() for twin in twins)
        if first.done or first.player == recorded.player or any(map(first.difference, others)):
            continue
        problem = "the next player sees the same after different moves, but"
        if game.rules.resample:
            if others and (name := _kept_secret(twins[0], twins[1])):
                raise play.flaw(f"{problem} resample leaves the difference in state['{name}']")
            continue
        with contextlib.suppress(pickle.PickleError, TypeError, AttributeError):
            if len({game.position_key(twin.state) for twin in twins}) > 1:
                raise play.flaw(
                    f"{problem} the state differs;\n"
                    "if the move is secret, agents that search will peek, so set "
                    "simultaneous=True,\nwrite a resample, or set copyable=False"
                )


def resampled(game: Game, recording: Recording) -> bool:
    """A resampled copy must look the same and play on. Returns whether any copy differed."""
    play, differed = Playthrough(game, recording.seed), False
    for played in play.sample(recording):
        before, real = play.appearance(), _cells(play.state)
        copies = [_resample(play, key) for key in (played, played, played + 1, played + 2)]
        first, again, *others = (_cells(copy.state) for copy in copies)
        if first != again:
            raise play.flaw(
                "resample gave two results from one state of the generator; "
                "draw all chance with arena.random_int or arena.random_float"
            )
        for copy in copies[1:]:
            if found := _leak(play, before, copy.appearance()):
                raise play.flaw(
                    f"resample changed what the player to move is shown\n{found}\n"
                    "it must keep all that this player knows, and nothing else may be shown"
                )
        differed |= any(cells != real for cells in (first, *others))
        _play_on(play, copies[0])
    return differed


def with_other_deals(game: Game, seed: int) -> int:
    """Games that one seat cannot tell apart must not differ where `resample` leaves them alone.

    Returns how many such pairs were found. With a large deck, there may be none.
    """
    pairs = 0
    for one, other in itertools.islice(_lookalikes(game, seed), _MOST_PAIRS):
        pairs += 1
        if name := _kept_secret(one, other):
            raise one.flaw(
                f"resample leaves a secret in state['{name}']: it differs with seed={other.seed}, "
                "where\nthe player to move has seen just the same"
            )
    return pairs


def without_resample(game: Game, seed: int) -> None:
    """Games that one seat cannot tell apart must not look different to the next, in a copy."""
    for one, other in itertools.islice(_lookalikes(game, seed), _MOST_PAIRS):
        twins, move = (one.fork(), other.fork()), one.random_move()
        for twin in twins:
            twin.state["rng"] = seed  # As in a copy, whose chance is not the real game's.
            twin.play(move)
        first, second = (twin.visible() for twin in twins)
        if first.difference(second):
            raise one.flaw(
                f"the player to move has seen just the same with seed={other.seed}, but looking "
                "ahead\nin a copy tells the deals apart; write a resample, or set copyable=False"
            )


def _leak(play: Playthrough, before: Appearance, other: Appearance) -> str | None:
    """How `other` differs from the real position, unless its own picture is an animation."""
    found = before.difference(other)
    if found and play.appearance().picture != before.picture:
        return replace(before, picture=other.picture).difference(other)
    return found


def _lookalikes(game: Game, first_seed: int) -> Iterator[tuple[Playthrough, Playthrough]]:
    """Early positions with other seeds but the same moves, which look alike to the mover."""
    known: dict[tuple[Any, ...], Playthrough] = {}
    found_after: Counter[int] = Counter()
    deadline = working_clock() + _DEAL_SECONDS
    for seed in range(first_seed, first_seed + _DEALS):
        play, sights = Playthrough(game, seed % 2**62), [0] * game.players
        play.live.keys[:] = first_seed + seed % _LINES  # Games with one key make the same moves.
        while play.can_move() and len(play.moves) < _DEAL_MOVES and working_clock() < deadline:
            seen, played = play.visible(), len(play.moves)
            sight = seen.observation.tobytes(), seen.legal.tobytes(), seen.score.tobytes()
            sights[seen.player] = hash((sights[seen.player], played, sight))
            key = seen.player, sights[seen.player], str(play.moves)
            if key not in known:
                known[key] = play.fork()
            # Pairs are commonest at the start, and must leave room for later ones.
            elif found_after[played] < _MOST_PAIRS // 4:
                found_after[played] += 1
                yield known[key], play
            play.play(play.random_move())
        if working_clock() > deadline:
            return


def _kept_secret(one: Playthrough, other: Playthrough) -> str | None:
    """A field in which two positions that look alike differ, however often they are resampled."""
    ours, theirs = _cells(one.state), _cells(other.state)
    kept = {
        place
        for place in ours.keys() & theirs.keys()
        # Bytes are an object that cannot be looked into, which may differ in no way that matters.
        if ours[place] != theirs[place] and not isinstance(ours[place], bytes)
    }
    for key, (play, real) in itertools.product(range(_DRAWS), [(one, ours), (other, theirs)]):
        if not kept:
            return None
        cells = _cells(_resample(play, key).state)
        kept = {place for place in kept if cells.get(place) == real[place]}
    for name in sorted({place[0] for place in kept}):
        places = [place for place in kept if place[0] == name]
        # The order in which a seat was dealt its own cards is no secret.
        if Counter(map(ours.get, places)) != Counter(map(theirs.get, places)):
            return None if one.appearance().difference(other.appearance()) else str(name)
    return None


def _resample(play: Playthrough, key: int) -> Playthrough:
    """By the game's own rule alone. The host's part, forgetting held choices, needs no test."""
    copy = play.fork()
    copy.state["rng"] = derive_key(play.seed, key)
    assert play.game.rules.resample
    with play.blaming():
        play.game.rules.resample(copy.state)
    return copy


def _play_on(play: Playthrough, copy: Playthrough) -> None:
    with play.prefixing("in a game played on from a resampled copy:"):
        for _ in range(_MOVES_AFTER):
            if copy.state["done"]:
                return
            copy.play(copy.random_move())


def _cells(state: State) -> Cells:
    names = state.keys() if isinstance(state, dict) else state.dtype.names
    fields = (_flattened((name,), state[name]) for name in names if name != "rng")
    return dict(itertools.chain.from_iterable(fields))


def _flattened(place: tuple[Any, ...], value: Any) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    parts = _parts(value)
    if parts is None:
        yield place, _comparable(value)
    elif len(place) < _DEEPEST:  # Objects may refer to each other in a circle.
        for key, part in parts:
            yield from _flattened((*place, key), part)


def _parts(value: Any) -> Any:
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, list | tuple):
        return enumerate(value)
    if isinstance(value, Enum) or callable(value):
        return None
    return getattr(value, "__dict__", {}).items() or None


def _comparable(value: Any) -> Any:
    if isinstance(value, int | float | str | None):
        return value if value == value else "nan"
    if isinstance(value, set | frozenset):
        return frozenset(map(_comparable, value))
    try:
        return pickle.dumps(value)
    except (pickle.PickleError, TypeError, AttributeError):
        return b""
