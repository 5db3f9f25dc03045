"""Othello on any even board."""

from typing import Annotated

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena_games.othello import heuristic, rules, view


def othello(size: Annotated[int, Field(ge=4, le=12)] = 8) -> arena.Rules:
    if size % 2:
        raise arena.InputError(f"size must be even, not {size}")
    layout = view.layout(size)
    return arena.Rules(
        players=2,
        actions=Discrete(size * size + 1),
        observation=Box(0, 1, (2, size, size), np.int8),
        record={
            "discs": (np.uint16, (2, size)),
            "moves": (np.uint16, (size,)),
            "black_discs": np.int16,
            "white_discs": np.int16,
        },
        start=rules.start,
        legal=rules.legal,
        step=rules.step,
        observe=rules.observe,
        opening_plies=4,
        evaluate=heuristic.evaluate,
        symmetries=_symmetries(size),
        stats=["black_discs", "white_discs"],
        text=view.text,
        sides=("X", "O"),
        draw="arena_games.othello.drawing:draw",
        canvas=view.canvas(size),
        board=arena.Board(view.cells(size), view.describe),
        keys={"space": size * size},
        click=view.action_at,
        notation=[*layout.notation, "pass"],
    )


def _symmetries(size: int) -> list[arena.Symmetry]:
    """The three that keep the first four discs in place. Each is its own inverse."""
    cells = np.arange(size * size).reshape(size, size)
    return [
        arena.Symmetry(np.append(view, view + cells.size), np.append(view, cells.size))
        for view in (cells.T, cells[::-1, ::-1], cells[::-1, ::-1].T)
    ]
