"""Plays rounds between agents, many games at a time, and blames the right party for a fault."""

import linecache
import traceback
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arena.engine.agent import Agent, Forfeit
from arena.engine.game import Game
from arena.engine.kernels import working_clock
from arena.engine.rules import Array
from arena.engine.table import Batch, Table
from arena.errors import ArenaError, GameFault
from arena.referee.actions import explain_illegal, read_actions
from arena.referee.moves import MoveLog
from arena.referee.records import NOBODY, Games
from arena.referee.reflexes import have_reflexes, play_by_reflex
from arena.referee.scoresheet import Scoresheet
from arena.referee.seeds import Purpose, game_keys, game_seeds, run_key

_OBSERVATION_BYTES_AT_ONCE = 32 * 2**20
_RETRY_PARTS = 8


@dataclass(frozen=True)
class Player:
    label: str
    agent: Agent


def play_rounds(
    game: Game,
    players: Sequence[Player],
    run_seed: int,
    rounds: range,
    openings: Array,
    purpose: Purpose = Purpose.MATCH,
) -> Games:
    """Play each round from every seat. Games come round by round, `players[0]` first in seat 0."""
    seeds = game_seeds(run_seed, rounds, purpose)
    sheet = Scoresheet(game, seeds.repeat(len(players)), openings.shape[1])
    size = games_at_once(game, [player.agent for player in players])
    for seating in range(len(players)):
        seated = [*players[seating:], *players[:seating]]
        keys = game_keys(run_seed, rounds, [player.label for player in seated])
        numbers = np.arange(seating, len(rounds) * len(players), len(players))
        fixtures = _Fixtures(numbers, seeds, keys, openings)
        for part in fixtures.split(size):
            if not _play_by_reflex(game, seated, part, sheet):
                _play(game, seated, run_seed, part, sheet)
    return sheet.games()


def play_slowly(
    game: Game, seated: list[Player], run_seed: int, round_: int, opening: Array
) -> Generator[tuple[Table, Any], None, Games]:
    """Play one game as `play_rounds` would, pausing at the start and after every action.

    Yields the table, whose only row is the game, and the action just played, if there was one.
    """
    rounds = range(round_, round_ + 1)
    seeds = game_seeds(run_seed, rounds, Purpose.MATCH)
    keys = game_keys(run_seed, rounds, [player.label for player in seated])
    sheet = Scoresheet(game, seeds, len(opening))
    fixtures = _Fixtures(np.arange(1), seeds, keys, opening[None])
    sitting = _Sitting(game, seated, run_seed, fixtures, sheet)
    yield sitting.table, None
    for actions in sitting.turns():
        yield from ((sitting.table, action) for action in actions)
    return sheet.games()


