"""An OpenSpiel game as arena's rules. The state holds their state, never at a chance node."""

import textwrap
from dataclasses import dataclass
from typing import Any

import pyspiel

import arena
from arena import Array, State
from arena_games.foreign.episodes import seed_from
from arena_games.openspiel_bridge.catalogue import Loader
from arena_games.openspiel_bridge.resampling import Resampler

_MOST_MOVES_NAMED = 30


@dataclass(frozen=True)
class Bridge:
    loader: Loader
    history: bool
    """Whether to observe all that a player has seen, or only what it sees now."""
    secrets: bool
    resampler: Resampler | None

    def start(self, state: State) -> None:
        loader = self.loader
        game = loader.load(seed_from(state)) if loader.draws_its_own_chance else loader.game
        state["theirs"] = game.new_initial_state()
        if loader.simultaneous:
            state["held"] = 0  # How many of the latest actions wait for the rest of their tick.
        _play_chance(state)

    def step(self, state: State, action: int) -> None:
        theirs = state["theirs"]
        if self.loader.simultaneous:
            ticks = theirs.simultaneous_game_state().move_number()
            theirs.apply_action(int(action))
            waits = theirs.simultaneous_game_state().move_number() == ticks
            state["held"] = state["held"] + 1 if waits else 0
        else:
            theirs.apply_action(int(action))
        _play_chance(state)

    def resample(self, state: State) -> None:
        assert self.resampler
        state["theirs"] = self.resampler(state)

    def legal(self, state: State, mask: Array) -> None:
        mask[state["theirs"].legal_actions()] = True

    def observe(self, state: State, out: Array) -> None:
        theirs = state["theirs"]
        tensor = theirs.information_state_tensor if self.history else theirs.observation_tensor
        out.flat[:] = tensor(state["player"])

    def text(self, state: State) -> str:
        """The position as the mover knows it, and what the numbers of its moves mean."""
        theirs, player = state["theirs"], state["player"]
        if theirs.is_terminal():
            return str(theirs).rstrip()
        position = _known_to(theirs, player) if self.secrets else str(theirs)
        actions = theirs.legal_actions()
        if len(actions) > _MOST_MOVES_NAMED:
            return position.rstrip()
        names = (f"{action}={theirs.action_to_string(player, action)}" for action in actions)
        return f"{position.rstrip()}\n{textwrap.fill(', '.join(names), 48)}"


def _play_chance(state: State) -> None:
    """Play chance's moves with arena's generator, and copy out where the game stands."""
    theirs = state["theirs"]
    while theirs.is_chance_node():
        outcome, _ = pyspiel.sample_action(theirs.chance_outcomes(), arena.random_float(state))
        theirs.apply_action(outcome)
    state["score"][:] = theirs.returns()
    state["done"] = theirs.is_terminal()
    if not state["done"]:
        state["player"] = theirs.current_player()


def _known_to(theirs: Any, player: int) -> str:
    kind = theirs.get_game().get_type()
    offered = [
        (kind.provides_information_state_string, theirs.information_state_string),
        (kind.provides_observation_string, theirs.observation_string),
    ]
    texts = (str(describe(player)).rstrip() for provided, describe in offered if provided)
    # Some, such as `repeated_leduc_poker`, describe the whole state, with the rival's cards.
    whole = str(theirs).rstrip() if theirs.num_players() > 1 else None
    return next((text for text in texts if text != whole), "")
