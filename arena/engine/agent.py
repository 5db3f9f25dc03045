"""What an agent's author writes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, get_args

from arena.engine.game import Game
from arena.engine.rules import Array
from arena.engine.table import Batch

ForfeitReason = Literal["illegal", "error", "timeout", "crash", "memory"]
Reflex = Callable[[Array, int], int]


class Forfeit(Exception):
    """Raised by an agent to lose the game in hand for a stated reason."""

    def __init__(self, reason: ForfeitReason, detail: str) -> None:
        if reason not in (reasons := get_args(ForfeitReason)):
            raise ValueError(f"a forfeit's reason is one of {', '.join(reasons)}, not {reason!r}")
        self.reason = reason
        self.detail = str(detail)
        super().__init__(reason, self.detail)

    @property
    def cause(self) -> str:
        """The last line of `detail`, which in a traceback is the exception."""
        return self.detail.strip().rpartition("\n")[2]


class Agent(ABC):
    """Chooses actions, and never learns while doing so.

    The constructor takes the game and then the agent's options. A game's action must depend
    only on that game's entries in the batch, or results would vary with `--jobs`.
    """

    batch_size: int | None = None
    """The most games that this agent can have in progress at once."""

    reflex: Reflex | None = None
    """A static method that chooses as `act` does, from one game's legal mask and key alone."""

    def __init__(self, game: Game) -> None:
        self.game = game

    @abstractmethod
    def act(self, batch: Batch) -> Array | Sequence[Any]:
        """One action for each game in the batch."""

    def prepare(self) -> None:  # noqa: B027
        """Called before each batch of games begins, and not counted as thinking time."""

    def take_log(self) -> str:
        """What the agent has logged since the last call, to be stored with the run."""
        return ""

    def close(self) -> None:  # noqa: B027
        """Release whatever outlives the object, such as a process."""
