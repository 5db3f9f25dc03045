import contextlib
import gc
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

from arena.processes import collect_seldom
from fork_server import ForkServer

settings.register_profile("arena", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("arena")

# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Idle threads of torch and OpenBLAS would spin, on cores that the other workers need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
collect_seldom()

# A worker takes a file at a time. These have the longest, and those that mostly wait, which would
# leave a core idle if they came at the end.
SLOWEST_FOLDERS = ("bots", "contests", "server", "tests", "tournament", "training", "viewing")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.parent.name not in SLOWEST_FOLDERS)
    gc.freeze()  # What the test files have imported need never be scanned for garbage again.


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every test works in an empty folder with a data folder of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ARENA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COLUMNS", "160")
    # So `jobs` is 1 unless a test gives it. Otherwise a slow moment would start workers.
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    return tmp_path


@pytest.fixture
def uncompiled(monkeypatch):
    """For a few games on a board of their own, which would take seconds to compile."""
    monkeypatch.setenv("ARENA_COMPILE", "0")


class Cli:
    """Runs the `arena` command in a process of its own.

    On Linux that is a fork, which starts sooner. Any option of `subprocess.run`, such as `env`,
    asks for a new interpreter.
    """

    def __init__(self, fork_server):
        self._fork_server = fork_server

    def __call__(self, *arguments, code=0, **options):
        if self._fork_server and self._fork_server.is_current() and not options:
            done = self._fork_server.run([*map(str, arguments)], timeout=300)
        else:
            command = self.command(*arguments)
            done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == code, done.stderr
        return done

    def command(self, *arguments):
        return [sys.executable, "-m", "arena", *map(str, arguments)]

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)


@pytest.fixture(scope="session")
def cli():
    if sys.platform != "linux":  # Windows cannot fork, and macOS's libraries do not survive it.
        yield Cli(None)
        return
    with contextlib.closing(ForkServer()) as server:
        yield Cli(server)


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        pytest.skip("needs a browser: apt-get install chromium")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable)
