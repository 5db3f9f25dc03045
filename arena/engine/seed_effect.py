"""Finds out whether a game that may have chance does have any, with the options that it has."""

import itertools

import numpy as np

from arena.engine.actions import read_actions
from arena.engine.chance import derive_key
from arena.engine.game import Game
from arena.engine.json_values import to_text
from arena.engine.live import LiveGames
from arena.errors import GameFault

_MOST_TRIES, _MOST_STEPS = 100, 400
_LENGTHS = (1, 1, 10, 100)  # Short games first, since most chance shows at once.


def seed_matters(game: Game) -> bool:
    """Whether the same random moves go differently under another seed.

    A bridge cannot tell if a foreign game has chance, and a game's options may switch it off.
    """
    if not game.chance or game.rules._judged:
        return game.chance
    lengths, steps = itertools.chain(_LENGTHS, itertools.repeat(_LENGTHS[-1])), 0
    for key, length in zip(range(_MOST_TRIES), lengths, strict=False):
        try:
            first, second = (_trace(game, 8 * key + seed, key, length) for seed in (1, 5))
        except GameFault:
            if game.rules.json:  # It wraps another program, and each try may wait out a hang.
                return True
            continue  # If the run meets it too, the referee will say so.
        steps += len(first)
        if first != second or steps > _MOST_STEPS:
            return first != second
    return False


def _trace(game: Game, seed: int, key: int, length: int) -> list[bytes]:
    """What the players see and score, in up to `length` random moves."""
    live = LiveGames(game, np.array([seed]), np.array([derive_key(key, 0)]))
    trace: list[bytes] = []
    while len(trace) < length and len(batch := live.batch()):
        observed = np.array(to_text(batch.observations)) if game.rules.json else batch.observations
        seen = batch.players, observed, batch.legal
        live.play(batch, read_actions(game, batch.random_actions(), 1))
        trace.append(b"".join(each.tobytes() for each in (*seen, live.column("score"))))
    return trace
