"""Reads a file of solved positions, and checks it against the game's rules."""

import csv
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arena.engine.actions import quote
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.rules import Array
from arena.engine.solver import check_solvable
from arena.errors import InputError
from arena.files import read_text

MOVES, SCORE, SCORES = "moves", "score", "column_scores"
_ILLEGAL = "x"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\t,;]*', re.IGNORECASE)  # Excel's.
_BARE_LINE = re.compile(r"\s*(\S+)\s+([-+]?[0-9]+)\s*")  # Pascal Pons': the moves, and the score.
_CHECKED_AT_ONCE = 4096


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
        self._scored_by = SCORES if SCORES in self._columns else SCORE
        if any(self._columns.count(name) != 1 for name in (MOVES, self._scored_by)):
            raise InputError(
                f"{place}: the header should name the columns {MOVES} and {SCORES} or {SCORE} "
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
        scores = self._scores(place, row[SCORES]) if self._scored_by == SCORES else None
        best = _number(place, row[SCORE]) if scores is None else np.nanmax(scores)
        if row.get(SCORE) and _number(place, row[SCORE]) != best:
            raise InputError(f"{place}: score is {row[SCORE]}, but the best move's is {best:g}")
        moves = self._notation.moves(place, row.get(MOVES, ""))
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
                f"{place}: {SCORES} has {len(words)} values, "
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
