"""Reads `--openings`: a line of moves for each opening, in the game's notation."""

import re
from pathlib import Path

import numpy as np

from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.openings import MAX_DISTINCT, MAX_PLIES, padded, takes_openings
from arena.engine.referee import games_at_once
from arena.engine.rules import NO_PLY
from arena.engine.seed_effect import seed_matters
from arena.errors import InputError
from arena.files import read_text

_SEPARATORS = re.compile(r"[\s,;]+")


def read_openings(path: Path, game: Game) -> list[list[int]]:
    """Every line is legal, and leaves the game unfinished."""
    if not takes_openings(game):
        raise InputError("--openings needs a game between rivals, with discrete actions")
    if seed_matters(game):
        raise InputError(f"--openings needs a game without chance, and {game.name} has some")
    notation, lines = _Notation(game), {}
    for number, text in enumerate(read_text(path).split("\n"), 1):
        place = f"{path}, line {number}"
        if moves := notation.read(re.sub(r"(^|\s)#.*", "", text), place):
            lines[place] = moves
        if len(moves) > MAX_PLIES:
            raise InputError(f"{place}: an opening has at most {MAX_PLIES:,} moves")
        if len(lines) > MAX_DISTINCT:
            raise InputError(f"{path} has more than the limit of {MAX_DISTINCT:,} openings")
    if not lines:
        raise InputError(f"{path} holds no opening")
    places, size = list(lines), games_at_once(game, [])
    for start in range(0, len(places), size):
        _check_legal(game, {place: lines[place] for place in places[start : start + size]})
    return list(lines.values())


class _Notation:
    def __init__(self, game: Game) -> None:
        names = game._action_names
        self._game = game
        self._actions = {name.lower(): action for action, name in enumerate(names)}
        self._actions |= {name: action for action, name in enumerate(names)}
        self._lengths = sorted(set(map(len, names)))

    def read(self, text: str, place: str) -> list[int]:
        """Moves may be run together, as in 4453 or f5d6c3, if that can be read in only one way."""
        words = [word for typed in _SEPARATORS.split(text) if (word := typed.strip("\"'"))]
        moves = []
        for word in words:
            action = self._action(word)
            readings = self._readings(word) if action is None else [[action]]
            if len(readings) > 1:
                raise InputError(f"{place}: '{word}' can be read in two ways; separate its moves")
            if not readings:
                examples = ", ".join(self._game._action_names[:3])
                raise InputError(
                    f"{place}: '{word[:40]}' is not a move of {self._game.name}, "
                    f"whose moves are written {examples} and so on"
                )
            if action is None and len(words) > 1:  # Such as a line of moves and then its value.
                raise InputError(f"{place}: separate all of a line's moves, or none of them")
            moves += readings[0]
        return moves

    def _action(self, name: str) -> int | None:
        return self._actions.get(name, self._actions.get(name.lower()))

    def _readings(self, word: str) -> list[list[int]]:
        """At most two."""
        if len(word) > MAX_PLIES * self._lengths[-1]:
            return []
        ending_at: list[list[list[int]]] = [[[]]]
        for end in range(1, len(word) + 1):
            starts = [end - length for length in self._lengths if 0 < length <= end]
            last = [(start, self._action(word[start:end])) for start in starts]
            found = [[*head, a] for start, a in last if a is not None for head in ending_at[start]]
            ending_at.append(found[:2])
        return ending_at[-1]


def _check_legal(game: Game, lines: dict[str, list[int]]) -> None:
    places, moves = list(lines), padded(list(lines.values()))
    live = LiveGames(game, *np.zeros((2, len(places)), np.int64))
    for ply, actions in enumerate(moves.T, 1):
        batch = live.batch()
        batch = batch.where(actions[batch.rows] != NO_PLY)
        illegal = batch.rows[~live.play(batch, actions[batch.rows])]
        for rows, fault in (
            (illegal, "is not legal"),
            (live.column("done").nonzero()[0], "ends the game"),
        ):
            if len(rows):
                name = game._action_names[actions[rows[0]]]
                legal = np.flatnonzero(batch._masks[batch.rows == rows[0]])
                forced = rows is illegal and len(legal) == 1  # Transcripts leave passes out.
                hint = f"; only {game._action_names[legal[0]]} is" if forced else ""
                raise InputError(f"{places[rows[0]]}: move {ply}, {name}, {fault}{hint}")
