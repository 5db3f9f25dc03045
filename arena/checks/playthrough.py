"""One game played a move at a time, so that a flaw can say how to reach it."""

import contextlib
import copy
import itertools
import signal
import sys
import textwrap
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from arena.checks.steps import StepFailed
from arena.engine.actions import read_actions
from arena.engine.agent import as_forfeit
from arena.engine.compilation.kernels import kernel
from arena.engine.forfeits import NEVER, eliminate_culprits
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.rules import Array, State
from arena.engine.states import States
from arena.errors import GameFault, describe
from arena.views.captions import position_text
from arena.views.moments import Moment

_ONLY_ROW = np.zeros(1, np.int64)
_SAMPLES_A_GAME = 6
PATIENCE_SECONDS = 20  # Of processor time, so that a busy machine does not count.


class Flaw(StepFailed):
    """Something wrong with a game, and the seed and moves that show it."""

    def __init__(self, problem: str, seed: int, moves: list[Any]) -> None:
        super().__init__(problem, seed, moves)
        self.problem, self.seed, self.moves = problem, seed, list(moves)

    def __str__(self) -> str:
        recipe = textwrap.fill(f"seed={self.seed}, moves={self.moves}", 76)
        return f"{self.problem}\nto reproduce: {recipe}"


@dataclass(frozen=True)
class Visible:
    """All that can be told of a state from outside."""

    player: Any
    done: Any
    truncated: Any
    score: Array
    legal: Array
    observation: Array

    def difference(self, other: "Visible") -> str | None:
        """The first attribute that is not the same, in words."""
        for name in (each.name for each in fields(self)):
            if found := first_difference(name, getattr(self, name), getattr(other, name)):
                return found
        return None


@dataclass(frozen=True)
class Appearance:
    """All that an agent or a person is shown of a state."""

    visible: Visible
    text: str
    picture: bytes

    def difference(self, other: "Appearance") -> str | None:
        lines = itertools.zip_longest(self.text.splitlines(), other.text.splitlines())
        texts = (f"text has {one!r}, then {two!r}" for one, two in lines if one != two)
        drawing = "draw paints another picture" if self.picture != other.picture else None
        return self.visible.difference(other.visible) or next(texts, drawing)


@dataclass
class Recording:
    """A game that was played. Its positions are those before each move, and after the last."""

    seed: int
    moves: list[Any] = field(default_factory=list)
    seen: list[Visible] = field(default_factory=list)

    def flaw(self, problem: str, moves_played: int) -> Flaw:
        return Flaw(problem, self.seed, self.moves[:moves_played])


