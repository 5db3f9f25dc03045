"""Reads a file of solved positions, asks an agent for its move in each, and counts its mistakes."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arena.engine.actions import explain_illegal, quote, read_actions
from arena.engine.agent import Agent, Forfeit, as_forfeit
from arena.engine.chance import text_key
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.referee import games_at_once
from arena.engine.rules import Array
from arena.engine.seeds import run_key
from arena.engine.solver import LOSS, Solver, check_solvable
from arena.errors import AgentUnavailable, ArenaError, GameFault, InputError
from arena.files import read_text

_MOVES, _SCORE, _SCORES = "moves", "score", "column_scores"
_ILLEGAL = "x"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\t,;]*', re.IGNORECASE)  # Excel's.
_BARE_LINE = re.compile(r"\s*(\S+)\s+([-+]?[0-9]+)\s*")  # Pascal Pons': the moves, and the score.
_SOLVER_NODES = 1_000_000_000
_NODES_FOR_A_LOSS = {True: 100_000, False: 2_000}  # By whether the game is compiled.
_CHECKED_AT_ONCE = 4096
_ASKED_AT_ONCE = 128


@dataclass(frozen=True)
class SolvedPosition:
    place: str
    """The file and the line, for messages."""
    set_name: str
    moves: tuple[int, ...]
    value: int
    """1, 0 or -1 for the mover."""
    scores: Array | None = None
    """Each action's exact value for the mover, or NaN where it is illegal."""


def read_positions(path: Path, game: Game) -> list[SolvedPosition]:
    lines = enumerate(read_text(path).split("\n"), 1)
    filled = [(f"{path}, line {number}", line) for number, line in lines if line.strip(" \t,;")]
    declared = _SEPARATOR_LINE.fullmatch(filled[0][1].strip(" ")) if filled else None
    filled = filled[1:] if declared else filled
    positions = []
    if filled and _BARE_LINE.fullmatch(filled[0][1]):
        notation = _Notation(game)
        positions = [_read_bare(notation, path.stem, place, line) for place, line in filled]
    elif filled:
        reader = _Reader(game, path.stem, *filled[0], declared[1] if declared else "")
        positions = [reader.read(place, line) for place, line in filled[1:]]
    if not positions:
        raise InputError(f"{path} holds no positions")
    if positions[0].scores is None:
        check_solvable(game)
    size = min(_CHECKED_AT_ONCE, game.rules.batch_size or _CHECKED_AT_ONCE)
    for first in range(0, len(positions), size):
        part = positions[first : first + size]
        play_to_positions(game, part, np.zeros(len(part), np.int64))
    return positions


def play_to_positions(game: Game, positions: list[SolvedPosition], keys: Array) -> LiveGames:
    """One game at each position, provided that the rules agree with the file."""
    names = game._action_names
    live = LiveGames(game, np.zeros(len(positions), np.int64), keys, history=True)
    lengths = np.array([len(position.moves) for position in positions])
    for ply in range(lengths.max() + 1):
        for row in np.flatnonzero(live.column("done") & (lengths >= ply)):
            raise InputError(f"{positions[row].place}: {game.name} is over after move {ply}")
        batch = live.batch()
        batch = batch.where(lengths[batch.rows] > ply)
        actions = np.array([positions[row].moves[ply] for row in batch.rows], np.int64)
        for index in np.flatnonzero(~live.play(batch, actions)):
            place, name = positions[batch.rows[index]].place, names[actions[index]]
            raise InputError(f"{place}: move {ply + 1}, which is {name}, is illegal")
    if positions[0].scores is None:
        return live
    scored = ~np.isnan(np.array([position.scores for position in positions]))
    for row, action in np.argwhere(live.masks() != scored):
        fault = "illegal, but has a score" if scored[row, action] else "legal, but has no score"
        raise InputError(f"{positions[row].place}: the move {names[action]} is {fault}")
    return live


class _Notation:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._actions = {name.lower(): action for action, name in enumerate(game._action_names)}
        # Moves may run together, as in 4453, unless one move's name begins another's.
        names = sorted(self._actions)
        distinct = not any(map(str.startswith, names[1:], names))
        alternatives = [*map(re.escape, names)] if distinct else []
        self._move = re.compile("|".join([*alternatives, r"[^\s,]" if distinct else r"[^\s,]+"]))

    def moves(self, place: str, text: str) -> tuple[int, ...]:
        names = self._move.findall(text.lower())
        for name in names:
            if name not in self._actions:
                known = list(self._actions)
                raise InputError(
                    f"{place}: {quote(name)} in {quote(text)} is not a move of {self._game.name}, "
                    f"whose moves run from {known[0]} to {known[-1]}"
                )
        return tuple(self._actions[name] for name in names)


def _read_bare(notation: _Notation, set_name: str, place: str, line: str) -> SolvedPosition:
    if not (found := _BARE_LINE.fullmatch(line)):
        raise InputError(f"{place}: expected the moves and a score, not {quote(line)}")
    value = int(np.sign(float(found[2])))
    return SolvedPosition(place, set_name, notation.moves(place, found[1]), value)


