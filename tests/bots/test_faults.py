"""Whatever a bot does, the run finishes and the right bot is blamed."""

import importlib.util
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import arena
from arena.bots import pipes, process

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process controls")


@pytest.mark.parametrize("stall", ["while True: pass", "time.sleep(600)"])
def test_a_stalled_bot_is_killed_with_its_children_and_restarted(write, forfeits, survivors, stall):
    source = f"""
        import os, subprocess, sys, time
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
        print(os.getpid(), child.pid, file=open("pids.txt", "a"))
        def choose(turn):
            {stall}
    """
    assert (
        forfeits(write("ann.py", source), "timeout", move_time=0.1) == "did not move within 0.1 s"
    )
    assert len(set(Path("pids.txt").read_text().split())) == 4
    assert survivors(patience=60) == []


def test_a_sleeper_is_stopped_within_a_second_of_its_limit(write, forfeits):
    source = """
        import time
        def choose(turn):
            started = time.monotonic()
            for naps in range(999):
                print(time.monotonic() - started, 0.02 * naps)
                time.sleep(0.02)
    """
    forfeits(write("ann.py", source), "timeout", move_time=0.3)
    times = [*map(float, arena.show(agent="ann").log.split())]
    assert max(times[::2]) > 0.1
    assert max(times[1::2]) < 1.3  # Asleep. On a busy machine it also waits for a core.


def test_the_bank_covers_slow_moves_and_is_refilled_for_each_game(write, play):
    source = """
        import time
        def choose(turn):
            print(turn.time_left)
            time.sleep(0.4)
            return turn.legal[-1]
    """
    games = play(write("ann.py", source), move_time=0.1, time_bank=0.55, opening_plies=0)
    assert [game["ending"] for game in games] == ["timeout", "timeout"]
    assert all(len(game["actions"]) >= 2 for game in games)
    left = list(map(float, arena.show(agent="ann").log.split()))
    assert left.count(max(left)) == 2
    assert max(left) == pytest.approx(0.65)


