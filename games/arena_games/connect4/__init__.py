"""Connect Four, and tic-tac-toe as its smallest case."""

from typing import Annotated

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena_games.connect4 import bitboard, cells, heuristic, proof, rules
from arena_games.connect4.view import Layout

Side = Annotated[int, Field(ge=3, le=19)]


def connect4(
    rows: Side = 6, cols: Side = 7, connect: Side = 4, gravity: bool = True
) -> arena.Rules:
    if connect > max(rows, cols):
        raise arena.InputError(f"connect={connect} does not fit on a {rows}x{cols} board")
    return _board_game(rows, cols, connect, gravity, opening_plies=4)


def tictactoe() -> arena.Rules:
    return _board_game(3, 3, 3, gravity=False, opening_plies=0)


def _board_game(
    rows: int, cols: int, connect: int, gravity: bool, opening_plies: int
) -> arena.Rules:
    line = np.min_scalar_type(1 << max(rows, cols) - 1)
    diagonals = rows + cols - 1
    layout = Layout(rows, cols, gravity)
    standard = gravity and (rows, cols, connect) == (bitboard.ROWS, bitboard.COLS, 4)
    return arena.Rules(
        players=2,
        actions=Discrete(cols if gravity else rows * cols),
        observation=Box(0, 1, (2, rows, cols), np.int8),
        record={
            "rows": (line, (2, rows)),
            "cols": (line, (2, cols)),
            "rising": (line, (2, diagonals)),
            "falling": (line, (2, diagonals)),
            "filled": (np.int8, (cols,)),
            "connect": np.int8,
        },
        constants={"connect": connect},
        start=rules.start,
        legal=rules.legal_columns if gravity else rules.legal_cells,
        step=rules.drop if gravity else rules.mark,
        observe=rules.observe,
        opening_plies=opening_plies,
        evaluate=heuristic.evaluate,
        prove=proof.prove if standard else None,
        symmetries=_symmetries(rows, cols, gravity),
        text=layout.text,
        sides=("X", "O"),
        draw="arena_games.connect4.drawing:" + ("draw_rack" if gravity else "draw_slate"),
        canvas=layout.canvas,
        board=arena.Board(layout.cells, cells.describe_rack if gravity else cells.describe_slate),
        keys=layout.keys,
        click=layout.action_at,
        notation=layout.notation,
    )


def _symmetries(rows: int, cols: int, gravity: bool) -> list[arena.Symmetry]:
    cells = np.arange(rows * cols).reshape(rows, cols)
    views = [cells[:, ::-1]]
    if not gravity:
        views += [cells[::-1], cells[::-1, ::-1]]
        if rows == cols:
            views += [cells.T, *(view.T for view in views)]
    return [
        arena.Symmetry(
            observation=np.concatenate([view.ravel(), view.ravel() + cells.size]),
            actions=np.argsort(view[0] if gravity else view.ravel()),
        )
        for view in views
    ]
