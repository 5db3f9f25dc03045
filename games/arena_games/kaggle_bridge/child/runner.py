"""Plays a submission or a built-in agent, in the program protocol of docs/bots.md."""

import copy
import json
import marshal
import reprlib
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from .file_use import report_files
from .link import Link, import_kaggle, registered, seed_globals, to_json
from .submission import Submission

_MOST_REPLY_BYTES = 2**20  # Past arena's limit for an action, and short of its limit for a line.
_HERE = str(Path(__file__).parent)


class Globals:
    """The plain data in these functions' modules, where built-in agents keep what they remember."""

    def __init__(self, functions: Iterable[Any]) -> None:
        self._saved = []
        scopes = {id(scope): scope for f in functions if (scope := getattr(f, "__globals__", {}))}
        for scope in scopes.values():
            for name, value in scope.items():
                if not name.startswith("__") and _is_plain(value):
                    self._saved.append((scope, name, copy.deepcopy(value)))

    def restore(self) -> None:
        for scope, name, value in self._saved:
            scope[name] = copy.deepcopy(value)


def _is_plain(value: Any) -> bool:
    try:
        return type(marshal.loads(marshal.dumps(value))) is type(value)
    except ValueError:
        return False


class Player:
    def __init__(
        self, link: Link, environment: str, kind: str, name: str, function: str = ""
    ) -> None:
        kaggle = import_kaggle()
        self._struct = kaggle.utils.Struct
        parts = registered(kaggle, environment)
        self._process_schema = kaggle.utils.process_schema
        # As `make` reads it: `structify` drops each "items", so no list's contents are checked.
        self._action_schema = kaggle.utils.structify(parts["specification"].get("action", {}))
        self.warnings: list[str] = []
        built_in = parts["agents"] or {}
        self._globals = Globals(built_in.values())  # A submission may call them too.
        self._load: Callable[[], Any]
        if kind == "file":
            submission = Submission(Path(name), function)
            seed_globals(0)
            report_files(link, Path(name).parent)
            self.warnings = submission.try_out()
            self._load, self._extras = submission.run, {"__raw_path__": name}
        else:
            self._load, self._extras = lambda: _after_reset(built_in[name]), {}
        self._agent: Any = None

    def read(self, line: bytes) -> Any:
        """A message, in which each object allows both attribute and key access."""
        return json.loads(line, object_hook=lambda fields: self._struct(**fields))

    def new_game(self) -> None:
        self._agent = None

    def act(self, turn: Any, move_time: float) -> Any:
        if self._agent is None:
            self._globals.restore()
            seed_globals(turn.seed)
            self._agent = self._load()
        observation, configuration = turn.observation.observation, turn.observation.configuration
        observation.remainingOverageTime = _whole(max(0, round(turn.time_left - move_time, 6)))
        configuration.actTimeout = _whole(move_time)
        configuration.update(self._extras)
        wanted = getattr(getattr(self._agent, "__code__", None), "co_argcount", 2)
        return self._agent(*(observation, configuration)[:wanted])

    def answer(self, action: Any) -> str:
        try:
            reply = to_json({"action": action})
            flaw = "it is too long" if len(reply) > _MOST_REPLY_BYTES else self._type_flaw(action)
        except (TypeError, ValueError, RecursionError) as error:
            flaw = str(error)
        if flaw:
            return to_json({"forfeit": ["illegal", f"returned {reprlib.repr(action)}; {flaw}"]})
        return reply

    def _schema_error(self, action: Any) -> str | None:
        return self._process_schema(self._action_schema, action)[0]

    def _type_flaw(self, action: Any) -> str:
        """Kaggle refuses a NumPy integer, which `to_json` would turn into a valid action."""
        if _is_json(action) or not (error := self._schema_error(action)):
            return ""
        if self._schema_error(json.loads(to_json(action))):
            return ""  # The environment will say so itself.
        said = error.partition("\n")[0][:500]
        return f"Kaggle marks that INVALID, so convert it with int() or .tolist(): {said}"


def _is_json(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_json, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, int | float | str)


def _after_reset(agent: Any) -> Any:
    if callable(getattr(agent, "reset", None)):
        agent.reset()
    return agent


def _whole(seconds: float) -> float:
    return int(seconds) if seconds % 1 == 0 else seconds


def _failure(error: BaseException) -> str:
    """The forfeit for an exception, with none of this package's frames or the import system's."""
    report: Any = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not frame.filename.startswith((_HERE, "<frozen importlib"))
    ]
    return to_json({"forfeit": ["error", "".join(report.format()).strip()[-8000:]]})


def main(*entrant: str) -> None:
    link = Link()
    move_time = json.loads(link.requests.readline())["move_time"]
    try:
        player = Player(link, *entrant)
    except BaseException as error:
        link.send(_failure(error))
        link.requests.read()
        return
    link.send(to_json({"ready": player.warnings or True}))
    for message in map(player.read, link.requests):
        if message.type == "new_game":
            player.new_game()
        elif message.type == "turn":
            try:
                link.send(player.answer(player.act(message, move_time)))
            except BaseException as error:
                link.send(_failure(error))
