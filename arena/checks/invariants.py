"""What must hold in every position. Each function returns the problem, if it finds one."""

from numbers import Integral

import numpy as np

from arena.checks.playthrough import Position, first_index
from arena.engine.game import Game


def state_problem(game: Game, position: Position) -> str | None:
    player, score = position.player, position.score
    if not isinstance(player, Integral) or not 0 <= int(player) < game.players:
        return f"player is {player}, but the seats are {list(range(game.players))}"
    if score.shape != (game.players,) or score.dtype.kind not in "iuf":
        return f"score is {score}, not one number for each player; assign to state['score'][seat]"
    if not np.isfinite(score).all():
        return f"score is {score}, which is not finite"
    if position.truncated and not position.done:
        return "truncated is set without done"
    return None


def legal_problem(game: Game, position: Position) -> str | None:
    if not position.done and not position.legal.any():
        return "no action is legal, but done is not set; end the game, or add a move that passes"
    return None


def bounds_problem(game: Game, position: Position) -> str | None:
    space, seen = game.rules.observation, position.observation
    outside = ~((space.low <= seen) & (seen <= space.high) & np.isfinite(seen))
    if not outside.any():
        return None
    place = first_index(outside)
    bounds = f"{space.low[place]:g} to {space.high[place]:g}"
    return f"observation{list(place)} is {seen[place]:g}, outside its Box's {bounds}"
