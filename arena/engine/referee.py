"""Plays rounds between agents, many games at a time, and blames the right party for a fault."""

import reprlib
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from arena.engine.agent import Agent, Forfeit, as_forfeit, history_wanted, unavailable
from arena.engine.compilation.kernels import working_clock
from arena.engine.forfeits import NEVER, SeatForfeit, eliminate_culprits, plays_on
from arena.engine.game import Game
from arena.engine.json_values import MAX_ACTION_BYTES, action_texts
from arena.engine.live import Batch, LiveGames
from arena.engine.recorder import MoveLog, Recorder
from arena.engine.records import NOBODY, FinishedGames
from arena.engine.reflexes import have_reflexes, play_by_reflex
from arena.engine.rules import NO_PLY, Array
from arena.engine.seeds import Purpose, game_keys, game_seeds, is_secret, run_key, sealed_keys
from arena.errors import AgentUnavailable, ArenaError, GameFault
from arena.terminal import notice_once

_OBSERVATION_BYTES_AT_ONCE = 32 * 2**20
_RETRY_PARTS = 8
_NO_ACTION = -1


@dataclass(frozen=True)
class LabelledAgent:
    label: str
    agent: Agent


def play_rounds(
    game: Game,
    players: Sequence[LabelledAgent],
    run_seed: int,
    rounds: range,
    openings: Array,
    purpose: Purpose = Purpose.MATCH,
) -> FinishedGames:
    """Play each round from every seat. Games come round by round, `players[0]` first in seat 0."""
    seeds = game_seeds(run_seed, rounds, purpose)
    rotations, plies = game.group_size, _plies(openings)
    recorder = Recorder(game, seeds.repeat(rotations), plies.repeat(rotations))
    size = games_at_once(game, [player.agent for player in players])
    for rotation in range(rotations):
        seated = [*players[rotation:], *players[:rotation]]
        keys = game_keys(run_seed, rounds, [player.label for player in seated])
        numbers = np.arange(rotation, len(rounds) * rotations, rotations)
        starts = _Starts(numbers, seeds, keys, openings, plies)
        for part in starts.split(size):
            if not _play_by_reflex(game, seated, part, recorder):
                _play(game, seated, run_seed, part, recorder)
    return recorder.games()


def play_slowly(
    game: Game, seated: list[LabelledAgent], run_seed: int, round_: int, opening: Array
) -> Generator[tuple[LiveGames, Any], None, FinishedGames]:
    """Play one game as `play_rounds` would, pausing at the start and after every action.

    Yields the `LiveGames`, whose only row is the game, and the action just played, if any. With
    three or more seats it also pauses after a forfeit, and after an elimination.
    """
    rounds = range(round_, round_ + 1)
    seeds = game_seeds(run_seed, rounds, Purpose.MATCH)
    keys = game_keys(run_seed, rounds, [player.label for player in seated])
    starts = _Starts(np.arange(1), seeds, keys, opening[None], _plies(opening[None]))
    recorder = Recorder(game, seeds, starts.plies)
    referee = _Referee(game, seated, run_seed, starts, recorder)
    yield referee.live, None
    for actions in referee.turns():
        if len(actions) or plays_on(game):
            yield referee.live, actions[0] if len(actions) else None
    return recorder.games()


def _plies(openings: Array) -> Array:
    if openings.min(initial=0) == NO_PLY:
        return np.count_nonzero(openings != NO_PLY, axis=1)
    return np.full(len(openings), openings.shape[1])


