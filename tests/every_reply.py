"""Plays an agent at tic-tac-toe against every sequence of replies."""

import math

import numpy as np

import arena
from arena.engine.live import LiveGames
from arena.store.models import load_model
from arena_games.connect4 import tictactoe
from arena_plugins.value.q_table import TableAgent


def table_results(trained, seat):
    """A q-table model's score from `seat`, for each way that its opponent can choose."""
    game = arena.Game(tictactoe())
    agent = TableAgent(game, load_model(trained.path))
    choices = range(8 + seat, 0, -2)  # Empty cells at each of the opponent's turns.
    rows = np.arange(math.prod(choices))
    replies, table = iter(np.unravel_index(rows, choices)), LiveGames(game, rows, rows)
    while len(batch := table.batch()):
        if batch.players[0] == seat:
            actions = agent.act(batch)
        else:
            actions = (batch.legal.cumsum(axis=1) > next(replies)[batch.rows, None]).argmax(axis=1)
        assert table.play(batch, actions).all()
    return table.column("score")[:, seat]
