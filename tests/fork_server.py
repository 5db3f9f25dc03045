"""Runs `arena` in a fork of a process that has loaded its libraries, but nothing of arena."""

import gc
import importlib
import json
import os
import runpy
import select
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARIES = ("gymnasium", "numba", "pydantic.main", "psutil", "rich.progress", "typer")


class ForkServer:
    def __init__(self):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        command = [sys.executable, "-P", __file__]
        self._process = subprocess.Popen(command, env=environment, **pipes)
        self._settings = _settings()

    def is_current(self):
        """Whether the variables that Python reads as it starts are still as they were."""
        return _settings() == self._settings

    def run(self, arguments, timeout):
        """As `subprocess.run` would, in this process's folder and environment."""
        with tempfile.TemporaryDirectory() as streams:
            request = [arguments, str(Path.cwd()), dict(os.environ), streams]
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            child = int(self._process.stdout.readline())
            ended = False
            try:
                ended = select.select([self._process.stdout], [], [], timeout)[0]
            finally:
                if not ended:
                    os.kill(child, signal.SIGKILL)
                code = int(self._process.stdout.readline())
            printed = (Path(streams, name).read_text() for name in "12")
            return subprocess.CompletedProcess(arguments, code, *printed)

    def close(self):
        self._process.communicate()


def _settings():
    names = {name for name in os.environ if name.startswith(("PYTHON", "LANG", "LC_"))}
    return {name: os.environ[name] for name in names - {"PYTHONPATH"}}


def _serve():
    """Returns a request, in the child that is to carry it out."""
    gc.disable()
    for name in LIBRARIES:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    while request := sys.stdin.readline():
        if (child := os.fork()) == 0:
            return json.loads(request)
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


def _become_arena(arguments, folder, environment, streams):
    for descriptor in range(3):
        with Path(streams, str(descriptor)).open("w+b") as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = [folder, *filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))]
    importlib.invalidate_caches()
    sys.argv[1:] = arguments
    runpy.run_module("arena", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _become_arena(*_serve())
