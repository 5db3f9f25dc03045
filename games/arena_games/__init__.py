"""The built-in games. Importing this module loads none of them."""

import arena

_ATARI = 'pip install "game-ai-arena[atari]"'


@arena.hookimpl
def arena_games() -> list[arena.GameSpec]:
    """The first is the one that `arena new` suggests trying an agent on."""
    return [
        arena.GameSpec(
            "connect4", "arena_games.connect4:connect4", "Drop stones; four in a line win."
        ),
        arena.GameSpec(
            "tictactoe", "arena_games.connect4:tictactoe", "Three in a line on a 3x3 board."
        ),
        arena.GameSpec("othello", "arena_games.othello:othello", "Outflank discs to turn them."),
        arena.GameSpec(
            "snakes", "arena_games.snakes:snakes", "Light cycles for 2 to 4, who move at once."
        ),
        arena.GameSpec(
            "pursuit", "arena_games.pursuit:pursuit", "A team of hunters corners fleeing prey."
        ),
        arena.GameSpec("flappy", "arena_games.flappy:flappy", "Flap through gaps between pipes."),
        arena.GameSpec("2048", "arena_games.twenty48:twenty48", "Slide and merge numbered tiles."),
        arena.GameSpec(
            "zelda", "arena_games.zelda:zelda", "Take the key to the door, past the monsters."
        ),
        arena.GameSpec(
            "minecraft",
            "arena_games.minecraft:minecraft",
            "Find and break grass blocks, from first-person frames.",
        ),
        arena.GameSpec(
            "gym",
            "arena_games.gym_bridge:gym",
            "Any Gymnasium environment, as in gym:CartPole-v1.",
            catalogue="arena_games.gym_bridge.catalogue:names",
        ),
        arena.GameSpec(
            "atari",
            "arena_games.atari:atari",
            "Atari 2600 games, as in atari:Pong.",
            catalogue="arena_games.atari:names",
            requires={"ale_py": _ATARI, "cv2": _ATARI},
        ),
        arena.GameSpec(
            "pettingzoo",
            "arena_games.pettingzoo_bridge:from_pettingzoo",
            "PettingZoo's games, as in pettingzoo:classic/connect_four_v3.",
            catalogue="arena_games.pettingzoo_bridge.catalogue:names",
            requires={"pettingzoo": 'pip install "game-ai-arena[pettingzoo]"'},
        ),
        arena.GameSpec(
            "openspiel",
            "arena_games.openspiel_bridge:openspiel",
            "OpenSpiel's games, as in openspiel:othello.",
            catalogue="arena_games.openspiel_bridge.catalogue:names",
            requires={"pyspiel": 'pip install "game-ai-arena[openspiel]"'},
        ),
        arena.GameSpec(
            "kaggle",
            "arena_games.kaggle_bridge:kaggle",
            "Kaggle's simulation environments, as in kaggle:hungry_geese.",
        ),
        arena.GameSpec(
            "referee",
            "arena_games.referee:referee",
            "A cg-brutaltester or psyleague referee, as in referee:'java -jar referee.jar'.",
        ),
        arena.GameSpec(
            "ple",
            "arena_games.ple:ple",
            "The PyGame Learning Environment's games, as in ple:FlappyBird.",
            requires={
                "ple": "git clone https://github.com/ntasfi/PyGame-Learning-Environment, "
                "then put that folder on PYTHONPATH"
            },
        ),
    ]
