"""A bot is charged for its own time, whatever else the machine is doing."""

import ctypes
import os
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import arena
from arena.bots import usage

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process controls")

# Its busy children share one core with the thinker, each in a session and so with an equal share.
HOG = """
    import os
    for _ in range(4):
        if os.fork() == 0:
            os.setsid()
            os.sched_setaffinity(0, [CORE])
            while True:
                pass
    def choose(turn):
        return turn.legal[0]
"""
THINK = """
    import os, sys, time
    def think():
        started, cores = time.monotonic(), os.sched_getaffinity(0)
        os.sched_setaffinity(0, [CORE])
        until = time.thread_time() + 0.15
        while time.thread_time() < until:
            pass
        os.sched_setaffinity(0, cores)
        print(time.monotonic() - started, file=sys.stderr)
"""
IN_A_THREAD = """
    from concurrent.futures import ThreadPoolExecutor
    def choose(turn):
        if not turn.memory:
            turn.memory["thought"] = ThreadPoolExecutor().submit(think).result()
        return turn.legal[-1]
"""
AS_A_PROGRAM = """
    import json
    for message in map(json.loads, sys.stdin):
        if message["type"] == "hello":
            print('{"ready": true}')
        elif message["type"] == "new_game":
            first = True
        else:
            first = first and think()
            print(json.dumps({"action": message["legal"][-1]}))
"""


@linux_only
@pytest.mark.parametrize("behind_a_script", [False, True])
def test_a_rivals_busy_children_cost_a_thinker_nothing(write, finishes, behind_a_script):
    core = str(min(os.sched_getaffinity(0)))
    source = THINK.replace("CORE", core) + (AS_A_PROGRAM if behind_a_script else IN_A_THREAD)
    write("ann.py", source), write("hog.py", HOG.replace("CORE", core))
    write("ann.sh", f"{shlex.quote(sys.executable)} -Su ann.py\nexit")
    finishes("ann=exe:sh ann.sh" if behind_a_script else "ann.py", "hog.py", move_time=0.3)
    assert max(map(float, arena.show(agent="ann").log.split())) > 0.3  # It did have to wait.


@linux_only
def test_on_macos_a_sleeper_is_told_from_a_bot_that_waits_for_a_core(write, forfeits, monkeypatch):
    """There psutil calls every process running, so the count of runnable threads is read."""

    def proc_pidinfo(pid, flavour, argument, buffer, size):
        assert (flavour, size) == (4, 96)  # PROC_PIDTASKINFO, and sizeof(struct proc_taskinfo).
        words = ctypes.cast(buffer, ctypes.POINTER(ctypes.c_int32))
        words[84 // 4], words[88 // 4] = 1, usage._runnable_on_linux(pid)  # Threads, and running.

    monkeypatch.setattr(usage, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(usage, "_libproc", lambda: SimpleNamespace(proc_pidinfo=proc_pidinfo))
    monkeypatch.setattr("psutil.Process.status", lambda self: "running")
    assert usage.Usage(os.getpid(), os.getpid()).activity().runnable
    source = "import time\ndef choose(turn):\n time.sleep(1.5)\n return turn.legal[0]"
    forfeits(write("ann.py", source), "timeout", move_time=0.3)


RESTARTING = """
    import os, time
    print("x", end="", file=open("loads.log", "a"), flush=True)
    loads = len(open("loads.log").read())
    if loads in SLOW:
        time.sleep(600)
    def choose(turn):
        return os._exit(1) if loads == 1 else turn.legal[0]
"""


def test_one_slow_restart_costs_one_game(write, play):
    games = play(write("ann.py", RESTARTING.replace("SLOW", "[2]")), games=12, load_time=3)
    endings = sorted(game["ending"] for game in games)
    assert endings == ["crash", *["finished"] * 10, "timeout"]


def test_giving_up_on_a_bot_takes_three_failed_starts_and_is_announced(write, play, capsys):
    source = RESTARTING.replace("SLOW", "range(2, 99)")
    play(write("ann.py", source), games=12, load_time=2)
    assert Path("loads.log").read_text() == "x" * 4
    assert capsys.readouterr().err.count("is not tried again after 3 failed starts") == 1


def test_a_bots_numba_has_one_thread(write, finishes):
    source = """
        import numba
        assert numba.config.NUMBA_NUM_THREADS == 1
        def choose(turn): return turn.legal[0]
    """
    finishes(write("ann.py", source))