class _Reader:
    """Reads lines by the columns that the header names."""

    def __init__(
        self, game: Game, default_set: str, place: str, header: str, delimiter: str
    ) -> None:
        self._game = game
        self._default_set = default_set
        self._notation = _Notation(game)
        self._delimiter = delimiter or next((mark for mark in "\t;" if mark in header), ",")
        self._columns = [re.sub("[ -]", "_", name.lower()) for name in self._split(place, header)]
        self._scored_by = _SCORES if _SCORES in self._columns else _SCORE
        if any(self._columns.count(name) != 1 for name in (_MOVES, self._scored_by)):
            raise InputError(
                f"{place}: the header should name the columns {_MOVES} and {_SCORES} or {_SCORE} "
                f"once each, but it is {quote(header)}; with no header, each line is the moves "
                "run together, a space and the score"
            )

    def read(self, place: str, line: str) -> SolvedPosition:
        cells = self._split(place, line)
        if any(cells[len(self._columns) :]) or len(cells) <= self._columns.index(self._scored_by):
            raise InputError(
                f"{place}: the header has {len(self._columns)} columns, and this line {len(cells)}"
            )
        row = dict(zip(self._columns, cells, strict=False))
        scores = self._scores(place, row[_SCORES]) if self._scored_by == _SCORES else None
        best = _number(place, row[_SCORE]) if scores is None else np.nanmax(scores)
        if row.get(_SCORE) and _number(place, row[_SCORE]) != best:
            raise InputError(f"{place}: score is {row[_SCORE]}, but the best move's is {best:g}")
        moves = self._notation.moves(place, row.get(_MOVES, ""))
        set_name = row.get("set") or self._default_set
        return SolvedPosition(place, set_name, moves, int(np.sign(best)), scores)

    def _split(self, place: str, line: str) -> list[str]:
        try:
            cells = next(csv.reader([line], delimiter=self._delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{place}: {error}") from error
        return [cell.strip() for cell in cells]

    def _scores(self, place: str, text: str) -> Array:
        words = text.lower().replace(",", " ").split()
        if len(words) != self._game.action_count:
            raise InputError(
                f"{place}: {_SCORES} has {len(words)} values, "
                f"but {self._game.name} has {self._game.action_count} moves"
            )
        if all(word == _ILLEGAL for word in words):
            raise InputError(f"{place}: no move has a score")
        return np.array([math.nan if word == _ILLEGAL else _number(place, word) for word in words])


def _number(place: str, text: str) -> float:
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise InputError(f"{place}: the score {quote(text)} is not a number")
    return number


@dataclass(frozen=True)
class Answer:
    position: SolvedPosition
    move: int | Forfeit


def is_mistake(game: Game, answer: Answer) -> bool:
    """Whether it gives away a win or a draw. Winning more slowly is no mistake."""
    position, move = answer.position, answer.move
    if isinstance(move, Forfeit):
        return True
    if position.scores is not None:
        return bool(np.sign(position.scores[move]) < position.value)
    state = play_to_positions(game, [position], np.zeros(1, np.int64)).states[0]
    if position.value == LOSS:  # No move is a mistake, so search only to catch a wrong file.
        action, value = move, Solver(game, _NODES_FOR_A_LOSS[game.compiled]).value(state)
        value = LOSS if value is None else value
    else:
        action, value = Solver(game, _SOLVER_NODES).best(state, move)
    if value is None:
        raise ArenaError(f"{position.place}: too hard to solve; give the file {_SCORES}")
    if value != position.value:
        stated, found = (("a draw", "a win", "a loss")[each] for each in (position.value, value))
        raise InputError(f"{position.place}: its score means {stated}, but it is {found}")
    return action != move


def answer_positions(
    game: Game, agent: Agent, positions: list[SolvedPosition], seed: int
) -> Iterator[Answer]:
    """Each position is a game of its own, with random keys that depend on no other."""
    size = min(_ASKED_AT_ONCE, games_at_once(game, [agent]))
    for first in range(0, len(positions), size):
        yield from _answers(game, agent, positions[first : first + size], seed)


def _answers(game: Game, agent: Agent, positions: list[SolvedPosition], seed: int) -> list[Answer]:
    keys = np.array([text_key("exam", seed, position.moves) for position in positions])
    live = play_to_positions(game, positions, keys)
    batch = live.batch(run_key=run_key(seed, "exam"))
    try:
        agent.prepare()
        returned = agent.act(batch)
        actions = read_actions(game, returned, len(batch))
    except (AgentUnavailable, GameFault, KeyboardInterrupt):
        raise
    except BaseException as error:
        if len(positions) == 1:
            return [Answer(positions[0], as_forfeit(error))]
        return [answer for each in positions for answer in _answers(game, agent, [each], seed)]
    moves = [
        int(action) if legal else Forfeit("illegal", explain_illegal(game, value, mask))
        for action, legal, value, mask in zip(
            actions, live.play(batch, actions), returned, batch._masks, strict=True
        )
    ]
    return [Answer(*pair) for pair in zip(positions, moves, strict=True)]
