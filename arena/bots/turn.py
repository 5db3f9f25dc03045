"""`choose(turn)`: the simplest way to write an agent. Every bot imports this, so it stays light."""

import random
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence
from numpy.typing import NDArray

if TYPE_CHECKING:
    from arena.bots.position import Position

TURN_IS_OVER = "this turn is over; to keep its state or history, read that during its own move"


class Turn:
    """What a bot is shown when it must move. All of it is the bot's own copy."""

    def __init__(
        self,
        observation: NDArray[Any],
        legal: list[int],
        player: int,
        memory: dict[Any, Any],
        key: int,
        time_left: float,
        position: Callable[[], "Position | None"],
        history: Callable[[], list[Any] | None] = lambda: None,
    ) -> None:
        self.observation = observation
        self.legal = legal
        self.player = player
        self.memory = memory
        self.time_left = time_left
        """The seconds that this move may take, bank included; infinite off the clock."""
        self._key = key
        self._position = position
        self._history = history

    @cached_property
    def rng(self) -> np.random.Generator:
        seed: Any = _Key(self._key)  # NumPy's types omit that it takes any seed sequence.
        return np.random.Generator(np.random.PCG64(seed))

    @cached_property
    def state(self) -> "Position | None":
        """None in a game that hands out no copies of its state."""
        return self._position()

    @cached_property
    def history(self) -> list[Any] | None:
        """The actions so far, the opening's too; None in a game that hides any."""
        return self._history()


class _Key(ISpawnableSeedSequence):
    """A key is well mixed already, and mixing it again would be most of a quick move's cost."""

    def __init__(self, key: int) -> None:
        self._key = key

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> NDArray[Any]:
        return np.array([self._key] * n_words, np.uint64).astype(dtype, copy=False)

    def spawn(self, n_children: int) -> list[Any]:
        children = np.random.SeedSequence(self._key).spawn(n_children)
        self._key += 1  # So that the next call has other children.
        return children


def seed_globals(key: int) -> None:
    random.seed(key)
    np.random.seed(key % 2**32)  # noqa: NPY002
