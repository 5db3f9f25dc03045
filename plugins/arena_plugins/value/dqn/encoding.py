"""The options that playing needs too, and how they turn observations into a network's inputs."""

import math
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

import arena
from arena import Array
from arena_plugins.networks.centred import draw_views
from arena_plugins.networks.layers import Widths, plane_shape

_MOST_LEVELS = 64


class NetworkOptions(arena.Options):
    hidden: Widths = "128x128"
    channels: Widths = "0"
    dueling: bool = True
    """Learn a position's value apart from each action's advantage."""
    frames: Annotated[int, Field(ge=1, le=32)] = 1
    """How many of the latest observations the network sees."""
    encoding: Literal["scaled", "one-hot", "centred"] = "scaled"
    player_planes: Annotated[str, Field(pattern=r"^\d+((/\d+){3})?$")] = "0"
    """For `centred`: the plane that marks the player, or four by its facing, clockwise from up."""
    moves: Annotated[str, Field(pattern=r"^\d+(/\d+){3}$")] = "0/1/2/3"
    """With four such planes: the actions that go up, right, down and left."""
    sight: Annotated[int, Field(ge=1, le=64)] = 4
    """For `centred`: how many cells the view reaches. Whatever is further lies on its rim."""
    encoder: Literal["end-to-end", "autoencoder"] = "end-to-end"
    """Whether the convolutions learn from rewards, or beforehand as an autoencoder's."""
    latent: Annotated[int, Field(ge=1, le=1024)] = 32
    """For `autoencoder`: how many numbers describe a frame."""

    @classmethod
    def of(cls, model: arena.Model) -> Self:
        return cls(**{key: model.options[key] for key in cls.model_fields.keys() & model.options})


class Inputs(NamedTuple):
    planes: Array
    outputs: Array | None
    """Where a view is turned: which of the network's outputs is each of the game's actions."""

    def in_game_order(self, values: Array) -> Array:
        return values if self.outputs is None else np.take_along_axis(values, self.outputs, axis=1)


class Encoding:
    """`scaling` is a `Normaliser`'s."""

    def __init__(self, game: arena.Game, options: NetworkOptions, scaling: Array) -> None:
        space = game.rules.observation
        self._planes = plane_shape(space)
        self._kind = options.encoding
        self.scaling = scaling
        if self._kind == "one-hot":
            self._levels = _levels(space)
        if self._kind == "centred":
            self._centre = CentredView(options, self._planes[0], game.action_count)
        blank = np.zeros((1, options.frames, math.prod(space.shape)), space.dtype)
        self.shape: tuple[int, ...] = self(blank).planes.shape[1:]

    def __call__(self, stacks: Array) -> Inputs:
        """From (games, frames, values) to (games, planes, rows, columns)."""
        frames, outputs = stacks.reshape(-1, *self._planes), None
        if self._kind == "one-hot":
            planes = (frames[:, :, None] == self._levels[:, None, None]).astype(np.float32)
        elif self._kind == "centred":
            planes, orders = self._centre(frames)
            outputs = orders.reshape(*stacks.shape[:2], -1)[:, -1]
        else:
            offset, scale = self.scaling.reshape(2, *self._planes)
            planes = np.subtract(frames, offset, dtype=np.float32)
            planes *= scale
        return Inputs(planes.reshape(len(stacks), -1, *planes.shape[-2:]), outputs)


def _levels(space: Box) -> Array:
    low, high = float(space.low.min()), float(space.high.max())
    if not np.issubdtype(space.dtype, np.integer) or high - low >= _MOST_LEVELS:
        raise arena.InputError(
            f"encoding=one-hot needs observations of at most {_MOST_LEVELS} whole values, "
            f"not {space.dtype} from {low:g} to {high:g}"
        )
    return np.arange(low, high + 1).astype(space.dtype)


class CentredView:
    """A map as its player would see it: from the middle, and turned so that the player faces up.

    What is learned in one place and direction then holds in every other.
    """

    def __init__(self, options: NetworkOptions, planes: int, actions: int) -> None:
        self._side = 2 * options.sight + 1
        self._markers = _numbers("player_planes", options.player_planes, planes)
        self._shown = np.setdiff1d(np.arange(planes), self._markers)
        self._orders = np.tile(np.arange(actions), (len(self._markers), 1))
        for turns in range(1, len(self._markers)):
            moves = _numbers("moves", options.moves, actions)
            self._orders[turns, moves] = np.roll(moves, turns)

    def __call__(self, frames: Array) -> tuple[Array, Array]:
        """Each frame's view, and the number that each of the game's actions has in that view."""
        views = np.zeros((len(frames), len(self._shown), self._side, self._side), np.float32)
        return views, self._orders[draw_views(frames, self._markers, self._shown, views)]


def _numbers(option: str, text: str, count: int) -> Array:
    numbers = [int(number) for number in text.split("/")]
    if max(numbers) >= count or len(set(numbers)) < len(numbers):
        raise arena.InputError(f"{option}={text} should be different numbers from 0 to {count - 1}")
    return np.array(numbers)
