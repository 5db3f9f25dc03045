"""What makes bots quick to start and to move changes no game, and leaves nothing behind."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import arena
from arena.bots import python_bot
from arena.engine import referee
from arena.engine.compilation import kernels
from toy_games import toy

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="bots are forked only on Linux")

# Its move depends on all that it is shown, and on a global that lasts for a game.
CURIOUS = """
    import random, zlib
    def choose(turn):
        global moves
        moves = moves + 1 if turn.memory else 0
        turn.memory["begun"] = True
        seen = turn.observation.tolist(), turn.history, turn.player, moves
        mood = zlib.crc32(repr((seen, turn.rng.random(), random.random())).encode())
        if mood % 17 == 0:
            return 99 if mood % 2 else 1 / 0
        return turn.legal[mood % len(turn.legal)]
"""


def forgetful(turn):
    turn.memory["moves"] = turn.memory.get("moves", 0) + 1
    return turn.legal[(turn.memory["moves"] + len(turn.history or ())) % len(turn.legal)]


@pytest.mark.parametrize(
    ("game", "rival"),
    [
        ("connect4", "ann.py"),
        ("tictactoe", forgetful),
        ("snakes:players=2", "random"),
        ("2048", None),
    ],
)
def test_games_one_by_one_are_those_of_batches_of_one(write, play, monkeypatch, game, rival):
    monkeypatch.setenv("ARENA_COMPILE", "0")
    write("ann.py", CURIOUS)
    with monkeypatch.context() as patch:
        patch.delattr(referee._Referee, "play")
        serial = play("ann.py", rival, game, games=24)
    monkeypatch.setattr(referee, "_plays_serially", lambda *_: False)
    assert play("ann.py", rival, game, games=24) == serial
    assert {"illegal", "error"} & {each["ending"] for each in serial}


def test_a_short_match_imports_nothing_slow_and_plays_the_games_of_a_long_one(write, play):
    bots = write("ann.py", CURIOUS), write("bob.py")
    script = """if True:
        import arena.api.playing, arena.__main__, sys
        arena.api.playing._SECONDS_TO_LOAD_NUMBA = 1000  # However busy the machine.
        try:
            arena.__main__.main()
        finally:
            print(*sys.modules, file=open("modules.txt", "w"))
    """
    command = [sys.executable, "-c", script, "match", "connect4", *bots, "--games", "2"]
    subprocess.run(command, check=True, timeout=300)
    slow = {"numba", "scipy", "torch", "filelock", "rich.progress", "numpy.ma", "arena.training"}
    assert slow.intersection(Path("modules.txt").read_text().split()) == set()
    assert list(arena.export()) == play(*bots, games=12)[:2]


def test_compiling_is_delayed_only_for_so_long():
    @arena.kernel
    def double(number):
        return 2 * number

    with kernels.delaying_compilation(1e-12):
        assert (double(1), double._versions) == (2, {})
        assert double(2) == 4
        assert double._versions


@pytest.mark.parametrize(("game", "games"), [(toy("nim", "compiled=true"), 2), ("connect4", 12)])
def test_a_users_own_game_or_a_long_run_is_compiled(write, finishes, monkeypatch, game, games):
    monkeypatch.setattr("arena.api.playing.delaying_compilation", None)
    finishes(write("ann.py"), write("bob.py"), game, games=games)


@linux_only
def test_forked_bots_play_as_new_interpreters_do(write, play, monkeypatch):
    source = """
        import os, signal, sys
        print(os.getpgid(0) == os.getpid(), os.getsid(0) == os.getppid(), os.getcwd(), sys.path)
        print(len(os.listdir("/proc/self/fd")), repr(sys.stdin.read()), hash("seeded"))
        print(signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGCHLD))
    """
    write("bots/ann.py", CURIOUS + source.replace("\n        ", "\n    "))
    before = set(psutil.Process().children(recursive=True))
    forked = play("bots/ann.py", "bots/ann.py"), arena.show(agent="ann").log
    assert set(psutil.Process().children(recursive=True)) <= before
    on_a_mac = SimpleNamespace(platform="darwin", executable=sys.executable)
    monkeypatch.setattr(python_bot, "sys", on_a_mac)
    assert (play("bots/ann.py", "bots/ann.py"), arena.show(agent="ann").log) == forked
    assert forked[1].startswith("True True")


@linux_only
def test_bots_start_again_after_the_fork_server_has_died(write, play):
    source = f"""
        import os, psutil
        def choose(turn):
            if not os.path.exists("done.log"):
                open("done.log", "w").close()
                server = psutil.Process().parent().parent()
                assert server.ppid() == {os.getpid()}
                server.kill()
                os._exit(1)
            return turn.legal[0]
    """
    games = play(write("ann.py", source), write("bob.py"), games=4)
    assert sorted(game["ending"] for game in games) == ["crash", *["finished"] * 3]
