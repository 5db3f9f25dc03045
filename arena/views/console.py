"""Games in a plain terminal: printed move by move, with a person's moves typed in."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from arena.terminal import printable
from arena.views import captions
from arena.views.moments import Line, Moment, Person

_QUIT = ("quit", "q")
_MOST_LISTED = 20


def narrate(moments: Iterable[Moment], people: Mapping[int, Person]) -> list[Line]:
    """Print a game, asking `people` for their moves. Returns it, unless they left early."""
    for moment in moments:
        if moment.mover is None and not moment.line and people and moment.game.players > 1:
            print(printable(_sides(moment, people)))
        if _is_opponents_view(moment, people):
            print(printable(_heading(moment)), end="\n\n")
        elif not moment.forfeited:
            print(printable(_heading(moment)), captions.position_text(moment), "", sep="\n")
        if moment.line:
            return [moment.line]
        if (seat := moment.to_move) is not None and seat in people:
            people[seat].choice = _ask(moment, moment.labels[seat])
            if people[seat].choice is None:
                break
    return []


def _sides(moment: Moment, people: Mapping[int, Person]) -> str:
    sides = moment.game.rules.sides

    def side(seat: int) -> str:
        subject = "You are" if len(people) == 1 else f"{moment.labels[seat].capitalize()} is"
        place = f"the {('first', 'second')[seat]} player"
        return f"{subject} {sides[seat]}, {place}." if sides else f"{subject} {place}."

    return " ".join(map(side, people))


def _is_opponents_view(moment: Moment, people: Mapping[int, Person]) -> bool:
    """With hidden information, a position is shown from the mover's side, cards and all."""
    secrets = not moment.game.rules.copyable
    return secrets and bool(people) and moment.to_move not in (None, *people)


def _heading(moment: Moment) -> str:
    if moment.mover is None:
        return " v ".join(moment.labels)
    mover = "opening" if moment.steps <= moment.opening else moment.labels[moment.mover]
    heading = f"{moment.steps}. {mover}: {captions.action_name(moment.game, moment.action)}"
    if moment.game.players == 1 or any(moment.scores):
        heading += f"    score {' : '.join(map(captions.score_text, moment.scores))}"
    return heading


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
