"""What other systems and library versions are documented to do, brought about here."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import arena
from arena import files, terminal
from arena.store import tensors
from arena.training.metrics import csv_sink
from arena.views.report.paths import PathShortener
from toy_games import toy

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
WINDOWS = SimpleNamespace(platform="win32")


def python(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"bots\ann.py", r"bots\ann.py"),
        ("my run", '"my run"'),
        ("a&b", '"a&b"'),
        ("mcts:c=1,simulations=5", '"mcts:c=1,simulations=5"'),
        ("my bots\\", '"my bots\\\\"'),
        ('exe:"a b"', '"exe:""a b"""'),
    ],
)
def test_on_windows_a_printed_command_is_quoted_for_cmd(monkeypatch, word, quoted):
    monkeypatch.setattr(terminal, "sys", WINDOWS)
    assert terminal.shell_words("arena", word) == f"arena {quoted}"


@pytest.mark.parametrize("home", [r"C:\Users\Ann", r"C:\\Users\\Ann", "c:/users/ann"])
def test_on_windows_a_report_hides_the_home_folder_however_it_is_spelt(monkeypatch, home):
    monkeypatch.setattr("os.path.expanduser", lambda path: path.replace("~", r"C:\Users\Ann"))
    shortened = PathShortener(Path.cwd(), [])(f"No such file: '{home}\\w.npy'")
    assert re.fullmatch(r"No such file: '~.w\.npy'", shortened)


def test_on_windows_saving_waits_for_a_reader_to_close_the_file(monkeypatch):
    replace, refusals = Path.replace, [PermissionError(13, "Access is denied")] * 3

    def replace_unless_open(partial, path):
        if refusals:
            raise refusals.pop()
        replace(partial, path)

    monkeypatch.setattr(files, "sys", WINDOWS)
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    files.write_whole(Path("mine.model"), b"new")
    assert Path("mine.model").read_bytes() == b"new"


def test_on_windows_training_does_not_wait_for_a_spreadsheet_to_close_its_metrics(monkeypatch):
    attempts = []

    def refuse(partial, path):
        attempts.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(files, "sys", WINDOWS)
    with csv_sink(Path("m.csv"), 0) as add, monkeypatch.context() as while_open:
        while_open.setattr(Path, "replace", refuse)
        add({"steps": 1, "seconds": 2, "score": 3})
    assert len(attempts) == 1
    assert Path("m.csv").read_text() == "steps,seconds,score\n1,2,3\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's list of mapped files")
@pytest.mark.parametrize(("platform", "held"), [("linux", True), ("win32", False)])
def test_on_windows_a_playing_model_does_not_hold_its_file(monkeypatch, folder, platform, held):
    monkeypatch.setattr(tensors, "sys", SimpleNamespace(platform=platform))
    tensors.save_tensors(folder / "large", {"weights": np.ones(2**23, np.float32)}, {})
    arrays, _ = tensors.load_tensors(folder / "large", mapped=True)
    assert (str(folder / "large") in Path("/proc/self/maps").read_text()) == held
    assert arrays["weights"][-1] == 1


def test_without_torch_a_league_plays_and_training_says_what_it_lacks():
    """As on an Intel Mac."""
    script = "import sys; sys.modules['torch'] = None; from arena.__main__ import main; main()"
    league = python(script, "league", "connect4", "--games", "2", "--jobs", "1")
    assert (league.returncode, "forfeit" in league.stderr) == (0, False), league.stderr
    assert "ddqn" in league.stdout
    training = python(script, "train", "connect4", "ddqn", "--steps", "1")
    assert "needs a module that is not installed" in training.stderr
    assert "Traceback" not in training.stderr


def test_one_process_can_run_two_commands():
    script = """if True:
        import sys
        from arena.__main__ import main
        for sys.argv[1:] in ["list", "runs"], ["match", "--help"]:
            try:
                main()
            except SystemExit as ended:
                assert not ended.code
    """
    done = python(script)
    assert done.returncode == 0, done.stderr
    assert "arena match" in done.stdout


def test_plain_pygame_is_named_as_the_cause():
    script = "import pygame; del pygame.IS_CE; from arena.__main__ import main; main()"
    done = python(script, "watch", "tictactoe", "random", "--gif", "game.gif")
    assert done.returncode == 2
    assert "pip install --force-reinstall pygame-ce" in done.stderr


def test_the_store_uses_no_sql_that_an_old_sqlite_lacks(monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    Path("ann.py").write_text("def choose(turn): return print('hello') or 0")
    for games in (2, 4):
        arena.match(toy("nim"), "ann.py", "random", games=games, name="run", jobs=1)
    arena.remove("run")
    assert any("INSERT" in each for each in statements)
    since_3_24 = r"ON CONFLICT|RETURNING|\bSTRICT\b|DROP COLUMN|sqlite_schema|\bIIF\(|->>| OVER ?\("
    assert [each[:80] for each in statements if re.search(since_3_24, each)] == []


GROWING = """
import os, time, psutil
from arena.processes import process_pool
def grow():
    import builtins
    builtins.hoard = getattr(builtins, "hoard", []) + [b"x" * 2**27]
    time.sleep(0.6)
    return os.getpid()
pool = process_pool(1, env={})
print(len({pool.submit(grow).result() for _ in range(6)}), flush=True)
psutil.Process(pool.submit(os.getpid).result()).kill()
psutil.Process().kill()
"""


def test_a_worker_may_grow_and_a_killed_run_prints_no_warning():
    done = python(GROWING)
    assert (done.stdout, done.stderr) == ("1\n", "")


@posix_only
def test_sigterm_still_ends_a_process_that_has_drawn():
    script = (
        "import os, signal, time, arena\n"
        "arena.match('gym:CartPole-v1', 'random', games=1, jobs=1)\n"
        "arena.report(out='page.html', replays=1)\n"
        "os.kill(os.getpid(), signal.SIGTERM), time.sleep(5)"
    )
    assert python(script).returncode == -signal.SIGTERM


INTERRUPTED_IMPORT = """
import signal, sys
module = sys.argv.pop(1)
def interrupt(event, arguments):
    if event == "import" and arguments[0] == module:
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
from arena.__main__ import main
main()
"""


@pytest.mark.parametrize("module", ["typer", "numpy._core._multiarray_umath", "numba.core.types"])
def test_ctrl_c_during_an_import_exits_130(module):
    done = python(INTERRUPTED_IMPORT, module, "match", "tictactoe", "random")
    assert (done.returncode, "Traceback" in done.stderr) == (130, False), done.stderr


@posix_only
@pytest.mark.parametrize("delay", [0, 0.3, 0.9])
def test_ctrl_c_during_the_first_compile_exits_130(cli, folder, delay):
    command = cli.command("match", "connect4", "mcts", "random", "--games", 100_000, "--jobs", 1)
    own_cache = os.environ | {"ARENA_CACHE": str(folder / "cache")}
    with subprocess.Popen(command, env=own_cache, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "Compiling" in process.stderr.readline()
            time.sleep(delay)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
