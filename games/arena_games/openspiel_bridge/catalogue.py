"""Finds a game among OpenSpiel's, and loads it with the parameters that were typed."""

from collections.abc import Collection, Mapping
from typing import Any

import pyspiel
from pyspiel import GameType

import arena
from arena_games.foreign.options import checked_option, hint, refusal, refuse_unknown

_SEED = "rng_seed"


class Loader:
    """`typed` is a short name, or a whole game string such as `misere(game=hex())`."""

    def __init__(self, typed: str, options: Mapping[str, Any], own: Collection[str]) -> None:
        self.owner = f"openspiel:{typed}"
        self._name = typed.partition("(")[0]
        kind = _find_type(self._name)
        defaults = kind.parameter_specification
        refuse_unknown(self.owner, options, [*defaults, *own])
        given = {name: self._read(name, value, defaults[name]) for name, value in options.items()}
        try:
            self._parameters = pyspiel.game_parameters_from_string(typed) | given
            del self._parameters["name"]
            self.original = pyspiel.load_game(self._name, self._parameters)
            self.simultaneous = self.original.get_type().dynamics == GameType.Dynamics.SIMULTANEOUS
            self.game = self._in_turns(self.original)
            self.game.new_initial_state()
        except (RuntimeError, LookupError, ValueError) as error:
            raise refusal(self.owner, options, error) from error
        kind = self.game.get_type()
        if kind.dynamics != GameType.Dynamics.SEQUENTIAL:
            raise arena.InputError(f"{self.owner} is not played in turns")
        self.draws_its_own_chance = kind.chance_mode == GameType.ChanceMode.SAMPLED_STOCHASTIC
        if self.draws_its_own_chance and _SEED not in defaults:
            raise arena.InputError(f"{self.owner} draws its own chance, and takes no seed")

    def load(self, seed: int) -> Any:
        return self._in_turns(pyspiel.load_game(self._name, self._parameters | {_SEED: seed}))

    def _in_turns(self, game: Any) -> Any:
        """Players who move at once take turns instead, without seeing each other's choice."""
        return pyspiel.convert_to_turn_based(game) if self.simultaneous else game

    def _read(self, name: str, value: Any, default: Any) -> Any:
        """OpenSpiel insists on the type of the default: 7.0 for a float, and never 7."""
        if not isinstance(default, bool | int | float):
            return value
        return checked_option(self.owner, name, value, type(default))


def _find_type(name: str) -> Any:
    if not name:
        raise arena.InputError("name an OpenSpiel game, as in openspiel:othello")
    types = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if name not in types:
        raise arena.InputError(f"unknown OpenSpiel game '{name}'; {hint(name, types)}")
    return types[name]


def names() -> list[str]:
    return list(pyspiel.registered_names())
