"""What is said about a game, wherever it is shown."""

import inspect
from typing import Any

import numpy as np

from arena.engine.game import Game
from arena.terminal import printable
from arena.views.moments import Line, Moment


def score_text(score: float) -> str:
    return f"{score:,.2f}".rstrip("0").rstrip(".")


def action_name(game: Game, action: Any) -> str:
    if not game.discrete:
        return " ".join(f"{value:.3g}" for value in np.ravel(action))
    names = game.rules.notation
    return names[action] if action < len(names) else str(action)


def position_text(moment: Moment) -> str:
    """The game's own `text`, or else the observation in figures."""
    if moment.game.rules.text is None:
        return np.array2string(
            moment.observation(), 60, precision=3, suppress_small=True, threshold=400
        )
    try:
        text = moment.game.rules.text
        takes_last = "last" in inspect.signature(text).parameters
        return printable(text(moment.state, **({"last": moment.action} if takes_last else {})))
    except Exception as error:
        raise moment.game.fault(error) from error


def status(moment: Moment) -> str:
    if moment.line:
        return verdict(moment.line)
    if moment.game.players == 1:
        return f"Step {moment.steps:,}"
    seat = moment.to_move
    whose = "random opening" if seat is None else f"{moment.labels[seat]} to move"
    return printable(f"Move {moment.steps + 1:,}: {whose}")


def verdict(line: Line) -> str:
    labels, scores, steps = line["players"], line["scores"], len(line["actions"])
    length = f"{steps:,} {'step' if len(labels) == 1 else 'move'}{'' if steps == 1 else 's'}"
    if line["culprit"] is not None:
        outcome = f"{labels[line['culprit']]} forfeited ({line['ending']}) after"
    elif len(labels) == 1:
        outcome = f"{labels[0]} scored {score_text(scores[0])} in"
    elif scores[0] == scores[1]:
        outcome = "Drawn in"
    else:
        outcome = f"{labels[int(np.argmax(scores))]} won in"
    return printable(f"{outcome} {length}{', at the limit' if line['ending'] == 'limit' else ''}")
