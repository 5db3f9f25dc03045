"""The options that suit each kind of game, and each built-in one."""

from typing import Any

import arena
from arena_plugins.networks.layers import is_picture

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

_BY_GAME: dict[str, Preset] = {
    "gym": {"reward_scale": 0.1},
    "2048": {"reward_scale": 0.01, "epsilon_end": 0.005, "epsilon_steps": 20_000},
    "zelda": {"gamma": 0.97},
    "minecraft": {"gamma": 0.95},
}
_ENCODINGS: dict[str, Preset] = {
    "2048": {"encoding": "one-hot"},
    "zelda": {"encoding": "centred", "player_planes": "8/6/7/5", "moves": "5/3/4/2"},
    "snakes": {"encoding": "centred", "player_planes": "1"},
    "pursuit": {"encoding": "centred", "player_planes": "0"},
}


def preset(game: arena.Game) -> Preset:
    options: Preset = {}
    options |= _COMPILED if game.rules.record else {}
    options |= _TWO_PLAYERS if game.group_size == 2 else {}
    options |= _PICTURES if is_picture(game.rules.observation) else _ENCODINGS.get(game.name, {})
    return options | _BY_GAME.get(game.name, {})
