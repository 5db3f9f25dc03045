"""Copies of an OpenSpiel state that tell the mover nothing more than it knows.

OpenSpiel's `resample_from_infostate` is used only in the games where it was found sound. In others
it keeps a secret (`colored_trails`, and `gin_rummy` in its history), raises or crashes.
"""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from pyspiel import GameType

import arena
from arena import State

Resampler = Callable[[State], Any]
"""Returns a new OpenSpiel state to replace `state["theirs"]`."""

_HEARTS_CARDS, _HEARTS_PASSES = 52, 12
_EUCHRE_CARDS, _EUCHRE_DEALT = 24, 20


def find_resampler(game: Any) -> Resampler | None:
    """For a game as OpenSpiel loads it, before any conversion to turns."""
    kind, parameters = game.get_type(), game.get_parameters()
    if kind.dynamics == GameType.Dynamics.SIMULTANEOUS:
        hidden = kind.information == GameType.Information.IMPERFECT_INFORMATION
        return None if hidden or game.num_players() == 1 else _with_other_choices
    sound = {
        "bargaining": not parameters.get("prob_end"),
        "blackjack": True,
        "bridge": not parameters.get("use_double_dummy_result"),
        "kuhn_poker": True,
        "leduc_poker": True,
        "universal_poker": game.num_players() == 2 and not parameters.get("handReaches"),
    }
    if sound.get(kind.short_name):
        return _by_openspiel
    return {"euchre": _euchre, "hearts": _hearts, "oh_hell": _oh_hell}.get(kind.short_name)


def _by_openspiel(state: State) -> Any:
    theirs = state["theirs"]
    return theirs.resample_from_infostate(state["player"], lambda: arena.random_float(state))


def _with_other_choices(state: State) -> Any:
    """The seats that have chosen in this tick choose again, at random."""
    history = state["theirs"].history()
    theirs = _replayed(state, history[: len(history) - state["held"]])
    for _ in range(state["held"]):
        actions = theirs.legal_actions()
        theirs.apply_action(actions[arena.random_int(state, len(actions))])
    return theirs


def _hearts(state: State) -> Any:
    """While cards are being passed, OpenSpiel would keep some of the rivals' choices."""
    direction, *cards = state["theirs"].history()
    if not direction or len(cards) >= _HEARTS_CARDS + _HEARTS_PASSES:
        return _by_openspiel(state)
    hand = cards[state["player"] : _HEARTS_CARDS : 4]
    return _replayed(state, [direction, *_shuffled(state, cards, _HEARTS_CARDS, hand)])


def _oh_hell(state: State) -> Any:
    """OpenSpiel would shuffle only the cards that were dealt, and so tell which they are."""
    game = state["theirs"].get_game()
    seats, parameters = game.num_players(), game.get_parameters()
    tricks, dealer, *actions = state["theirs"].history()
    dealt, deck = tricks * seats, parameters["num_suits"] * parameters["num_cards_per_suit"]
    seen = [*actions[state["player"] : dealt : seats], *actions[dealt:]]
    return _replayed(state, [tricks, dealer, *_shuffled(state, actions, deck, seen)])


def _euchre(state: State) -> Any:
    """As in Oh Hell, but the dealer's discard is unseen too."""
    theirs, seat = state["theirs"], state["player"]
    dealer, *actions = theirs.history()
    public = set(actions[_EUCHRE_DEALT:]) - {theirs.discard()}
    seen = [*actions[(seat - dealer) % 4 : _EUCHRE_DEALT : 4], *public]
    return _replayed(state, [dealer, *_shuffled(state, actions, _EUCHRE_CARDS, seen)])


def _shuffled(state: State, actions: list[int], deck: int, seen: Collection[int]) -> list[int]:
    """`actions`, with the unseen cards exchanged at random. Cards are the first `deck` actions."""
    unseen = [card for card in range(deck) if card not in seen]
    others = dict(zip(unseen, sorted(unseen, key=lambda _: arena.random_key(state)), strict=True))
    return [others.get(action, action) for action in actions]


def _replayed(state: State, history: Iterable[int]) -> Any:
    theirs = state["theirs"].get_game().new_initial_state()
    for action in history:
        theirs.apply_action(action)
    return theirs
