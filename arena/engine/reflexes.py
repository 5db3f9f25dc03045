"""Plays whole games in one compiled loop, when every seat's agent has a `reflex`.

The loop only handles games in which nothing goes wrong. It gives up on anything else, and leaves
the referee to play those games turn by turn and find who is to blame.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from arena.engine.agent import Agent, Reflex
from arena.engine.chance import derive_key
from arena.engine.compilation.kernels import kernel
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.recorder import Moves
from arena.engine.records import action_type
from arena.engine.rules import Array
from arena.engine.states import States

_LONGEST_GAME = 2**20


def have_reflexes(game: Game, agents: Sequence[Agent]) -> bool:
    """The loop has room for two: the first seat's, and one for all the others."""
    reflexes = [reflex_of(agent) for agent in agents]
    plain = game.compiled and game.discrete and not game.rules.fouls
    return plain and all(reflexes) and len(set(reflexes[1:])) < 2


def reflex_of(agent: Agent) -> Reflex | None:
    """Only one defined beside the `act` in use can be trusted to choose as that does."""
    actor = next(kind for kind in type(agent).__mro__ if "act" in vars(kind))
    beside = vars(actor).get("reflex")
    unchanged = isinstance(beside, staticmethod) and beside.__func__ is agent.reflex
    return agent.reflex if unchanged and type(agent).prepare is Agent.prepare else None


def play_by_reflex(
    live: LiveGames, agents: Sequence[Agent], openings: Array, plies: Array
) -> Moves | None:
    """Finish the new games in `live`. None if anything went wrong, which spoils them."""
    game, games = live.game, len(live.keys)
    loop = _loop(agents[0].reflex, agents[-1].reflex)
    counts = np.zeros((game.players, games), np.int64)
    room = np.empty(2 * _LONGEST_GAME, action_type(game))
    row, parts = 0, []
    while row < games:
        try:
            row, played = loop(game, live.states, live.keys, openings, plies, counts, room, row)
        except (Exception, SystemExit):
            return None
        parts.append(room[:played].tobytes())
    return Moves(counts, np.frombuffer(b"".join(parts), np.uint8))


@functools.cache
def _loop(first: Reflex, second: Reflex) -> Callable[..., tuple[int, int]]:
    @kernel
    def play_games(
        game: Game,
        states: States,
        keys: Array,
        openings: Array,
        plies: Array,
        counts: Array,
        actions: Array,
        row: int,
    ) -> tuple[int, int]:
        """Plays from `row` while `actions` has room. Returns the next row, and the room used."""
        # The agent gets a copy. In one array, the compiler can see that the two do not overlap.
        masks = np.empty(2 * game.action_count, np.bool_)
        mask, offered = masks[: game.action_count], masks[game.action_count :]
        played = 0
        while row < len(states) and played + _LONGEST_GAME <= len(actions):
            state, game_key, opening = states[row], keys[row], plies[row]
            ply = by_second = 0
            while not state["done"]:
                game.legal(state, mask)
                seat = int(state["player"])
                if ply < opening:
                    action = int(openings[row, ply])
                else:
                    key = derive_key(game_key, state["steps"])
                    for index in range(game.action_count):
                        offered[index] = mask[index]
                    action = (
                        _index(first(offered, key)) if seat == 0 else _index(second(offered, key))
                    )
                    by_second += seat
                # Raising from a helper would make Numba count references on every move.
                legal = 0 <= action < game.action_count and mask[action]
                if not (legal and 0 <= seat < game.players and ply < _LONGEST_GAME):
                    raise ValueError("a game for the referee")
                game.step(state, action)
                if game.players > 2:  # With fewer, counting in a register is quicker.
                    counts[seat, row] += ply >= opening
                actions[played + ply] = action
                ply += 1
            if ply < opening:
                raise ValueError("a game for the referee")
            if game.players <= 2:
                counts[-1, row] = by_second
                counts[0, row] = ply - opening - by_second
            played += ply
            row += 1
        return row, played

    return play_games


def _index(returned: int) -> int:
    """-1 for what is not a whole number."""
    return -1 if isinstance(returned, bool) or returned != int(returned) else int(returned)
