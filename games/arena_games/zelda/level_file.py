"""Levels written as text, in the notation of the General Video Game AI framework."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import arena
from arena_games.zelda import rules

MAX_SIDE = 64
WALL, FLOOR, MONSTERS = "w", ".", "123"
UNIQUE = {"A": "avatar", "+": "key", "g": "door"}
SYMBOLS = (WALL, FLOOR, *MONSTERS, *UNIQUE)

Lines = dict[int, str]  # Each row of the level, by its line number in the file.
Fault = tuple[int, int, str]  # Line, column and reason.


def parse(level: arena.TextFile) -> dict[str, Any]:
    """The fields of a state that holds this level."""
    numbered = enumerate(level.text.split("\n"), 1)
    lines = {number: line.rstrip() for number, line in numbered if line.strip()}
    if fault := next(_faults(lines), None):
        line, column, reason = fault
        raise arena.InputError(f"{level.name}, line {line}, column {column}: {reason}")
    cells = "".join(lines.values())
    monsters = {cell: int(symbol) for cell, symbol in enumerate(cells) if symbol in MONSTERS}
    monsters = monsters or {rules.NOWHERE: rules.DEAD}  # A record's arrays cannot be empty.
    return {
        "cols": len(cells) // len(lines),
        "walls": [symbol == WALL for symbol in cells],
        "monster_cell": list(monsters),
        "monster_kind": list(monsters.values()),
        **{name: cells.index(symbol) for symbol, name in UNIQUE.items()},
    }


def _faults(lines: Lines) -> Iterator[Fault]:
    """Each check may assume that the ones before it found nothing."""
    if not lines:
        yield 1, 1, "the level is empty"
    yield from _size_faults(lines)
    for line, column, symbol in _symbols(lines):
        if symbol not in SYMBOLS:
            yield line, column, f"unknown symbol {symbol!r}; use one of {' '.join(SYMBOLS)}"
    yield from _outline_faults(lines)
    yield from _count_faults(lines)


def _size_faults(lines: Lines) -> Iterator[Fault]:
    for row, (line, symbols) in enumerate(lines.items()):
        if row == MAX_SIDE:
            yield line, 1, f"a level has at most {MAX_SIDE} rows"
        if len(symbols) > MAX_SIDE:
            yield line, MAX_SIDE + 1, f"a level has at most {MAX_SIDE} columns"


def _outline_faults(lines: Lines) -> Iterator[Fault]:
    # Taking the commonest width blames the odd row out, even if it is the first.
    [(cols, _)] = Counter(map(len, lines.values())).most_common(1)
    for line, symbols in lines.items():
        if len(symbols) != cols:
            reason = f"this row has {len(symbols)} cells, but others have {cols}"
            yield line, min(len(symbols), cols) + 1, reason
    edges = min(lines), max(lines)
    for line, column, symbol in _symbols(lines):
        if symbol != WALL and (line in edges or column in (1, cols)):
            yield line, column, f"the level's edge must be wall ({WALL!r}), not {symbol!r}"


def _count_faults(lines: Lines) -> Iterator[Fault]:
    for wanted, name in UNIQUE.items():
        places = [(line, column) for line, column, symbol in _symbols(lines) if symbol == wanted]
        if not places:
            last = max(lines)
            yield last, len(lines[last]), f"the level ends with no {name} ({wanted!r})"
        if len(places) > 1:
            yield *places[1], f"a second {name} ({wanted!r}); the first is on line {places[0][0]}"


def _symbols(lines: Lines) -> Iterator[tuple[int, int, str]]:
    for line, symbols in lines.items():
        for column, symbol in enumerate(symbols, 1):
            yield line, column, symbol