def games_at_once(game: Game, agents: Sequence[Agent]) -> int:
    fitting = max(1, _OBSERVATION_BYTES_AT_ONCE // max(1, game.blank_observations(1).nbytes))
    limits = [game.rules.batch_size, *(agent.batch_size for agent in agents)]
    return min(fitting, *(limit or fitting for limit in limits))


@dataclass(frozen=True)
class _Starts:
    numbers: Array
    seeds: Array
    keys: Array
    openings: Array
    plies: Array

    def split(self, size: int) -> list["_Starts"]:
        parts = [slice(start, start + size) for start in range(0, len(self.numbers), size)]
        return [_Starts(*(column[part] for column in vars(self).values())) for part in parts]


class _BatchFailed(Exception):
    """An agent raised over several games, so which of them it forfeits is not known."""

    def __init__(self, label: str, cause: str) -> None:
        self.label, self.cause = label, cause


def _play_by_reflex(
    game: Game, seated: list[LabelledAgent], starts: _Starts, recorder: Recorder
) -> bool:
    agents = [player.agent for player in seated]
    if not have_reflexes(game, agents):
        return False
    live, started = LiveGames(game, starts.seeds, starts.keys), working_clock()
    if moves := play_by_reflex(live, agents, starts.openings, starts.plies):
        seconds = np.full(len(seated), (working_clock() - started) / len(seated))
        recorder.finish(starts.numbers, live, moves, seconds)
    return moves is not None


def _play(
    game: Game, seated: list[LabelledAgent], run_seed: int, starts: _Starts, recorder: Recorder
) -> None:
    try:
        _Referee(game, seated, run_seed, starts, recorder).play()
    except _BatchFailed as failure:
        forfeits = recorder.forfeit_count
        # From the start, as the agent may have left its memory of innocent games half updated.
        for part in starts.split(-(-len(starts.numbers) // _RETRY_PARTS)):
            _play(game, seated, run_seed, part, recorder)
        if recorder.forfeit_count == forfeits:
            notice_once(
                f"{failure.label} fails on a batch of games but not on each alone, so they are "
                f"played again, which is slow. Set its batch_size, or fix this: {failure.cause}",
                topic=f"batches of {failure.label}",
            )


class _Referee:
    """Games played side by side, with the same agent in each seat."""

    def __init__(
        self,
        game: Game,
        seated: list[LabelledAgent],
        run_seed: int,
        starts: _Starts,
        recorder: Recorder,
    ) -> None:
        self._game = game
        self._agents = [player.agent for player in seated]
        self._labels = [player.label for player in seated]
        self._run_keys = [run_key(run_seed, player.label) for player in seated]
        self._secret_seed = run_seed if is_secret(run_seed) else None
        self._starts = starts
        self._recorder = recorder
        self.live = LiveGames(game, starts.seeds, starts.keys, history_wanted(*self._agents))
        self._active = np.arange(len(starts.numbers))
        self._log = MoveLog(game, len(starts.numbers))
        self._seconds = [0.0] * len(seated)
        self._forfeits: dict[int, list[SeatForfeit]] = {}
        self._forfeit_steps: Array | None = None  # (games, seats), once a seat has forfeited.
        self._random_moves: Counter[tuple[int, int]] = Counter()

    def play(self) -> None:
        for _ in self.turns():
            pass

    def turns(self) -> Iterator[Array]:
        """Play every game to its end, yielding the legal actions of each turn once played."""
        yield from self._play_openings()
        for seat in range(len(self._agents)):
            self._prepare(seat)
        moved = True
        while moved:
            moved = False
            for seat in range(len(self._agents)):
                if (actions := self._take_turn(seat)) is not None:
                    moved = True
                    yield actions
        if len(self._active):
            raise self._game.fault(ValueError("`player` is not one of the game's seats"))
        if self._game.rules.fouls:
            self._note_fouls()
        numbers, moves = self._starts.numbers, self._log.moves(self._starts.plies)
        self._recorder.finish(numbers, self.live, moves, np.array(self._seconds))
        for row, forfeits in self._forfeits.items():
            counted = [replace(f, random_moves=self._random_moves[row, f.seat]) for f in forfeits]
            self._recorder.forfeit(int(numbers[row]), counted)

    def _note_fouls(self) -> None:
        for row, state in enumerate(self.live.states):
            if row in self._forfeits and not plays_on(self._game):
                continue
            known = [forfeit.seat for forfeit in self._forfeits.get(row, ())]
            for seat, why in self._game.fouls(state).items():
                if seat not in known:
                    foul = SeatForfeit(seat, "illegal", why, int(state["steps"]))
                    self._forfeits.setdefault(row, []).append(foul)

    def _play_openings(self) -> Iterator[Array]:
        rows, shortest = np.arange(len(self._active)), self._starts.plies.min()
        for ply, actions in enumerate(np.ascontiguousarray(self._starts.openings.T, np.int64)):
            if ply >= shortest:
                rows = np.flatnonzero(actions != NO_PLY)
                actions = actions[rows]
            if len(rows):
                self.live.play_opening(rows, actions)
                self._log.note(rows, actions, NOBODY)
                yield actions

    def _prepare(self, seat: int) -> None:
        try:
            self._agents[seat].prepare()
        except AgentUnavailable as error:
            raise unavailable(self._labels[seat], error) from error
        except (KeyboardInterrupt, ArenaError):
            raise
        except BaseException as error:
            for row in range(len(self._starts.numbers)):
                self._forfeit(row, seat, as_forfeit(error))

    def _take_turn(self, seat: int) -> Array | None:
        """Let `seat` move in every game where it may. Returns what it played, or None if none."""
        batch, self._active = self.live.batch_among(self._active, seat, self._run_keys[seat])
        if len(batch) == 0:
            return None
        if self._forfeit_steps is not None:
            forfeited = self._forfeit_steps[batch.rows, seat] != NEVER
            if forfeited.any():
                return self._move_for_culprit(seat, batch.where(forfeited), self._forfeit_steps)
        if self._secret_seed and self._agents[seat].sandboxed:
            batch.keys = sealed_keys(self._secret_seed, batch.keys)
        started = working_clock()
        try:
            returned = self._agents[seat].act(batch)
            actions = read_actions(self._game, returned, len(batch))
        except AgentUnavailable as error:
            raise unavailable(self._labels[seat], error) from error
        except (KeyboardInterrupt, GameFault):
            raise
        except BaseException as error:
            if len(batch) > 1:
                raise _BatchFailed(self._labels[seat], as_forfeit(error).cause) from None
            self._forfeit(int(batch.rows[0]), seat, as_forfeit(error))
            return np.zeros(0)
        self._seconds[seat] += working_clock() - started
        return self._apply(seat, batch, actions, returned)

    def _move_for_culprit(self, seat: int, batch: Batch, forfeit_steps: Array) -> Array:
        if self._game.rules.eliminate:
            eliminate_culprits(self.live, forfeit_steps)
            return np.zeros(0)
        self._random_moves.update((row, seat) for row in batch.rows.tolist())
        actions = read_actions(self._game, batch.random_actions(), len(batch))
        return self._apply(seat, batch, actions, actions)

    def _apply(self, seat: int, batch: Batch, actions: Array, returned: Any) -> Array:
        rows = batch.rows
        legal = self.live.play(batch, actions)
        if 0 in legal.tobytes():  # Quicker than any NumPy reduction on a small batch.
            for index in np.flatnonzero(~legal):
                detail = explain_illegal(self._game, returned[index], batch._masks[index])
                self._forfeit(int(rows[index]), seat, Forfeit("illegal", detail))
            rows, actions = rows[legal], actions[legal]
        self._log.note(rows, actions, seat)
        return actions

    def _forfeit(self, row: int, seat: int, forfeit: Forfeit) -> None:
        state = self.live.states[row]
        record = SeatForfeit(seat, forfeit.reason, forfeit.detail, int(state["steps"]))
        if plays_on(self._game):
            if self._forfeit_steps is None:
                self._forfeit_steps = np.full((len(self.live.keys), len(self._agents)), NEVER)
            self._forfeit_steps[row, seat] = record.step
            self._forfeits.setdefault(row, []).append(record)
        else:
            state["done"] = True
            self._forfeits.setdefault(row, [record])


def read_actions(game: Game, returned: Any, count: int) -> Array:
    """`count` actions. One that is no action at all becomes -1, or NaN if continuous."""
    whole_numbers = isinstance(returned, np.ndarray) and returned.dtype.kind in "iu"
    if game.discrete and whole_numbers and returned.shape == (count,):
        return np.ascontiguousarray(returned, np.int64)
    is_sequence = isinstance(returned, list | tuple) or np.ndim(returned) > 0
    if not is_sequence or len(returned) != count:
        raise Forfeit("illegal", f"returned {quote(returned)} instead of one action for each game")
    space = game.rules.actions
    if game.json:
        return action_texts(returned)
    if isinstance(space, Box):
        if not (isinstance(returned, np.ndarray) and _is_numeric(returned, (count, *space.shape))):
            returned = np.array([_read_point(value, space.shape) for value in returned])
        inside = np.clip(returned, space.low, space.high)
        return np.ascontiguousarray(np.where(np.isfinite(returned), inside, np.nan), np.float32)
    return np.array([_read_index(value) for value in returned], np.int64)


def _read_index(value: Any) -> int:
    if type(value) is int:  # The usual case, and the checks below are slow.
        return value if 0 <= value < 2**62 else _NO_ACTION
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        return _NO_ACTION
    number: Any = value
    return int(number) if 0 <= number < 2**62 and number == int(number) else _NO_ACTION


def _read_point(value: Any, shape: tuple[int, ...]) -> Array:
    try:
        point = np.asarray(value).reshape(shape)
    except (ValueError, TypeError):
        return np.full(shape, np.nan)
    return point if _is_numeric(point, shape) else np.full(shape, np.nan)


def _is_numeric(array: Array, shape: tuple[int, ...]) -> bool:
    return array.dtype.kind in "iuf" and array.shape == shape


def explain_illegal(game: Game, value: Any, mask: Array) -> str:
    if game.json:
        limit = MAX_ACTION_BYTES // 1024
        return f"returned {quote(value)}; an action is a JSON value of up to {limit} KB"
    if not game.discrete:
        shape = game.rules.actions.shape
        return f"returned {quote(value)}; an action is an array of finite numbers of shape {shape}"
    return f"returned {quote(value)}; the legal actions are {np.flatnonzero(mask).tolist()}"


def quote(value: Any) -> str:
    return reprlib.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
