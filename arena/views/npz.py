"""Saves games as `.npz` files of observations, actions and rewards, for offline learning."""

import os
import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from arena.engine.game import Game
from arena.engine.rules import Array
from arena.errors import ArenaError, InputError
from arena.files import typed_path
from arena.terminal import notice, progress_bar
from arena.views.moments import Line, stored_moments


def claim_folder(name: str | os.PathLike[str]) -> Path:
    """Make the folder, refusing one whose episodes would be overwritten or mixed with these."""
    folder = typed_path(name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {folder} as a folder: {error.strerror}") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write in {folder}")
    if earlier := next(folder.glob("episode-*.npz"), None):
        raise InputError(f"{folder} already holds {earlier.name}; give --frames another folder")
    return folder


def save_episodes(game: Game, lines: Iterable[Line], count: int, folder: Path) -> None:
    with progress_bar() as bar:
        task = bar.add_task("Saving frames", total=count, status="")
        for line in lines:
            path = folder / f"episode-{line['number']:06}.npz"
            try:
                _save(game, line, path)
            except OSError as error:
                raise ArenaError(f"cannot write {path}: {error.strerror}") from error
            bar.advance(task)
    notice(f"Saved {count:,} episode{'' if count == 1 else 's'} in {folder}.")


def _save(game: Game, line: Line, path: Path) -> None:
    archive = zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED, compresslevel=1)
    try:
        with archive:
            for name, array in _stream_observations(game, line, archive).items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array(member, array, allow_pickle=False)
    except BaseException:
        path.unlink()
        raise


def _stream_observations(game: Game, line: Line, archive: zipfile.ZipFile) -> dict[str, Array]:
    """Write the observations, which may not fit in memory. Returns the other arrays."""
    steps, blank = len(line["actions"]), game.blank_observations(0)
    scores = np.zeros((steps + 1, game.players))
    players = np.zeros(steps + 1, np.int8)
    legal = np.zeros((steps + 1, game.action_count), np.bool_)
    header = npy.header_data_from_array_1_0(blank) | {"shape": (steps + 1, *blank.shape[1:])}
    with archive.open("observations.npy", "w", force_zip64=True) as member:
        npy.write_array_header_1_0(member, header)
        for step, moment in zip(range(steps + 1), stored_moments(game, line), strict=False):
            member.write(moment.observation().tobytes())
            scores[step], players[step] = moment.state["score"], moment.state["player"]
            legal[step] = moment.legal()
    # Not from `ending`, which names a forfeit even if the others finished the game.
    terminated = bool(moment.state["done"] and not moment.state["truncated"])
    rewards = np.diff(scores, axis=0)
    actions = np.array(line["actions"], np.int64 if game.discrete else np.float32)
    return {
        "actions": actions.reshape(steps, *(game.rules.actions.shape or ())),
        "rewards": rewards[:, 0] if game.players == 1 else rewards,
        "players": players,
        "legal": legal[:steps],
        "terminated": np.array(terminated),
        "truncated": np.array(not terminated),
        "ending": np.array(line["ending"]),
        "seed": np.array(line["seed"]),
        "agents": np.array(line["players"]),
    }
