"""A game as a stream of moments, which is all that a window, a terminal or a GIF needs."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from arena.engine.actions import read_actions
from arena.engine.agent import Agent
from arena.engine.forfeits import NEVER, eliminate_culprits, plays_on
from arena.engine.game import Game
from arena.engine.live import Batch, LiveGames
from arena.engine.referee import LabelledAgent, play_slowly
from arena.engine.rules import Array, State
from arena.engine.simultaneous import NO_CHOICE, held_choices
from arena.errors import ArenaError

Line: TypeAlias = dict[str, Any]
"""A finished game, as `arena export` prints it."""


class PlayedLine(Line):
    """A line with what its verdict needs and an export leaves out."""

    ticks: int | None = None
    """None unless moves are simultaneous."""
    team = False


@dataclass(frozen=True)
class Moment:
    """A position and how it came about. It is good only until the next one is asked for."""

    live: LiveGames
    labels: list[str]
    opening: int
    mover: int | None = None
    action: Any = None
    """The mover's, which may be secret. `last` is what can be shown. A JSON one is text."""
    line: Line | None = None
    """Set in a game's last moment."""
    ticks: int = 0
    choices: Mapping[int, Any] = field(default_factory=dict)
    """The actions of the last tick that was played, by seat."""
    viewer: int | None = None
    """The seat of the one person who plays, from whom the others' secrets are kept."""
    remark: str = ""
    """What an analysis says of the last action."""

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
    def elapsed(self) -> int:
        """The ticks played in a simultaneous game, and the steps in any other."""
        return self.ticks if self.game.rules.simultaneous else self.steps

    @property
    def mid_tick(self) -> bool:
        """Whether choices are held, so that the position is still that of the tick's start."""
        return self.game.rules.simultaneous and not self.line and held_choices(self.state) > 0

    @property
    def concealed(self) -> bool:
        """Whether the position is another seat's to see: rules show it from the mover's side."""
        return self.hides(self.to_move) and not self.line

    @property
    def has_picture(self) -> bool:
        """A tick is shown once: at the viewer's turn if they have one, or else at its start."""
        if self.line or self.concealed:
            return not self.concealed
        seat = self.viewer
        if seat is not None and self.game.rules.simultaneous and self.state["acting"][seat]:
            return self.to_move == seat
        return not self.mid_tick

    def hides(self, seat: int | None) -> bool:
        """Whether what this seat sees, plays and scores is kept from the viewer."""
        return self.game._hides_actions and self.viewer not in (None, seat)

    @property
    def last(self) -> Any:
        """For `draw` and `text`: the last action, or the last tick's as `step` was given them."""
        if self.game.rules.json:
            return None
        if not self.game.rules.simultaneous:
            return None if self.hides(self.mover) else self.action
        if not self.choices or any(map(self.hides, self.choices)):
            return None
        shape = self.game.rules.actions.shape or ()
        blank = NO_CHOICE if self.game.discrete else np.zeros(shape).tolist()
        return [self.choices.get(seat, blank) for seat in range(self.game.players)]

    @property
    def scores(self) -> list[float]:
        """NaN for those that are hidden."""
        if self.line:
            return self.line["scores"]
        hidden = [
            self.hides(seat) and not self.game.rules.team for seat in range(self.game.players)
        ]
        return list(np.where(hidden, np.nan, self.state["score"]))

    @property
    def to_move(self) -> int | None:
        """The seat that chooses next: nobody in the opening or after the end."""
        return None if self.line or self.steps < self.opening else int(self.state["player"])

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
    moment = Moment(next(turns)[0], labels, len(opening))
    held: dict[int, Any] = {}
    shown = None
    while True:
        player, steps = int(moment.state["player"]), moment.steps
        if not moment.state["done"] and shown != (player, steps):  # A forfeit changes neither.
            yield moment
        shown = player, steps
        try:
            with contextlib.redirect_stdout(sys.stderr):
                _, action = next(turns)
        except StopIteration as end:
            one_team = game.rules.team and len(set(labels)) == 1
            yield _ending(moment, end.value.line(0, labels[:1] if one_team else labels, round_))
            return
        moment = _after(moment, player, np.asarray(action).tolist(), held)


def stored_moments(game: Game, line: Line) -> Iterator[Moment]:
    """A stored game, played again from its seed: a moment before each action, and the end."""
    seeds = np.array([line["seed"]])
    live = LiveGames(game, seeds, seeds)
    forfeit_steps = np.full((1, game.players), NEVER)
    for forfeit in line.get("forfeits", ()) if plays_on(game) else ():
        forfeit_steps[0, forfeit["seat"]] = forfeit["step"]
    eliminate_culprits(live, forfeit_steps)
    moment = Moment(live, line["players"], line["opening"])
    held: dict[int, Any] = {}
    for action in line["actions"]:
        yield moment
        mover, batch = int(moment.state["player"]), live.batch()
        read = read_actions(game, [action], 1)
        if len(batch) == 0 or not live.play(batch, read)[0]:
            raise ArenaError(f"the stored action at step {moment.steps + 1} cannot be played")
        eliminate_culprits(live, forfeit_steps)
        moment = _after(moment, mover, read[0] if game.rules.json else action, held)
    if not moment.state["done"]:
        yield moment
    yield _ending(moment, line)


def _after(moment: Moment, mover: int, action: Any, held: dict[int, Any]) -> Moment:
    """`action` is None for an elimination. `held` gathers the choices of the tick in hand."""
    if action is not None:
        moment = replace(moment, mover=mover, action=action)
        if moment.game.rules.simultaneous:
            held[mover] = action
    if held and not moment.mid_tick:
        moment = replace(moment, ticks=moment.ticks + 1, choices=dict(held))
        held.clear()
    return moment


def _ending(moment: Moment, line: Line) -> Moment:
    played, rules = PlayedLine(line), moment.game.rules
    played.ticks, played.team = moment.ticks if rules.simultaneous else None, rules.team
    return replace(moment, line=played)


def played_line(game: Game, line: Line) -> Line:
    """A stored line, ready for its verdict."""
    if game.rules.simultaneous or game.rules.team:
        return next(moment.line for moment in stored_moments(game, line) if moment.line)
    return line


def remarked(moments: Iterable[Moment], remarks: Mapping[int, str]) -> Iterator[Moment]:
    """`remarks` are by the ply of the action that they are about."""
    return (replace(each, remark=remarks.get(each.steps - 1, "")) for each in moments)


def whole_ticks(moments: Iterable[Moment]) -> Iterator[Moment]:
    return (moment for moment in moments if not moment.mid_tick)


def seen_from(seat: int, moments: Iterable[Moment]) -> Iterator[Moment]:
    """The moments as the person in `seat` may know them."""
    for moment in moments:
        if moment.line and moment.game._hides_actions:
            moment.state["player"] = seat  # A game can end on a rival's turn.
        yield replace(moment, viewer=seat)