def games_at_once(game: Game, agents: Sequence[Agent]) -> int:
    fitting = max(1, _OBSERVATION_BYTES_AT_ONCE // max(1, game.blank_observations(1).nbytes))
    limits = [game.rules.batch_size, *(agent.batch_size for agent in agents)]
    return min(fitting, *(limit or fitting for limit in limits))


@dataclass(frozen=True)
class _Fixtures:
    numbers: Array
    seeds: Array
    keys: Array
    openings: Array

    def split(self, size: int) -> list["_Fixtures"]:
        parts = [slice(start, start + size) for start in range(0, len(self.numbers), size)]
        return [_Fixtures(*(column[part] for column in vars(self).values())) for part in parts]


class _BatchFailed(Exception):
    """An agent raised over several games, so which of them it forfeits is not known."""


def _play_by_reflex(
    game: Game, seated: list[Player], fixtures: _Fixtures, sheet: Scoresheet
) -> bool:
    agents = [player.agent for player in seated]
    if not have_reflexes(game, agents):
        return False
    table, started = Table(game, fixtures.seeds, fixtures.keys), working_clock()
    if moves := play_by_reflex(table, agents, fixtures.openings):
        seconds = np.full(len(seated), (working_clock() - started) / len(seated))
        sheet.finish(fixtures.numbers, table, moves, seconds)
    return moves is not None


def _play(
    game: Game, seated: list[Player], run_seed: int, fixtures: _Fixtures, sheet: Scoresheet
) -> None:
    try:
        _Sitting(game, seated, run_seed, fixtures, sheet).play()
    except _BatchFailed:
        # From the start, as the agent may have left its memory of innocent games half updated.
        for part in fixtures.split(-(-len(fixtures.numbers) // _RETRY_PARTS)):
            _play(game, seated, run_seed, part, sheet)


class _Sitting:
    """Games played side by side, with the same agent in each seat."""

    def __init__(
        self,
        game: Game,
        seated: list[Player],
        run_seed: int,
        fixtures: _Fixtures,
        sheet: Scoresheet,
    ) -> None:
        self._game = game
        self._agents = [player.agent for player in seated]
        self._run_keys = [run_key(run_seed, player.label) for player in seated]
        self._fixtures = fixtures
        self._sheet = sheet
        self.table = Table(game, fixtures.seeds, fixtures.keys)
        self._live = np.arange(len(fixtures.numbers))
        self._log = MoveLog(game, len(fixtures.numbers))
        self._seconds = [0.0] * len(seated)
        self._forfeits: dict[int, tuple[int, Forfeit]] = {}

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
        if len(self._live):
            raise self._game.fault(ValueError("`player` is not one of the game's seats"))
        numbers, moves = self._fixtures.numbers, self._log.moves(self._fixtures.openings.shape[1])
        self._sheet.finish(numbers, self.table, moves, np.array(self._seconds))
        for row, (seat, forfeit) in self._forfeits.items():
            self._sheet.forfeit(int(numbers[row]), seat, forfeit)

    def _play_openings(self) -> Iterator[Array]:
        for actions in np.ascontiguousarray(self._fixtures.openings.T, np.int64):
            batch = self.table.batch()
            if len(batch) < len(actions) or not self.table.play(batch, actions).all():
                cause = "an opening did not repeat; a game with hidden chance must set `chance`"
                raise self._game.fault(ValueError(cause))
            self._log.note(batch.rows, actions, NOBODY)
            yield actions

    def _prepare(self, seat: int) -> None:
        try:
            self._agents[seat].prepare()
        except (KeyboardInterrupt, ArenaError):
            raise
        except BaseException as error:
            for row in range(len(self._fixtures.numbers)):
                self._forfeit(row, seat, as_forfeit(error))

    def _take_turn(self, seat: int) -> Array | None:
        """Let `seat` move in every game where it may. Returns what it played, or None if none."""
        batch, self._live = self.table.batch_among(self._live, seat, self._run_keys[seat])
        if len(batch) == 0:
            return None
        started = working_clock()
        try:
            returned = self._agents[seat].act(batch)
            actions = read_actions(self._game, returned, len(batch))
        except (KeyboardInterrupt, GameFault):
            raise
        except BaseException as error:
            if len(batch) > 1:
                raise _BatchFailed from None
            self._forfeit(int(batch.rows[0]), seat, as_forfeit(error))
            return np.zeros(0)
        self._seconds[seat] += working_clock() - started
        return self._apply(seat, batch, actions, returned)

    def _apply(self, seat: int, batch: Batch, actions: Array, returned: Any) -> Array:
        rows = batch.rows
        legal = self.table.play(batch, actions)
        if 0 in legal.tobytes():  # Quicker than any NumPy reduction on a small batch.
            for index in np.flatnonzero(~legal):
                detail = explain_illegal(self._game, returned[index], batch.masks[index])
                self._forfeit(int(rows[index]), seat, Forfeit("illegal", detail))
            rows, actions = rows[legal], actions[legal]
        self._log.note(rows, actions, seat)
        return actions

    def _forfeit(self, row: int, seat: int, forfeit: Forfeit) -> None:
        self.table.states[row]["done"] = True
        self._forfeits.setdefault(row, (seat, forfeit))


def as_forfeit(error: BaseException) -> Forfeit:
    """What an exception costs its agent, with a traceback that leaves out arena's own frames."""
    if isinstance(error, Forfeit):
        return error
    host = Path(__file__).parents[1]
    lines = []
    for frame, number in list(traceback.walk_tb(error.__traceback__))[-20:]:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        if file == "<dynamic-code>":  # What cloudpickle calls a function sent from another process.
            file = frame.f_globals.get("__file__", file)
        if not Path(file).is_relative_to(host):
            source = linecache.getline(file, number).strip()
            lines.append(f"{Path(file).name}, line {number}, in {function}\n    {source}\n")
    detail = "".join([*lines, *traceback.format_exception_only(error)]).rstrip()
    return Forfeit("memory" if isinstance(error, MemoryError) else "error", detail)
