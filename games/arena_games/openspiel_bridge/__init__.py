"""OpenSpiel's games."""

from typing import Annotated, Any, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field
from pyspiel import GameType

import arena
from arena_games.foreign.options import parameter_names, refusal
from arena_games.openspiel_bridge.catalogue import Loader
from arena_games.openspiel_bridge.resampling import find_resampler
from arena_games.openspiel_bridge.rules import Bridge

OPENING_PLIES = 4
_LEAST_LENGTH_FOR_OPENINGS = 30
_MOST_ACTIONS_FOR_OPENINGS = 128  # Vetting an opening takes a game for each legal action.


def openspiel(
    game: str = "",
    observation: Literal["current", "history"] | None = None,
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)] = 10_000,
    team: bool | None = None,
    **options: Any,
) -> arena.Rules:
    loader = Loader(game, options, own=parameter_names(openspiel))
    theirs = loader.game
    kind = theirs.get_type()
    secrets = kind.information != GameType.Information.PERFECT_INFORMATION
    chance = kind.chance_mode != GameType.ChanceMode.DETERMINISTIC
    history = _observes_history(loader.owner, kind, observation, secrets)
    measure = theirs.information_state_tensor_shape if history else theirs.observation_tensor_shape
    try:
        shape = measure()
    except RuntimeError as error:  # Some promise an array that they do not have.
        raise refusal(loader.owner, options, error) from error
    # A generator inside OpenSpiel cannot be reseeded, so a copy would tell the future.
    resampler = None if loader.draws_its_own_chance else find_resampler(loader.original)
    bridge = Bridge(loader, history, secrets, resampler)
    team = _is_team(loader.owner, theirs, team)
    takes_openings = (
        not (secrets or chance)
        and theirs.max_game_length() >= _LEAST_LENGTH_FOR_OPENINGS
        and theirs.num_distinct_actions() <= _MOST_ACTIONS_FOR_OPENINGS
    )
    return arena.Rules(
        players=theirs.num_players(),
        actions=Discrete(theirs.num_distinct_actions()),
        observation=Box(-np.inf, np.inf, shape),
        start=bridge.start,
        legal=bridge.legal,
        step=bridge.step,
        observe=bridge.observe,
        max_steps=max_steps,
        opening_plies=OPENING_PLIES if takes_openings else 0,
        chance=chance,
        resample=bridge.resample if resampler else None,
        copyable=bool(resampler) or not (secrets or loader.draws_its_own_chance),
        team=team,
        rank="score" if _counts_points(theirs) and not team else None,
        text=bridge.text,
    )


def _is_team(owner: str, game: Any, wanted: bool | None) -> bool:
    """Two seats are rivals unless asked, so that a league can try agents as partners."""
    shared = game.get_type().utility == GameType.Utility.IDENTICAL
    if wanted and not shared:
        raise arena.InputError(f"{owner} cannot be a team, as its seats do not share one score")
    return bool(shared and game.num_players() > 2) if wanted is None else wanted


def _counts_points(game: Any) -> bool:
    """Whether returns can be other than those of a win, a draw and a loss."""
    opposed = game.get_type().utility in (GameType.Utility.ZERO_SUM, GameType.Utility.CONSTANT_SUM)
    bounds = game.min_utility(), game.max_utility()
    plain = bounds in ((-1, 1), (0, 1), (-1, game.num_players() - 1))
    return game.num_players() > 1 and not (opposed and plain)


def _observes_history(owner: str, kind: Any, wanted: str | None, secrets: bool) -> bool:
    """With secrets, what a player saw earlier matters, so that is the default."""
    offered = {
        "current": kind.provides_observation_tensor,
        "history": kind.provides_information_state_tensor,
    }
    order = ["history", "current"] if secrets else ["current", "history"]
    choices = [name for name in order if offered[name]]
    if not choices:
        raise arena.InputError(f"{owner} offers no observation as an array")
    if wanted not in (None, *choices):
        raise arena.InputError(f"{owner} offers only observation={choices[0]}")
    return (wanted or choices[0]) == "history"
