"""A game as a stream of moments, which is all that a window, a terminal or a GIF needs."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from arena.engine.agent import Agent
from arena.engine.game import Game
from arena.engine.live import Batch, LiveGames
from arena.engine.referee import LabelledAgent, play_slowly, read_actions
from arena.engine.rules import Array, State
from arena.errors import ArenaError

Line: TypeAlias = dict[str, Any]
"""A finished game, as `arena export` prints it."""


@dataclass(frozen=True)
class Moment:
    """A position and how it came about. It is good only until the next one is asked for."""

    live: LiveGames
    labels: list[str]
    opening: int
    mover: int | None = None
    action: Any = None
    line: Line | None = None
    """Set in a game's last moment."""

    @property
    def game(self) -> Game:
        return self.live.game

    @property
    def state(self) -> State:
        return self.live.states[0]

    @property
    def steps(self) -> int:
        return int(self.state["steps"])

    @property
    def scores(self) -> list[float]:
        return self.line["scores"] if self.line else list(self.state["score"])

    @property
    def to_move(self) -> int | None:
        """The seat that chooses next: nobody in the opening or after the end."""
        return None if self.line or self.steps < self.opening else int(self.state["player"])

    @property
    def forfeited(self) -> bool:
        return self.line is not None and self.line["culprit"] is not None

    def observation(self) -> Array:
        return self.live.observe(np.arange(1))[0]

    def legal(self) -> Array:
        return self.live.masks()[0]

    def allows(self, action: Any) -> bool:
        (read,) = read_actions(self.game, [action], 1)
        if self.game.discrete:
            return bool(0 <= read < self.game.action_count and self.legal()[read])
        return bool(np.isfinite(read).all())


Series: TypeAlias = Callable[[int], Iterator[Moment]]
"""Starts the game of a given round."""


class Person(Agent):
    """Holds a seat for someone whose choice is made before the referee asks for it."""

    choice: Any = None

    def act(self, batch: Batch) -> list[Any]:
        return [self.choice]


def live_moments(
    game: Game, seated: list[LabelledAgent], run_seed: int, round_: int, opening: Array
) -> Iterator[Moment]:
    """A new game, in which nobody is asked to move until the next moment is wanted."""
    labels = [player.label for player in seated]
    turns = play_slowly(game, seated, run_seed, round_, opening)
    mover = None
    while True:
        try:
            with contextlib.redirect_stdout(sys.stderr):
                live, action = next(turns)
        except StopIteration as end:
            line = end.value.line(0, labels, round_)
            break
        moment = Moment(
            live, labels, len(opening), mover, None if action is None else action.tolist()
        )
        if not moment.state["done"]:
            mover = int(moment.state["player"])
            yield moment
    yield replace(moment, line=line)


def stored_moments(game: Game, line: Line) -> Iterator[Moment]:
    """A stored game, played again from its seed."""
    seeds = np.array([line["seed"]])
    live = LiveGames(game, seeds, seeds)
    moment = Moment(live, line["players"], line["opening"])
    for action in line["actions"]:
        yield moment
        moment = replace(moment, mover=int(moment.state["player"]), action=action)
        batch = live.batch()
        if len(batch) == 0 or not live.play(batch, read_actions(game, [action], 1))[0]:
            raise ArenaError(f"the stored action at step {moment.steps + 1} cannot be played")
    if line["culprit"] is not None:
        yield moment
    yield replace(moment, line=line)
