"""A ReLU network whose weights are one flat float32 vector: each layer's matrix, then its bias."""

import math
import re
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

import arena
from arena import Array
from arena_plugins.common.limits import check_weights


def _check_widths(text: str) -> str:
    if not re.fullmatch(r"0|[1-9]\d{0,3}(x[1-9]\d{0,3}){0,7}", text):
        raise ValueError("should be up to 8 widths below 10000, such as 64x64, or 0 for none")
    return text


Hidden = Annotated[str, AfterValidator(_check_widths)]


def widths(text: str) -> list[int]:
    return [int(width) for width in text.split("x") if width != "0"]


def output_count(game: arena.Game) -> int:
    """One for each discrete action, or for each number in a continuous one."""
    return game.action_count or math.prod(game.rules.actions.shape or ())


def layer_sizes(game: arena.Game, hidden: str, history: int = 1) -> Array:
    return sizes_from(history * math.prod(game.rules.observation.shape), game, hidden)


def sizes_from(inputs: int, game: arena.Game, hidden: str) -> Array:
    sizes = np.array([inputs, *widths(hidden), output_count(game)], np.int64)
    check_weights(f"hidden={hidden}", weight_count(sizes))
    return sizes


def weight_count(sizes: Array) -> int:
    return int((sizes[:-1] + 1) @ sizes[1:])


def layers(weights: Array, sizes: Array) -> list[tuple[Array, Array]]:
    """Each layer's (inputs, outputs) matrix and its bias, as views into `weights`."""
    views, start = [], 0
    for inputs, outputs in pairwise(sizes.tolist()):
        block = weights[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
        views.append((block[:-1], block[-1]))
        start += block.size
    return views


def initial_weights(sizes: Array, rng: np.random.Generator) -> Array:
    """The last layer starts small, so that no action is preferred strongly at first."""
    weights = np.zeros(weight_count(sizes), np.float32)
    for matrix, _ in layers(weights, sizes):
        matrix[:] = rng.normal(0, math.sqrt(1 / len(matrix)), matrix.shape)
    layers(weights, sizes)[-1][0][:] *= 0.1
    return weights
