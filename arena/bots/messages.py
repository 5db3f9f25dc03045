"""What passes between the referee and a Python bot's process.

The referee sends pickles: a `BotSetup`, then a `MoveRequest` for each move, and `PREPARE` before
each game to a bot that has work to do then. The bot is not trusted with pickle, so each of
its replies is a line of JSON:

    {"ready": [], "prepares": BOOL}   it has loaded, and does or does not want `PREPARE`
    {"ready": [WARNING, ...]}         it has prepared
    "whole": [OPTION, ...]            in either of those: the options that are whole numbers
    {"action": VALUE}                 or {"action": null, "repr": TEXT} if JSON cannot hold it
    {"forfeit": [REASON, DETAIL]}
    {"unavailable": TEXT}             it raised AgentUnavailable
    {"refusal": TEXT}                 it cannot take its options, or an isolated agent raised
                                      InputError while it was built
    {"loading": true}, then false     the time between is loading, not thinking
    {"needs_state": true}             send this move's state, and put one in every later request
    {"arena_file": FILE_USE}          sent at any time, and answers no request

In the sandbox none is taken on trust: "loading" and "arena_file" are dropped, and "unavailable"
is a forfeit.
"""

from typing import Any, NamedTuple

REPLY_KEYS = (
    *("action", "ready", "forfeit", "unavailable"),
    *("refusal", "loading", "needs_state", "arena_file"),
)
PREPARE = "prepare"
PLAIN_REPLIES = [b'{"action": %d}\n' % action for action in range(512)]
"""Nearly every reply is one of these, so each side has them ready made."""
MAX_REPLY_BYTES = 4 * 2**20
MAX_LOG_BYTES = 60_000


class LocalAdapter(NamedTuple):
    """The file that `--adapter` names."""

    folder: str
    function: str
    sources: dict[str, str]
    """Its own and then its helpers', by their paths in `folder`."""
    may_choose: bool = False
    """Whether the bot has a `choose` of its own, which plays if the adapter fails on the file."""


class BotSource(NamedTuple):
    """A bot file."""

    path: str
    source: str
    function: str | None
    adapter: str | LocalAdapter | None
    """For a file in a foreign format. A plugin gives its adapter as `"module:attribute"`."""
    modules: list[str]
    """The names of its own helper modules."""
    looks_ahead: bool
    """Whether it is known to use `turn.state`."""
    options: tuple[tuple[str, str], ...] = ()
    """As typed. Only the bot's process can convert them, since that takes importing it."""


class Pickled(NamedTuple):
    """An installed agent or a Python function."""

    build: bytes
    """A function from the game to the agent."""
    search_path: list[str]


class BotSetup(NamedTuple):
    bot: BotSource | Pickled
    load_game: bytes
    """A pickled function. Most bots never need the game, which is slow to import."""
    game_folder: str
    """The referee's working directory, in which the game's name has its meaning."""
    game_options: dict[str, Any]
    copyable: bool
    observation_shape: tuple[int, ...]
    observation_type: str | None
    """None for JSON."""
    move_time: float
    memory: int
    sandboxed: bool = False


class FileUse(NamedTuple):
    """A file that a bot is about to open."""

    path: str
    written: bool
    existed: bool


MoveRequest = tuple[bool, Any, bytearray, int, int, int, float, bytes | None, list[Any] | None]
"""Whether it is a game's first; observation (a bytearray, or JSON text), mask, player, key,
run key, time left, state, and the part of the history that is new to it."""