@pytest.mark.parametrize(
    ("statement", "last_line"),
    [
        ("json.loads('{')", "json.decoder.JSONDecodeError: Expecting property name"),
        ("input()", "EOFError"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    ],
)
def test_an_error_shows_only_the_bots_own_frames(write, forfeits, statement, last_line):
    source = f"""
        import json, sys
        def think():
            {statement}
        def choose(turn):
            think()
    """
    *frames, last = forfeits(write("ann.py", source), "error").splitlines()
    assert frames == [
        "ann.py, line 5, in choose",
        "    think()",
        "ann.py, line 3, in think",
        f"    {statement}",
    ]
    assert last.startswith(last_line)


@pytest.mark.parametrize(
    ("statement", "detail"),
    [
        ("os._exit(7)", "exited with code 7"),
        pytest.param("ctypes.string_at(0)", "killed by SIGSEGV", marks=posix_only),
        pytest.param("os._exit(0) if os.fork() else time.sleep(600)", "code 0", marks=posix_only),
    ],
)
def test_a_crash_is_noticed_without_the_clock(write, forfeits, statement, detail):
    bot = write("ann.py", f"import ctypes, os, time\ndef choose(turn): {statement}")
    assert detail in forfeits(bot, "crash", move_time="2m")


@pytest.mark.parametrize(
    "statement",
    [
        "while True: hoard.append(b'x' * 2**22) if len(hoard) < 256 else time.sleep(1)",
        "bytearray(2**40)",
        "subprocess.run([sys.executable, '-c', 'import time; x = b\"x\" * 2**27; time.sleep(99)'])",
    ],
)
def test_eating_memory_forfeits(write, forfeits, statement):
    source = f"import subprocess, sys, time\nhoard = []\ndef choose(turn):\n {statement}"
    forfeits(write("ann.py", source), "memory", memory="100MB", move_time=30)


def test_the_memory_cap_can_be_raised(write, finishes, forfeits):
    source = "import time\nhoard = b'x' * 2**27\ntime.sleep(0.3)\nchoose = lambda t: t.legal[0]"
    assert "100 MB" in forfeits(write("ann.py", source), "memory", memory="100MB")
    finishes("ann.py", memory="400MB")


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")
def test_torch_fits_under_the_default_cap(write, finishes):
    source = "import torch\ndef choose(turn): return torch.tensor(turn.legal).max()"
    finishes(write("ann.py", source), load_time="2m", move_time=10)


def test_broken_bots_are_named_first_and_the_rest_play_on(write, cli):
    write("bots/good.py")
    write("bots/syntax.py", "def choose(turn)\n    return 0")
    write("bots/missing.py", "import not_installed_anywhere")
    write("bots/misspelt.py", "def chose(turn): return 0")
    write("bots/arity.py", "def choose(): return 0")
    Path("bots/binary.py").write_bytes(bytes(range(256)))
    notices = cli("league", "connect4", "bots", "random", "--games", 2).stderr
    for label, cause in {
        "syntax": "SyntaxError: expected ':' (syntax.py, line 1)",
        "missing": "ModuleNotFoundError: No module named 'not_installed_anywhere'",
        "misspelt": "misspelt.py has no function choose(turn); it defines only chose",
        "arity": "choose must be a function of one argument",
        "binary": "",
    }.items():
        assert f"{label} cannot start, and will forfeit its games: {cause}" in notices
    standings = {each.agent: each for each in arena.show().standings}
    assert standings["good"].forfeits == 0
    assert standings["good"].wins >= 10


def test_a_hanging_import_is_waited_for_once(write, monkeypatch):
    monkeypatch.setattr("arena.loading.agents.AGENTS_KEPT", 3)
    write("ann.py", "import time\nprint('x', file=open('loads.txt', 'a'))\ntime.sleep(600)")
    rivals = ["random"] * 5
    result = arena.league("connect4", ["ann.py", *rivals], games=4, load_time=2, jobs=2)
    assert result.standings[-1].forfeit_reasons == {"timeout": 20}
    assert Path("loads.txt").read_text() == "x\n"


def test_whatever_is_not_a_legal_action_is_quoted(write, play):
    quotes = {
        "None": "None",
        "'3'": "'3'",
        "True": "True",
        "2.5": "2.5",
        "-1": "-1",
        "7": "7",
        "float('nan')": "nan",
        "[3]": "[3]",
        "np.array([3])": "[3]",
        "np.True_": "True",
        "{3}": "{3}",
        "object()": "<object>",
    }
    source = f"import numpy as np\nvalues = [{', '.join(quotes)}]\nchoose = lambda t: values.pop()"
    games = play(write("ann.py", source), games=len(quotes), opening_plies=0)
    assert {game["ending"] for game in games} == {"illegal"}
    assert sorted(game["detail"] for game in games) == sorted(
        f"returned {quote}; the legal actions are [0, 1, 2, 3, 4, 5, 6]"
        for quote in quotes.values()
    )


def test_a_full_column_is_illegal(write, play):
    bot = write("ann.py", "def choose(turn): return 0")
    game = play(bot, bot, opening_plies=0)[0]
    assert (game["actions"], game["ending"], game["culprit"]) == ([0] * 6, "illegal", 0)
    assert game["detail"] == "returned 0; the legal actions are [1, 2, 3, 4, 5, 6]"


def test_other_spellings_of_a_number_and_vandalised_inputs_change_nothing(write, finishes):
    source = """
        import numpy as np
        def choose(turn):
            action = turn.legal[0]
            turn.observation[:] = 1
            turn.legal.clear()
            return turn.rng.choice([np.int64, np.array, float, np.float32])(action)
    """
    plain = finishes("ann=" + write("plain.py"), games=6)
    assert finishes(write("ann.py", source), games=6) == plain


@pytest.mark.parametrize("threaded", [False, True])
def test_endless_printing_goes_to_a_capped_log(write, finishes, capfd, monkeypatch, threaded):
    if threaded:  # As on Windows.
        monkeypatch.setattr(process, "Pipes", pipes.ThreadedPipes)
    source = """
        import os, sys, threading
        print("first words")
        print('{"action": 99}', flush=True)
        def babble():
            while True:
                os.write(1, b"noise" * 1000)
        def choose(turn):
            if threading.active_count() == 1:
                threading.Thread(target=babble).start()
            print("noise" * 50_000, file=sys.stderr)
            os.write(2, b"\\xff" * 100_000)
            return turn.legal[0]
    """
    finishes(write("ann.py", source), move_time=20)
    log = arena.show(agent="ann").log
    assert log.startswith('first words\n{"action": 99}\n')
    assert log.endswith("later output is dropped.]\n")
    assert len(log) < 64_000
    assert "noise" not in "".join(capfd.readouterr())


def test_a_slow_import_is_not_charged_to_a_move(write, finishes):
    source = "import time\ntime.sleep(1)\ndef choose(turn): return turn.legal[0]"
    finishes(write("ann.py", source), move_time=0.5)


@linux_only
def test_waiting_for_a_core_is_not_charged(write, finishes):
    core = min(os.sched_getaffinity(0))
    source = f"""
        import os, time
        def choose(turn):
            if not turn.memory:
                turn.memory["slow"] = started = time.monotonic()
                os.sched_setaffinity(0, [{core}])
                until = time.process_time() + 0.15
                while time.process_time() < until:
                    pass
                os.sched_setaffinity(0, {os.sched_getaffinity(0)})
                print(time.monotonic() - started)
            return turn.legal[0]
    """
    spin = f"import os\nos.sched_setaffinity(0, [{core}])\nwhile os.getppid() == {os.getpid()}: 0"
    command = [sys.executable, "-S", "-c", spin]
    write("ann.py", source)
    # Sessions of their own, since the scheduler may share a core among sessions first.
    hogs = [subprocess.Popen(command, start_new_session=True) for _ in range(3)]
    try:
        finishes("ann.py", move_time=0.3)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert max(map(float, arena.show(agent="ann").log.split())) > 0.3  # The test had teeth.


def test_random_modules_and_hashing_repeat_in_any_process(write, finishes):
    source = """
        import random
        import numpy as np
        SALT = random.randrange(99) + hash("salt")
        def choose(turn):
            pick = SALT + random.randrange(99) + np.random.randint(99)
            return turn.legal[pick % len(turn.legal)]
    """
    whole = finishes(write("ann.py", source), games=6, opening_plies=0)
    finishes("ann.py", games=2, opening_plies=0, name="resumed")
    assert finishes("ann.py", games=6, name="resumed") == whole
    assert len({tuple(game["actions"][:7:2]) for game in whole[::2]}) == 3


def test_files_load_however_they_were_saved():
    source = "# Zoë\ndef choose(turn):\n    assert 'ë' == chr(235)\n    return turn.legal[0]\n"
    Path("bots").mkdir()
    Path("bots/Zoë's bot (2).py").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    Path("bots/wide.PY").write_bytes(source.encode("utf-16"))
    Path("bots/self.py").write_bytes(source.encode("cp1252"))
    standings = arena.league("connect4", "bots", games=2, jobs=1).standings
    forfeits = {each.agent: each.forfeits for each in standings}
    assert forfeits == {"Zoë's bot (2)": 0, "wide": 0, "self.py": 0}


@pytest.mark.parametrize(("bound", "value"), [("AGENTS_KEPT", 3), ("_SPARE_BYTES", 2**60)])
def test_processes_are_reused_and_few(write, monkeypatch, survivors, bound, value):
    monkeypatch.setattr(f"arena.loading.agents.{bound}", value)
    source = """
        import os, psutil
        print(os.getpid(), file=open("pids.txt", "a"))
        def choose(turn):
            alive = sum(psutil.pid_exists(int(pid)) for pid in open("pids.txt"))
            assert alive <= 3
            return turn.legal[0]
    """
    bots = [write(f"{name}.py", source) for name in "abcd"]
    result = arena.league("connect4", bots, games=10, jobs=1)
    assert [each.forfeits for each in result.standings] == [0] * 4
    assert len(Path("pids.txt").read_text().split()) <= 4 + 2 * 6
    assert survivors() == []


@linux_only
@pytest.mark.parametrize("victim", ["arena", "worker"])
def test_no_process_outlives_a_killed_run(write, cli, survivors, victim):
    source = f"""
        import os, psutil, time
        supervisor, fork_server, referee = psutil.Process().parents()[:3]
        def choose(turn):
            if {victim == "worker"} and "league" in referee.cmdline():
                time.sleep(0.05)  # Slow enough that workers are started.
                return turn.legal[0]
            print(supervisor.pid, fork_server.pid, file=open("pids.txt", "a"))
            if os.fork() == 0:  # An orphan in another session, which no group signal reaches.
                os.setsid()
                if os.fork():
                    os._exit(0)
            print(os.getpid(), file=open("pids.txt", "a"))
            open("referee.txt", "w").write(str(referee.pid))
            while True:
                time.sleep(1)
    """
    write("ann.py", source)
    command = cli.command("league", "connect4", "ann.py", "random", "--games", 999, "--jobs", 2)
    with subprocess.Popen([*command, "--move-time", "10m"], stderr=subprocess.DEVNULL) as run:
        try:
            deadline = time.monotonic() + 120
            while len(_words("pids.txt")) < 4 or not (referee := _words("referee.txt")):
                assert run.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            assert (int(referee[0]) == run.pid) == (victim == "arena")
            os.kill(int(referee[0]), 9)
            run.wait(60)
        finally:
            run.kill()
    assert survivors(patience=60) == []


def _words(name):
    return Path(name).read_text().split() if Path(name).exists() else []
