"""Tells a game played for points from one played to win, which PettingZoo does not say."""

import contextlib

import numpy as np
from gymnasium.spaces import Discrete

import arena

_MOST_GAMES, _MOST_STEPS = 30, 200  # Steps for each rival.


def counts_points(rules: arena.Rules) -> bool:
    """Whether a few random games show any scores but those of one kind of win and one of draw."""
    if not isinstance(rules.actions, Discrete):
        return True
    game, endings, steps = arena.Game(rules), set(), 0
    mask = np.zeros(game.action_count, np.bool_)
    with contextlib.suppress(Exception):  # The referee will meet it too, and blame the game.
        for seed in range(_MOST_GAMES):
            (state,) = arena.start_states(game, np.array([seed]))
            while not state["done"]:
                if state["score"].any() or (steps := steps + 1) > _MOST_STEPS * (game.players - 1):
                    return bool(state["score"].any())
                game.legal(state, mask)
                game.step(state, arena.random_action(mask, arena.derive_key(seed, steps)))
            endings.add(tuple(sorted(state["score"])))
            draws = sum(len(set(scores)) == 1 for scores in endings)
            if draws > 1 or len(endings) - draws > 1:
                return True
    return False
