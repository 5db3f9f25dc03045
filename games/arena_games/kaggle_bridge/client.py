"""Arena's side of the environment server, which is `child/server.py`."""

import json
import os
import sys
import threading
import weakref
from pathlib import Path
from typing import Any

import arena
from arena_games.kaggle_bridge.child.link import MARK

PATIENCE_SECONDS = 120.0
_START = Path(__file__).with_name("child") / "start.py"
# The order of a set must not differ between a game and its replay.
_VARIABLES = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
_servers: "weakref.WeakValueDictionary[str, Server]" = weakref.WeakValueDictionary()


class EnvironmentFailure(Exception):
    """The environment raised, hung or crashed."""


def script(name: str) -> list[str]:
    """An interpreter's arguments to run a module of `child/`."""
    return [str(_START), name]


class Server:
    """It ends when the last game that uses it is dropped."""

    def __init__(self, python: arena.Command) -> None:
        self.dropped: list[int] = []
        """Episodes to free with the next request, as a finalizer could interrupt this one."""
        self._python, self._lock = python, threading.RLock()
        self._process: arena.Process | None = None
        self.executable = self._start()

    def _start(self) -> str:
        command = [*self._python.words, *script("server")]
        self._process = arena.Process(command, self._python.folder, _VARIABLES)
        return self.ask("load")

    def ask(self, request: str, **arguments: Any) -> Any:
        with self._lock:
            if self._process is None:
                self._start()
            assert self._process is not None
            dropped = [self.dropped.pop() for _ in range(len(self.dropped))]
            try:
                reply = _exchange(self._process, json.dumps([request, arguments, dropped]))
            except BaseException:  # After a Ctrl-C too, the next reply would be this one's.
                self._process.close()
                self._process = None
                raise
        if "error" in reply:
            raise EnvironmentFailure(reply["error"])
        return reply["value"]


def _exchange(process: arena.Process, request: str) -> dict[str, Any]:
    process.write_line(request)
    try:
        while MARK not in (line := process.read_line(PATIENCE_SECONDS)):
            pass  # A wrapper, or the interpreter itself, printed before the server began.
    except (EOFError, TimeoutError, OverflowError) as error:
        last = process.errors.strip().rpartition("\n")[2][-300:]
        said = f", after printing: {last}" if last else ""
        raise EnvironmentFailure(f"the environment's process stopped, as {error}{said}") from error
    return json.loads(line.partition(MARK)[2])


def server_for(python: arena.Command | None) -> Server:
    """One for all of this process's games under that interpreter."""
    command = python or arena.Command(words=[sys.executable], folder=None)
    key, typed = command.model_dump_json(), " ".join(command.words)
    if server := _servers.get(key):
        return server
    try:
        server = _servers[key] = Server(command)
    except OSError as error:
        problem = f"cannot run python={typed}: {error.strerror or error}"
        raise arena.InputError(f"{problem}. {_advice()}") from error
    except EnvironmentFailure as error:
        problem = f"{typed} cannot import kaggle-environments ({error})"
        raise arena.InputError(f"{problem}. {_advice()}") from error
    return server


def _advice() -> str:
    posix, windows = "kaggle-env/bin/python", r"kaggle-env\Scripts\python.exe"
    base, python = ("py", windows) if os.name == "nt" else ("python3", posix)
    other = "" if os.name == "nt" else f" On Windows that path is {windows}."
    return (
        "That package clashes with arena's own, so give it an interpreter to itself:\n"
        f"  {base} -m venv kaggle-env\n"
        f"  {python} -m pip install kaggle-environments\n"
        f"Then add ,python={python} to the game's name.{other}"
    )
