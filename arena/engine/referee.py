"""Plays rounds between agents, many games at a time, and blames the right party for a fault."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arena.engine.actions import NO_ACTION, explain_illegal, read_actions, read_index
from arena.engine.agent import Agent, Forfeit, as_forfeit, history_wanted, unavailable
from arena.engine.compilation.kernels import working_clock
from arena.engine.forfeits import NEVER, SeatForfeit, eliminate_culprits, plays_on
from arena.engine.game import Game
from arena.engine.live import Batch, LiveGames
from arena.engine.recorder import MoveLog, Recorder
from arena.engine.records import NOBODY, FinishedGames
from arena.engine.reflexes import have_reflexes, play_by_reflex
from arena.engine.rules import NO_PLY, Array
from arena.engine.seeds import Purpose, game_keys, game_seeds, is_secret, run_key, sealed_key
from arena.engine.serial import GAME_OVER, Decision, SerialAgent, advance
from arena.errors import AgentUnavailable, ArenaError, GameFault
from arena.terminal import notice_once

_OBSERVATION_BYTES_AT_ONCE = 32 * 2**20
_RETRY_PARTS = 8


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
    agents = [player.agent for player in players]
    serial = _plays_serially(game, agents)
    size = games_at_once(game, [] if serial else agents)
    for rotation in range(rotations):
        seated = [*players[rotation:], *players[:rotation]]
        keys = game_keys(run_seed, rounds, [player.label for player in seated])
        numbers = np.arange(rotation, len(rounds) * rotations, rotations)
        starts = _Starts(numbers, seeds, keys, openings, plies)
        for part in starts.split(size):
            if serial:
                _Referee(game, seated, run_seed, part, recorder).play_serially()
            elif not _play_by_reflex(game, seated, part, recorder):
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


def _plays_serially(game: Game, agents: Sequence[Agent]) -> bool:
    """Whether games with a bot can be set up and recorded together, and played one by one."""
    others = [agent for agent in agents if not isinstance(agent, SerialAgent)]
    if len(others) == len(agents) or any(agent.batch_size for agent in others):
        return False
    return game.rules.record is not None and game.discrete and not plays_on(game)


def _decider(agent: Agent) -> Callable[[Decision], Any]:
    def act_once(due: Decision) -> Any:
        returned = agent.act(due.batch())
        read_actions(due.live.game, returned, 1)  # Raises unless there is exactly one.
        return returned[0]

    return agent.decide if isinstance(agent, SerialAgent) else act_once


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
        self._deciders = [_decider(agent) for agent in self._agents]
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
        self._prepare(range(len(self._starts.numbers)))
        moved = True
        while moved:
            moved = False
            for seat in range(len(self._agents)):
                if (actions := self._take_turn(seat)) is not None:
                    moved = True
                    yield actions
        if len(self._active):
            raise self._game.fault(ValueError("`player` is not one of the game's seats"))
        self._record()

    def play_serially(self) -> None:
        """Play the same games as `play`, but finish each before the next has its first move."""
        for _ in self._play_openings():
            pass
        due, rows = Decision(self.live), range(len(self._starts.numbers))
        seats: list[int] = []
        actions: list[int] = []
        seconds, ends = [], [0]
        for due.row in rows:
            self._prepare([due.row])
            seconds.append(self._play_out(due, seats, actions))
            ends.append(len(actions))
            self.live.forget(due.row)
        self._log.note_each(np.repeat(rows, np.diff(ends)), np.array(actions, np.int64), seats)
        self._record()
        self._recorder.charge(self._starts.numbers, np.array(seconds))

    def _play_out(self, due: Decision, seats: list[int], actions: list[int]) -> list[float]:
        """Play one game, adding its moves to the lists. Returns each seat's thinking time."""
        game, row, action = self._game, due.row, NO_ACTION
        position = game, self.live.states, row, int(self.live.keys[row]), due.mask, due.observation
        history = [] if self.live.histories is None else self.live.histories[row]
        seconds = [0.0] * game.players
        while True:
            try:
                seat, due.key = advance(*position, action)
            except Exception as error:
                raise game.fault(error) from error
            if seat == GAME_OVER:
                return seconds
            agent, due.player, due.run_key = self._agents[seat], seat, self._run_keys[seat]
            if self._secret_seed and agent._sandboxed:
                due.key = sealed_key(self._secret_seed, due.key)
            started = working_clock()
            try:
                returned = self._deciders[seat](due)
                action = returned if type(returned) is int else read_index(returned)
                seconds[seat] += working_clock() - started
                if not (0 <= action < game.action_count and due.mask_bytes[action]):
                    raise Forfeit("illegal", explain_illegal(game, returned, due.mask))
            except BaseException as error:
                self._forfeit(row, seat, self._blame(seat, error))
                return seconds
            seats.append(seat)
            actions.append(action)
            history.append(action)

    def _record(self) -> None:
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
            for seat, why in self._game._fouls(state).items():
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

    def _prepare(self, rows: Sequence[int]) -> None:
        for seat, agent in enumerate(self._agents):
            try:
                agent.prepare()
            except BaseException as error:
                forfeit = self._blame(seat, error, blameless=ArenaError)
                for row in rows:
                    self._forfeit(row, seat, forfeit)

    def _blame(
        self, seat: int, error: BaseException, blameless: type[Exception] = GameFault
    ) -> Forfeit:
        """What an agent's exception costs it. Raises one that should stop the run instead."""
        if isinstance(error, AgentUnavailable):
            raise unavailable(self._labels[seat], error) from error
        if isinstance(error, KeyboardInterrupt | blameless):
            raise error
        return as_forfeit(error)

    def _take_turn(self, seat: int) -> Array | None:
        """Let `seat` move in every game where it may. Returns what it played, or None if none."""
        batch, self._active = self.live.batch_among(self._active, seat, self._run_keys[seat])
        if len(batch) == 0:
            return None
        if self._forfeit_steps is not None:
            forfeited = self._forfeit_steps[batch.rows, seat] != NEVER
            if forfeited.any():
                return self._move_for_culprit(seat, batch.where(forfeited), self._forfeit_steps)
        if self._secret_seed and self._agents[seat]._sandboxed:
            batch.keys = np.array([sealed_key(self._secret_seed, k) for k in batch.keys.tolist()])
        started = working_clock()
        try:
            returned = self._agents[seat].act(batch)
            actions = read_actions(self._game, returned, len(batch))
        except BaseException as error:
            forfeit = self._blame(seat, error)
            if len(batch) > 1:
                raise _BatchFailed(self._labels[seat], forfeit.cause) from None
            self._forfeit(int(batch.rows[0]), seat, forfeit)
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