class Playthrough:
    def __init__(self, game: Game, seed: int) -> None:
        self.game, self.seed = game, seed
        self.moves: list[Any] = []
        with self.blaming():
            self.live = LiveGames(game, np.array([seed]), np.array([seed]))

    @property
    def state(self) -> State:
        return self.live.states[0]

    def mask(self) -> Array:
        with self.blaming():
            return self.live.masks()[0]

    def visible(self) -> Visible:
        state = self.state
        with self.blaming():
            observation = self.live.observe(_ONLY_ROW)[0]
            flags = state["player"], state["done"], state["truncated"]
            return Visible(*flags, np.array(state["score"]), self.mask(), observation)

    def appearance(self) -> Appearance:
        rules = self.game.rules
        with self.blaming():
            text = position_text(Moment(self.live, [], 0)) if rules.text else ""
        return Appearance(self.visible(), text, self.picture() if rules.draw else b"")

    def picture(self, last: Any = None) -> bytes:
        from arena.views.painter import Painter  # Most games can be checked without pygame.

        with self.blaming():
            return Painter(self.game).scene(Moment(self.live, [], 0, action=last)).get_buffer().raw

    def estimates(self) -> tuple[float, float]:
        """What `evaluate` and `shaping` say."""
        with self.blaming():
            return _estimates(self.game, self.live.states)

    def can_move(self) -> bool:
        return not self.state["done"] and (not self.game.discrete or bool(self.mask().any()))

    def random_move(self) -> Any:
        with self.blaming():
            return read_actions(self.game, self.live.batch().random_actions(), 1)[0].tolist()

    def play(self, move: Any) -> None:
        with self.blaming():
            batch = self.live.batch()
            self.moves.append(move)
            legal = len(batch) and self.live.play(batch, read_actions(self.game, [move], 1))[0]
        if not legal:
            raise self.flaw(f"the move {move} cannot be played")

    def eliminate(self, culprits: Sequence[int]) -> None:
        """As the referee does whenever the turn comes to a seat that has forfeited."""
        guilty = np.isin(np.arange(self.game.players), culprits)
        with self.blaming():
            eliminate_culprits(self.live, np.where(guilty, 0, NEVER)[None])

    def follow(self, recording: Recording) -> Iterator[Visible]:
        """Play what is left of `recording`, pausing to yield each position that it recorded."""
        yield recording.seen[len(self.moves)]
        for move in recording.moves[len(self.moves) :]:
            self.play(move)
            yield recording.seen[len(self.moves)]

    def sample(self, recording: Recording) -> Iterator[int]:
        """Follow `recording`, pausing at a few unfinished positions to yield the moves played."""
        stride = len(recording.moves) // _SAMPLES_A_GAME + 1
        for played, _ in enumerate(self.follow(recording)):
            # The seed shifts the positions, so that over several games every seat is tried.
            if (played + self.seed) % stride == 0 and self.can_move():
                yield played

    def expect(self, recorded: Visible, otherwise: str) -> None:
        if difference := recorded.difference(self.visible()):
            raise self.flaw(f"{otherwise}\n{difference}")

    def fork(self) -> "Playthrough":
        """A copy made as search makes one, but with the same chance ahead of it."""
        twin = copy.copy(self)
        twin.moves, twin.live = list(self.moves), copy.copy(self.live)
        try:
            twin.live.states = self.live.states.take(_ONLY_ROW)
        except Exception as error:
            problem = f"the state cannot be copied, so set copyable=False\n{describe(error)}"
            raise self.flaw(problem) from error
        return twin

    def flaw(self, problem: str) -> Flaw:
        return Flaw(problem, self.seed, self.moves)

    @contextlib.contextmanager
    def prefixing(self, circumstance: str) -> Iterator[None]:
        """For a game that branches off here in a way that moves alone cannot reproduce."""
        moves = list(self.moves)
        try:
            yield
        except Flaw as flaw:
            raise Flaw(f"{circumstance}\n{flaw.problem}", self.seed, moves) from flaw

    @contextlib.contextmanager
    def blaming(self) -> Iterator[None]:
        """Whatever the game raises inside this becomes a flaw."""
        try:
            yield
        except Flaw:
            raise
        except (Exception, SystemExit) as error:
            cause = (error.__cause__ if isinstance(error, GameFault) else None) or error
            raise self.flaw(as_forfeit(cause).detail) from cause


@kernel
def _estimates(game: Game, states: States) -> tuple[float, float]:
    return float(game.evaluate(states[0])), float(game.shaping(states[0]))


def interpreted(game: Game) -> Game:
    """The same game in plain Python, which checks indices and has tracebacks."""
    plain = copy.copy(game)
    plain.compiled = False
    return plain


def first_difference(name: str, one: Any, other: Any) -> str | None:
    one, other = np.asarray(one), np.asarray(other)
    if one.shape != other.shape:
        return f"{name} has the shape {one.shape}, then {other.shape}"
    differs = (one != other) & ((one == one) | (other == other))  # NaN equals NaN here.
    if not differs.any():
        return None
    place = first_index(differs)
    return f"{name}{list(place) or ''} is {one[place]}, then {other[place]}"


def first_index(flags: Array) -> tuple[int, ...]:
    return tuple(np.argwhere(flags)[0].tolist())


@contextlib.contextmanager
def watchdog() -> Iterator[Callable[[], object]]:
    """Yields a function to call after each sign of progress."""
    if sys.platform == "win32" or threading.current_thread() != threading.main_thread():
        yield lambda: None
        return
    previous = signal.signal(signal.SIGVTALRM, _interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE_SECONDS)
        yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE_SECONDS)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _interrupt(*_: object) -> None:
    raise TimeoutError(f"still running after {PATIENCE_SECONDS:g} s; is this an endless loop?")
