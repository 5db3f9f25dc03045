"""The options that suit each kind of game, and each built-in one."""

from typing import Any

import arena
from arena_plugins.common.pictures import is_picture
from arena_plugins.qlearning.options import QOptions
from arena_plugins.replay.memory import affordable_steps

Preset = dict[str, Any]

# Compiled games are so quick that a new step is worth more than another look at an old one.
_COMPILED: Preset = {
    "games": 64,
    "reuse": 4,
    "epsilon_steps": 100_000,
    "gamma": 0.99,
    "n_step": 3,
    "target_period": 100,
}
_TWO_PLAYERS: Preset = {
    "n_step": 1,
    "gamma": 0.95,
    "epsilon_end": 0.15,
    "hidden": "256x128",
    "learning_rate": 0.002,
    "batch_size": 256,
    "target_period": 50,
}
_PICTURES: Preset = {"frames": 2, "learning_rate": 0.0005}
_RECURRENT: Preset = {"frames": 1, "batch_size": 512, "hidden": "64", "reuse": 8}

_BY_GAME: dict[str, Preset] = {
    "gym": {"reward_scale": 0.1},
    "2048": {"reward_scale": 0.01, "epsilon_end": 0.005, "epsilon_steps": 20_000},
    "zelda": {"gamma": 0.97},
    "minecraft": {"gamma": 0.95},
}
_ENCODINGS: dict[str, Preset] = {
    "2048": {"encoding": "one-hot"},
    "zelda": {"encoding": "centred", "player_planes": "8/6/7/5", "moves": "5/3/4/2"},
}


def preset(game: arena.Game, convolutional: bool) -> Preset:
    pictures = is_picture(game.rules.observation)
    options: Preset = {}
    options |= _COMPILED if game.rules.record else {}
    options |= _TWO_PLAYERS if game.players == 2 else {}
    options |= _PICTURES if pictures else _ENCODINGS.get(game.name, {})
    options |= _BY_GAME.get(game.name, {})
    if convolutional:
        options |= {"channels": "16x32" if pictures else "32x32", "hidden": "128"}
    return options | {"memory": affordable_steps(game, options.get("memory", QOptions().memory))}


def recurrent_preset(game: arena.Game) -> Preset:
    pictures = is_picture(game.rules.observation)
    options = preset(game, convolutional=pictures) | _RECURRENT
    return options | {"learning_rate": 0.001 if pictures else 0.005}
