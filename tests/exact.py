"""Positions to search, and their values by plain recursion, which shares no code with arena's."""

import pickle

import numpy as np

from arena.engine.live import LiveGames


def random_positions(game, plies, count=60):
    table = LiveGames(game, np.arange(count), np.arange(count))
    for _ in range(plies):
        batch = table.batch()
        table.play(batch, batch.random_actions())
    return table.batch()


def quiet_positions(game, plies, count):
    """In a compiled game, after random moves of which none ended it or let the rival end it."""
    live = LiveGames(game, np.arange(count), np.arange(count))
    rng = np.random.default_rng(plies)

    def after(states, actions):
        trial = LiveGames(game, np.arange(len(states)), np.arange(len(states)))
        trial.states[:] = states
        batch = trial.batch()
        trial.play(batch, actions[batch.rows])
        return trial.states

    while (waiting := live.states["steps"] < plies).any():
        moved = after(live.states, rng.integers(game.action_count, size=count))
        quiet = waiting & ~moved["done"]
        for reply in range(game.action_count):
            quiet &= ~after(moved, np.full(count, reply))["score"].any(axis=1)
        live.states[quiet] = moved[quiet]
        stuck = waiting & ~quiet & (rng.random(count) < 0.1)
        live.states[stuck] = live.states[rng.integers(count, size=stuck.sum())]
    return live.states


def action_values(game):
    """A function from a state to each legal action's outcome for the mover: 1, 0 or -1."""
    known = {}

    def of(state):
        state["rng"] = 0
        key = state.tobytes() if isinstance(state, np.void) else pickle.dumps(state)
        if key not in known:
            mask = np.zeros(game.action_count, bool)
            game.legal(state, mask)
            known[key] = {action: worth(state, action) for action in np.flatnonzero(mask).tolist()}
        return known[key]

    def worth(state, action):
        room, mover = game.blank_states(1), state["player"]
        room[0] = state
        child = room[0]
        game.step(child, action)
        if child["done"]:
            return int(np.sign(child["score"][mover] - child["score"][1 - mover]))
        return max(of(child).values()) * (1 if child["player"] == mover else -1)

    return of
