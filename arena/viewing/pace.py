"""How fast a game is shown."""

from arena.engine.game import Game
from arena.errors import InputError

SLOWEST, FASTEST = 1 / 16, 256


def seconds_per_step(game: Game) -> float:
    """The pace at normal speed. Two players' moves take longer to follow than one's."""
    return 1 / (game.rules.fps or (6 if game.players == 1 else 1.6))


def check_speed(speed: float) -> None:
    if not SLOWEST <= speed <= FASTEST:
        raise InputError(f"--speed should be from {SLOWEST} to {FASTEST}, not {speed:g}")
