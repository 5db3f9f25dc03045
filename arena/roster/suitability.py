"""Which agents can play which games."""

from collections.abc import Callable

from arena.engine.game import Game
from arena.errors import InputError
from arena.plugins.specs import AgentSpec, Trait

_TRAITS: dict[Trait, tuple[Callable[[Game], bool], str]] = {
    "one-player": (lambda game: game.players == 1, "a one-player game"),
    "two-player": (lambda game: game.players == 2, "a two-player game"),
    "discrete": (lambda game: game.discrete, "discrete actions"),
    "continuous": (lambda game: not game.discrete, "continuous actions"),
    "copyable": (lambda game: game.rules.copyable, "a game that hands out copies of its state"),
    "deterministic": (lambda game: not game.chance, "a game without chance"),
}


def obstacle(spec: AgentSpec, game: Game) -> str | None:
    """Why `spec` cannot play `game`, if it cannot."""
    if spec.games is not None and game.name not in spec.games:
        return f"it plays only {', '.join(spec.games)}"
    for trait in spec.needs:
        if trait not in _TRAITS:
            return f"it needs '{trait}', which is not a trait that arena knows"
        holds, wanted = _TRAITS[trait]
        if not holds(game):
            return f"it needs {wanted}"
    return None


def check_suitable(spec: AgentSpec, game: Game) -> None:
    if reason := obstacle(spec, game):
        raise InputError(f"{spec.name} cannot play {game.name}: {reason}")
