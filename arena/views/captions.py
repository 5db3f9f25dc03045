"""What is said about a game, wherever it is shown."""

import inspect
import math
import pprint
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from arena.engine.game import Game
from arena.terminal import printable
from arena.views.moments import Line, Moment


def score_text(score: float) -> str:
    return "?" if math.isnan(score) else f"{score:,.2f}".rstrip("0").rstrip(".")


def action_name(game: Game, action: Any) -> str:
    if game.rules.json:
        return action if len(action) <= 60 else f"{action[:59]}…"
    if not game.discrete:
        return " ".join(f"{value:.3g}" for value in np.ravel(action))
    names = game.rules.notation
    return names[action] if action < len(names) else str(action)


def position_text(moment: Moment) -> str:
    """The game's own `text`, or else the observation in figures."""
    if moment.game.rules.text is None and moment.game.rules.json:
        return pprint.pformat(moment.observation(), width=60, compact=True)[:4000]
    if moment.game.rules.text is None:
        return np.array2string(
            moment.observation(), 60, precision=3, suppress_small=True, threshold=400
        )
    try:
        text = moment.game.rules.text
        takes_last = "last" in inspect.signature(text).parameters
        return printable(text(moment.state, **({"last": moment.last} if takes_last else {})))
    except Exception as error:
        raise moment.game.fault(error) from error


def status(moment: Moment) -> str:
    if moment.line:
        return verdict(moment.line)
    if moment.remark and moment.mover is not None:
        mover = seat_name(moment.labels, moment.mover)
        return printable(f"Move {moment.steps:,} by {mover}: {moment.remark}")
    if moment.game.players == 1:
        return f"Step {moment.steps:,}"
    seat = moment.to_move
    whose = "random opening" if seat is None else f"{seat_name(moment.labels, seat)} to move"
    if moment.game.rules.simultaneous:
        named = seat in (None, moment.viewer)
        return printable(f"Tick {moment.ticks:,}{f': {whose}' if named else ''}")
    return printable(f"Move {moment.steps + 1:,}: {whose}")


def verdict(line: Line, with_length: bool = True) -> str:
    labels, scores = line["players"], line["scores"]
    team = getattr(line, "team", len(set(labels)) == 1)
    length = _length(line) if with_length and "output" not in line else ""
    if line["culprit"] is not None and (team or len(labels) < 3):
        who = _listed([labels[seat] for seat in line.get("culprits") or [line["culprit"]]])
        return printable(f"{who} forfeited ({line['ending']}){length and ' after '}{length}")
    firsts = [seat_name(labels, seat) for seat, each in enumerate(scores) if each == max(scores)]
    if team or len(labels) == 1:
        outcome = f"{team_name(labels)} scored {score_text(scores[0])}"
    elif len(firsts) == len(labels):
        outcome = "Drawn"
    else:
        outcome = f"{_listed(firsts)} {'won' if len(firsts) == 1 else 'shared first place'}"
    outcome += f"{length and ' in '}{length}{', at the limit' if line['ending'] == 'limit' else ''}"
    for forfeit in line.get("forfeits", ()):
        outcome += f"; {seat_name(labels, forfeit['seat'])} forfeited ({forfeit['reason']})"
    return printable(outcome)


def seat_name(labels: Sequence[str], seat: int) -> str:
    """The label, with the seat if one agent has several."""
    return labels[seat] if labels.count(labels[seat]) == 1 else f"{labels[seat]} (seat {seat})"


def team_name(labels: Iterable[str]) -> str:
    return _listed(list(dict.fromkeys(labels)))


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _length(line: Line) -> str:
    if len(line["players"]) == 1:
        count, unit = len(line["actions"]), "step"
    elif (ticks := getattr(line, "ticks", None)) is None:
        count, unit = len(line["actions"]), "move"
    else:
        count, unit = ticks, "tick"
    return f"{count:,} {unit}{'' if count == 1 else 's'}"
