"""What an agent is, what it may use, and how it forfeits."""

import linecache
import re
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from arena.engine.game import Game
from arena.engine.live import Batch
from arena.engine.rules import Array
from arena.errors import AgentUnavailable

ForfeitReason = Literal["illegal", "error", "timeout", "crash", "memory"]
Reflex = Callable[[Array, int], int]


@dataclass(frozen=True)
class Limits:
    """What an agent in a process of its own may use, in seconds and bytes."""

    move_time: float = 1.0
    time_bank: float = 0.0
    load_time: float = 30.0
    memory: int = 2**30
    sandbox: bool = False


def usual_limits(game: Game) -> Limits:
    rules, usual = game.rules, Limits()
    return Limits(float(rules.move_time or usual.move_time), float(rules.time_bank or 0))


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
        return cause_of(self.detail)


def cause_of(detail: str) -> str:
    """A forfeit's detail in one line: of a traceback, the exception's type and first line."""
    *frames, message = re.split(r", line \d+, in .*\n(?: .*\n)*", detail.strip())
    first, *rest = [line for line in message.split("\n") if line.strip()] or [""]
    raised = frames or re.match(r"[\w.]+(Error|Exception):", first)
    # A bot's process ends a long message with such a line itself.
    if not raised or not rest or rest[-1].startswith(first):
        return (rest or [first])[-1]
    return f"{first.rstrip()} {rest[0].strip()}" if first.rstrip().endswith(":") else first


class Agent(ABC):
    """Chooses actions, and never learns while doing so.

    The constructor takes the game and then the agent's options. A game's action must depend
    only on that game's entries in the batch, or results would vary with `--jobs`.
    """

    batch_size: int | None = None
    """The most games that this agent can have in progress at once."""

    reflex: Reflex | None = None
    """A static method that chooses as `act` does, from one game's legal mask and key alone."""

    uses_history = False
    """Whether it reads `batch.history`, which is kept only then."""

    _sandboxed = False
    """Set by arena, for a bot that it does not trust."""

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


class RandomMoves(Agent):
    """The opponent for trying an agent out, since the host cannot count on any plugin."""

    def act(self, batch: Batch) -> Array:
        return batch.random_actions()


def history_wanted(*agents: Agent | None) -> bool:
    return any(agent.uses_history for agent in agents if agent)


def as_forfeit(error: BaseException) -> Forfeit:
    """What an exception costs its agent, with a traceback that leaves out arena's own frames."""
    if isinstance(error, Forfeit):
        return error
    host = Path(__file__).parents[1]
    lines = []
    for frame, number in list(traceback.walk_tb(error.__traceback__))[-20:]:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        if file == "<dynamic-code>":  # What cloudpickle calls a function sent from another process.
            file = frame.f_globals.get("__file__", file)
        if not Path(file).is_relative_to(host):
            source = linecache.getline(file, number).strip()
            lines.append(f"{Path(file).name}, line {number}, in {function}\n    {source}\n")
    detail = "".join([*lines, *traceback.format_exception_only(error)]).rstrip()
    return Forfeit("memory" if isinstance(error, MemoryError) else "error", detail)


def unavailable(label: str, error: AgentUnavailable) -> AgentUnavailable:
    """`error` with the agent's name, which the agent itself does not know."""
    return AgentUnavailable(f"{label} is unavailable: {error}")
