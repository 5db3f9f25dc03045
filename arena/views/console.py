"""Games in a plain terminal: printed move by move, with a person's moves typed in."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from arena.terminal import printable
from arena.views import captions
from arena.views.moments import Line, Moment, Person

_QUIT = ("quit", "q")
_MOST_LISTED = 20
_PLACES = "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"


def narrate(moments: Iterable[Moment], people: Mapping[int, Person]) -> list[Line]:
    """Print a game, asking `people` for their moves. Returns it, unless they left early."""
    printed_at, heading = None, ""
    for moment in moments:
        asked = moment.to_move in people
        if printed_at is None and not moment.line and people and moment.game.players > 1:
            print(printable(_sides(moment, people)))
        if is_new := moment.elapsed != printed_at:
            previous, heading = heading, _heading(moment)
            if heading != previous or not moment.hides(moment.mover):
                print(printable(heading), end="\n\n" if moment.concealed else "\n")
            printed_at = moment.elapsed
        if moment.has_picture and (is_new or asked):
            print(captions.position_text(moment), end="\n\n")
        if moment.line:
            return [moment.line]
        if (seat := moment.to_move) is not None and asked:
            people[seat].choice = _ask(moment, moment.labels[seat])
            if people[seat].choice is None:
                break
    return []


def _sides(moment: Moment, people: Mapping[int, Person]) -> str:
    sides = moment.game.rules.sides

    def side(seat: int) -> str:
        subject = "You are" if len(people) == 1 else f"{moment.labels[seat].capitalize()} is"
        place = f"the {_PLACES[seat]} player"
        return f"{subject} {sides[seat]}, {place}." if sides else f"{subject} {place}."

    return " ".join(map(side, people))


def _heading(moment: Moment) -> str:
    game = moment.game
    if moment.mover is None:
        return captions.team_name(moment.labels) if game.rules.team else " v ".join(moment.labels)
    moves = moment.choices if game.rules.simultaneous else {moment.mover: moment.action}
    heading = ", ".join(_move(moment, *move) for move in moves.items())
    # How many moves a rival has made can be a secret too.
    if game.rules.simultaneous or not (game._hides_actions and moment.viewer is not None):
        heading = f"{moment.elapsed}. {heading}"
    scores = moment.scores[: game.group_size]
    if len(scores) == 1 or np.nan_to_num(scores).any():
        heading += f"    score {' : '.join(map(captions.score_text, scores))}"
    return f"{heading}    ({moment.remark})" if moment.remark else heading


def _move(moment: Moment, seat: int, action: Any) -> str:
    mover = "opening" if moment.steps <= moment.opening else moment.labels[seat]
    return (
        f"{mover}: {'hidden' if moment.hides(seat) else captions.action_name(moment.game, action)}"
    )


def _ask(moment: Moment, label: str) -> Any:
    """A legal action, however many tries it takes; None for `quit` or the end of input."""
    choices = _describe_choices(moment)
    while True:
        try:
            typed = input(printable(f"{label} ({choices}; or quit)> ")).strip()
        except EOFError:
            print()
            return None
        action = _parse(moment, typed)
        if action is not None and moment.allows(action):
            return action
        if typed.lower() in _QUIT:
            return None
        print(printable(f"'{typed}' is not a legal move."))


def _describe_choices(moment: Moment) -> str:
    game = moment.game
    if not game.discrete:
        return f"numbers: {np.prod(game.rules.actions.shape or (), dtype=int)}"
    names = [captions.action_name(game, action) for action in np.flatnonzero(moment.legal())]
    return " ".join(names if len(names) <= _MOST_LISTED else [*names[:3], "...", names[-1]])


def _parse(moment: Moment, typed: str) -> Any:
    game = moment.game
    if not game.discrete:
        try:
            return [float(word) for word in typed.replace(",", " ").split()]
        except ValueError:
            return None
    names = {captions.action_name(game, action): action for action in range(game.action_count)}
    loosely = {name.lower(): action for name, action in names.items()}
    known = {**game.rules.held_keys, **game.rules.keys, **loosely, **names}
    return known.get(typed, known.get(typed.lower())) if typed else None
