"""What submissions import from `kaggle_environments`, without that package."""

import importlib.util
import random
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

_PACKAGE = "kaggle_environments"
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
_NEGAMAX_DEPTH = 4


class Struct(dict[str, Any]):
    """A dict whose keys are also its attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no '{name}' among {', '.join(self)}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def structify(value: Any) -> Any:
    match value:
        case dict():
            return Struct({key: structify(each) for key, each in value.items()})
        case list():
            return list(map(structify, value))
    return value


def play(board: list[int], column: int, mark: int, config: Any) -> None:
    """Drop a stone, changing `board` in place."""
    board[_landing_row(board, column, config) * config.columns + column] = mark


def is_win(board: list[int], column: int, mark: int, config: Any, has_played: bool = True) -> bool:
    """Whether `mark`'s top stone in `column`, or else the one it would drop there, wins."""
    rows, columns = config.rows, config.columns
    if has_played:
        row = min(row for row in range(rows) if board[row * columns + column] == mark)
    else:
        row = _landing_row(board, column, config)

    def stones_towards(down: int, across: int) -> int:
        count, r, c = 0, row + down, column + across
        while 0 <= r < rows and 0 <= c < columns and board[r * columns + c] == mark:
            count, r, c = count + 1, r + down, c + across
        return count

    return any(
        stones_towards(down, across) + 1 + stones_towards(-down, -across) >= config.inarow
        for down, across in _DIRECTIONS
    )


def _landing_row(board: list[int], column: int, config: Any) -> int:
    return max(row for row in range(config.rows) if not board[row * config.columns + column])


def _open_columns(board: list[int], config: Any) -> list[int]:
    return [column for column in range(config.columns) if not board[column]]


def random_agent(observation: Any, config: Any) -> int:
    return random.choice(_open_columns(observation.board, config))


def negamax_agent(observation: Any, config: Any) -> int:
    column = _search(list(observation.board), observation.mark, config, _NEGAMAX_DEPTH)[1]
    return random_agent(observation, config) if column is None else column


def _search(board: list[int], mark: int, config: Any, depth: int) -> tuple[float, int | None]:
    """The mover's value and column, by the measure of Kaggle's player: a sooner win is better."""
    columns, win_now = _open_columns(board, config), (board.count(0) + 1) / 2
    for column in columns:
        if is_win(board, column, mark, config, has_played=False):
            return win_now, column
    best: tuple[float, int | None] = (-len(board) if columns else 0, None)
    for column in columns:
        row = _landing_row(board, column, config)
        if depth:
            board[row * config.columns + column] = mark
            value = -_search(board, 3 - mark, config, depth - 1)[0]
            board[row * config.columns + column] = 0
        else:
            value = win_now + _neighbours(board, row, column, config).count(mark)
        if value > best[0] or (value == best[0] and random.random() < 0.5):
            best = value, column
    return best


def _neighbours(board: list[int], row: int, column: int, config: Any) -> list[int]:
    """The cells to either side, and the one below unless it is in the bottom row."""
    cells = [(row, c) for c in (column - 1, column + 1) if 0 <= c < config.columns]
    cells += [(row + 1, column)] * (row + 2 < config.rows)
    return [board[r * config.columns + c] for r, c in cells]


_CONTENTS: dict[str, dict[str, Any]] = {
    "": {
        "__version__": "0",
        "__all__": ["errors", "evaluate", "make", "structify", "utils"],
        "structify": structify,
    },
    ".agent": {},
    ".core": {},
    ".envs": {},
    ".envs.connectx": {},
    ".envs.connectx.connectx": {
        "EMPTY": 0,
        "agents": {"random": random_agent, "negamax": negamax_agent},
        **{each.__name__: each for each in (is_win, play, random_agent, negamax_agent)},
    },
    ".errors": {},
    ".helpers": {},
    ".utils": {"Struct": Struct, "structify": structify},
}


class _StandIn(ModuleType):
    """Any name can be imported from it, but one that it lacks fails when it is called."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)

        def refuse(*_: object, **__: object) -> NoReturn:
            raise NotImplementedError(
                f"arena cannot supply {self.__name__}.{name}; remove the call, or move it under "
                '`if __name__ == "__main__":`'
            )

        is_error = self.__name__.endswith(".errors")
        setattr(self, name, type(name, (Exception,), {}) if is_error else refuse)
        return vars(self)[name]


def install() -> None:
    """Stand in for the package, unless it is installed."""
    if _PACKAGE in sys.modules or importlib.util.find_spec(_PACKAGE):
        return
    for suffix, contents in _CONTENTS.items():
        name = _PACKAGE + suffix
        module = sys.modules[name] = _StandIn(name)
        vars(module).update(contents, __path__=[], __spec__=ModuleSpec(name, None))
        if suffix:
            parent, _, child = name.rpartition(".")
            setattr(sys.modules[parent], child, module)
