"""The game as it is known in the bot's process: a request at a time, and the rules on demand."""

import contextlib
import json
import pickle
import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from arena.bots.child.file_use import FileObserver
from arena.bots.child.link import Link
from arena.bots.messages import BotSetup, BotSource, MoveRequest
from arena.bots.turn import TURN_IS_OVER, Turn

if TYPE_CHECKING:
    from arena.bots.position import Position
    from arena.engine.game import Game

_COUNTING = range(2**31)


class RemoteGame:
    def __init__(self, link: Link, setup: BotSetup) -> None:
        self.setup = setup
        self.memory: dict[Any, Any] = {}
        self._history: list[Any] | None = []
        self.warnings: list[str] = []
        self.whole_options: list[str] = []
        self.file_observer = FileObserver(link)
        self._link = link
        self._moves = 0
        self._shape, kind = setup.observation_shape, setup.observation_type
        self._observation_type = None if kind is None else np.dtype(kind)
        self._games_modules: dict[str, Any] = {}

    def read(self, request: MoveRequest) -> None:
        (
            self.first_move,
            seen,
            self.mask,
            self.player,
            self.key,
            self.run_key,
            self.time_left,
            self._state,
            new_actions,
        ) = request
        self._moves += 1
        if self.first_move:
            self.memory, self._history = {}, None if new_actions is None else []
        if self._history is not None:
            self._history += new_actions or ()
        if self._observation_type is None:
            self.observation = json.loads(seen)
        else:
            self.observation = np.ndarray(self._shape, self._observation_type, seen)

    def turn(self) -> Turn:
        """The bot may keep it, and first ask for its state or history on a later move."""
        move, state, history = self._moves, self._state, self._history
        length = len(history or ())
        return Turn(
            self.observation,
            [*compress(_COUNTING, self.mask)],
            self.player,
            self.memory,
            self.key,
            self.time_left,
            lambda: self._position(move, state),
            lambda: None if history is None else history[:length],
        )

    def history(self) -> list[Any] | None:
        return None if self._history is None else self._history.copy()

    def states(self) -> Any:
        """An array that holds the state in play, reseeded by the referee."""
        if self._state is None:
            self._link.send(needs_state=True)
            self._state = self._link.receive()
        return self._unpacked(self._state)

    def _unpacked(self, state: bytes) -> Any:
        if self.game.rules.record is None:
            with self._without_the_bots_modules():
                return pickle.loads(state)
        return np.frombuffer(bytearray(state), self.game.blank_states(0).dtype)

    @cached_property
    def game(self) -> "Game":
        with self._loading(), self._without_the_bots_modules():
            from arena.engine.compilation import kernels

            kernels.while_loading, kernels.announce_compiling = self._loading, False
            with contextlib.chdir(self.setup.game_folder):
                return pickle.loads(self.setup.load_game)()

    def warm_up(self) -> None:
        """Load `turn.state` now, or a bot that watches the time would see a long first move."""
        if self.setup.copyable or (self.setup.sandboxed and "game" in vars(self)):
            game = self.game
            with self._loading():
                from arena.bots.position import load_kernels, unplayed

                (load_kernels if self.setup.sandboxed else unplayed)(game)

    def _position(self, move: int, state: bytes | None) -> "Position | None":
        if not self.setup.copyable:
            return None
        game = self.game
        from arena.bots.position import Position

        if state is None and move != self._moves:
            raise RuntimeError(TURN_IS_OVER)
        return Position(game, self.states() if state is None else self._unpacked(state))

    @contextlib.contextmanager
    def _loading(self) -> Iterator[None]:
        with self._link.loading(), self.file_observer.paused():
            yield

    @contextlib.contextmanager
    def _without_the_bots_modules(self) -> Iterator[None]:
        """A local game may have a `utils.py` too."""
        script = self.setup.bot
        if not isinstance(script, BotSource):
            yield
            return
        folder = str(Path(script.path).parent)
        search_path, hidden = sys.path.copy(), _take_modules(script.modules)
        sys.path[:] = [entry for entry in search_path if entry != folder]
        sys.modules.update(self._games_modules)
        try:
            yield
        finally:
            self._games_modules = _take_modules(script.modules)
            sys.modules.update(hidden)
            sys.path[:] = search_path


def _take_modules(packages: list[str]) -> dict[str, Any]:
    loaded = list(sys.modules) if packages else []
    names = [name for name in loaded if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
