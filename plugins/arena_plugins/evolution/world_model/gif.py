"""A GIF of real frames beside those that a world model predicts."""

import os
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor

import arena
from arena import Array
from arena_plugins.evolution.world_model.world import World
from arena_plugins.networks.layers import WHITE
from arena_plugins.networks.pretraining import StickyActions
from arena_plugins.networks.torch_runtime import floats_for

_SEED = 2**40  # Every model is shown the same game, and that takes nothing from the run.
_MOST_FRAMES, _FRAME_MILLISECONDS = 120, 150
_DREAM_LENGTH = 10  # Steps between the real frames that a dream is given.
_TITLES = ("real", "predicted", f"dreamed, up to {_DREAM_LENGTH} steps")
_PANEL_SIDE, _GAP, _TITLE_HEIGHT = 256, 8, 32
_BACKGROUND, _INK = "#151a28", "#eef2fb"


def checked_gif_path(typed: Path) -> Path:
    """Refuses a slip now, and not after minutes of training."""
    path = Path(os.path.expanduser(typed))  # noqa: PTH111  Path's own raises for "~name.gif".
    if path.suffix.lower() != ".gif":
        raise arena.InputError(f"gif={path} should end in .gif")
    if not path.parent.is_dir():
        raise arena.InputError(f"gif={path}: there is no folder {path.parent}")
    return path


def write_gif(game: arena.Game, world: World, path: Path) -> None:
    frames, actions = _random_episode(game)
    with torch.inference_mode():
        seen, moves = floats_for(world, frames), floats_for(world, actions)
        latents = world.vision.encoder.describe(seen)
        forecasts = [
            WHITE * world.vision.decode(_forecast(world, latents, moves, length)).cpu().numpy()
            for length in (1, _DREAM_LENGTH)
        ]
    real = frames[1:].reshape(forecasts[0].shape)
    first, *rest = (_side_by_side(panels) for panels in zip(real, *forecasts, strict=True))
    try:
        first.save(path, save_all=True, append_images=rest, duration=_FRAME_MILLISECONDS, loop=0)
    except OSError as error:
        raise arena.ArenaError(f"cannot write {path}: {error.strerror}") from error


def _random_episode(game: arena.Game) -> tuple[Array, Array]:
    """The frames of one random episode, and the actions between them."""
    training = arena.Training(game, _SEED, jobs=1, opponent=None)
    games, random = training.environments(1), StickyActions(training.rng)
    frames, actions = [games.batch.observations], []
    for _ in range(_MOST_FRAMES):
        actions.append(random.act(games.batch))
        after = games.step(actions[-1])
        frames.append(after.observations)
        if after.terminated[0] or after.truncated[0]:
            break
    return np.concatenate(frames), np.concatenate(actions)


def _forecast(world: World, latents: Tensor, actions: Tensor, length: int) -> Tensor:
    """The latent after each action. Forecasts build on each other for `length` steps at a time."""
    dynamics, forecasts = world.dynamics, []
    truly_remembered = latents.new_zeros(1, dynamics.lstm.state_size)
    for step, (real, action) in enumerate(zip(latents[:-1, None], actions[:, None], strict=True)):
        if step % length == 0:
            latent, state = real, truly_remembered
        outputs, state = dynamics(latent[:, None], action[:, None], state)
        latent = dynamics.forecast(latent, outputs[:, 0]).expected()
        forecasts.append(latent)
        truly_remembered = dynamics.step(real, action, truly_remembered)
    return torch.cat(forecasts)


def _side_by_side(frames: tuple[Array, ...]) -> Image.Image:
    panels = [_enlarged(frame) for frame in frames]
    width, height = panels[0].size
    size = len(panels) * (width + _GAP) + _GAP, _TITLE_HEIGHT + height + _GAP
    sheet = Image.new("RGB", size, _BACKGROUND)
    for index, (panel, title) in enumerate(zip(panels, _TITLES, strict=True)):
        left = _GAP + index * (width + _GAP)
        sheet.paste(panel, (left, _TITLE_HEIGHT))
        middle = left + width / 2, _TITLE_HEIGHT / 2
        ImageDraw.Draw(sheet).text(middle, title, _INK, anchor="mm", font_size=16)
    return sheet


def _enlarged(planes: Array) -> Image.Image:
    """Three planes are colours. Of any other number, the last is shown in grey."""
    pixels = planes.transpose(1, 2, 0) if len(planes) == 3 else planes[-1]
    picture = Image.fromarray(pixels.round().astype(np.uint8))
    scale = max(1, _PANEL_SIDE // picture.width)
    return picture.resize((scale * picture.width, scale * picture.height), Image.Resampling.NEAREST)
