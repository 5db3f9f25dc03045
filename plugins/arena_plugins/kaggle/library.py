"""The three things that submissions import from `kaggle_environments`, without that package."""

import importlib.util
import sys
from types import ModuleType
from typing import Any

_PACKAGE = "kaggle_environments"
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


class Struct(dict[str, Any]):
    """A dict whose keys are also its attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no '{name}' among {', '.join(self)}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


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


def install() -> None:
    """Stand in for the package, unless it is installed."""
    if _PACKAGE in sys.modules or importlib.util.find_spec(_PACKAGE):
        return
    _module(f"{_PACKAGE}.utils").update(Struct=Struct)
    _module(f"{_PACKAGE}.envs.connectx.connectx").update(is_win=is_win, play=play, EMPTY=0)


def _module(name: str) -> dict[str, Any]:
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__path__ = []
        module.__file__ = "arena's stand-in, which has only is_win, play and Struct"
        parent, _, child = name.rpartition(".")
        if parent:
            _module(parent)[child] = module
    return vars(sys.modules[name])
