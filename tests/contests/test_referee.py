"""The game `referee`: its command, its two protocols, and referees that misbehave."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import arena
from arena import terminal
from contests.referees import table, write
from tournament.watching import PATIENCE, alive, wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="its referees are shell scripts")
BOTS = ["a=exe:./a", "b=exe:./b", "c=exe:./c"]
PSY = ",protocol=psyleague"
# One child leaves the referee's process group.
HANGS = (
    "echo thinking; sleep 999 & echo $! >> pids.log\n"
    "setsid sleep 999 & echo $! >> pids.log\n"
    "echo $$ >> pids.log; wait"
)


@pytest.fixture(autouse=True)
def bots(folder, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(folder / "cache"))
    monkeypatch.setenv("ARENA_COMPILE", "0")
    monkeypatch.setattr(terminal, "_told", set())
    write(dict.fromkeys("abc", "#!/bin/sh\n"))


def play(script, typed="", seats=2, **flags):
    write({"ref.sh": script})
    flags = {"games": seats, "jobs": 1} | flags
    return arena.match(f"referee:sh ref.sh{typed}", BOTS[:seats], **flags)


def first_game(printed, typed="", seats=2):
    Path("said.txt").write_bytes(printed.encode())
    play("cat said.txt", typed, seats)
    return next(iter(arena.export()))


@pytest.mark.parametrize(
    ("game", "arguments"),
    [
        ("sh ref.sh", "-p1 P1 -p2 P2 -d seed=N"),
        ("sh ref.sh -Dk=v x=1,players=3", "-Dk=v x=1 -p1 P1 -p2 P2 -p3 P3 -d seed=N"),
        ("'sh ref.sh --size 9,9',timeout=2m", "--size 9,9 -p1 P1 -p2 P2 -d seed=N"),
        ("command=sh ref.sh -seed %SEED%", "-seed N -p1 P1 -p2 P2"),
        ("ref.sh --second=%P2% %P1%", "--second=P2 P1 -d seed=N"),
        ("~/ref.sh ~/a", "HOME/a -p1 P1 -p2 P2 -d seed=N"),
        (f"./ref.sh{PSY}", "P1 P2"),
        (f"sh ref.sh %DIR%/%ALL_PLAYERS%.exe %SEED%{PSY},players=3", "P1 P2 P3 N"),
        (f"sh ref.sh %DIR%/%P1%.exe -v %DIR%/%P2%.exe{PSY}", "P1 -v P2"),
        (f"sh -c './ref.sh %ALL_PLAYERS% last'{PSY}", "P1 P2 last"),
    ],
)
def test_what_the_referee_is_given(game, arguments, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    seats = 3 if "players=3" in game else 2
    result = json.dumps({"ranks": [0] * seats}) if PSY in game else "0 " * seats
    write({"ref.sh": f"#!/bin/sh\necho '{result}'; echo \"$ARENA_SEED $*\" >&2"})
    arena.match(f"referee:{game}", BOTS[:seats], games=seats, jobs=1)
    line = next(iter(arena.export()))
    seed, given = line["output"].splitlines()[-1].split(" ", 1)
    assert int(seed) == line["seed"] // 4 % 2**31
    seated = {"N": seed, "HOME": folder} | {
        f"P{n}": f"./{bot}" for n, bot in enumerate(line["players"], 1)
    }
    assert given == re.sub("|".join(seated), lambda found: str(seated[found[0]]), arguments)


@pytest.mark.parametrize(
    ("printed", "scores", "stats", "culprits"),
    [
        ("\ufeff3\r\n7\r\n", [3, 7], None, []),
        ("3 7.5", [3, 7.5], None, []),
        ("WARNING: 2 threads\n3\nturn 9\n7\n#Mon 12:00\n", [3, 7], None, []),
        ("input:\n84\nscores:\n3\n7\nseed:\n123\n", [3, 7], None, []),
        (
            "-1\n0\nseed=5\ndraftSeed=6 size=12\nmap=big\nx=nan\nin 1 s, y=2",
            [-1, 0],
            {"size": 12},
            [0],
        ),
        ("-1\n-2\n", [-1, -2], None, [0, 1]),
    ],
)
def test_brutaltester_scores(printed, scores, stats, culprits):
    line = first_game(printed)
    assert (line["scores"], line.get("stats"), line["culprits"]) == (scores, stats, culprits)


def test_psyleague_ranks_alone_decide_and_its_data_become_stats():
    game = {
        "ranks": [1, 5, 1],
        "errors": [True, 0, 0],
        "test_data": {"seed": 3, "size": "12", "map": "big", "gold": 9, "none": None},
        "player_data": [{"depth": "2.5", "gold": 1}, {"depth": 4, "gold": 2}, {"gold": 6}],
    }
    line = first_game(json.dumps([game], indent=2), f"{PSY},players=3", 3)
    assert (line["scores"], line["culprits"]) == ([1, 0, 1], [0])
    assert line["stats"] == {
        "size": 12,
        "gold": 9,
        "depth": [2.5, 4, None],
        "player_gold": [1, 2, 6],
    }
    for each in arena.show().standings:
        assert (each.wins, each.draws, each.losses, each.forfeits) == (2, 2, 2, 1)
        assert each.stats == {"size": 12, "gold": 9, "depth": 3.25, "player_gold": 3}


@pytest.mark.parametrize(
    ("script", "typed", "message"),
    [
        ("echo 1; echo 2; echo boom >&2; exit 3", "", r"exited with code 3\n(.*\n)+  boom\n"),
        ("kill -SEGV $$", "", "killed by signal 11"),
        ("read start; echo 1; echo null", "", "1 score for players=2"),
        ("echo 1; echo 2; echo 3", "", "3 scores for players=2"),
        ("echo 20 10; echo scores; echo 1; echo 2", "", "4 scores for players=2"),
        ("""echo '{"ranks": [0, 1]}'""", "", "add protocol=psyleague"),
        ("echo 1; echo 2", PSY, "other than JSON"),
        ("echo 1", PSY, "not an object"),
        ("echo {}", PSY, "no list of numbers as `ranks`"),
        ("""echo '{"ranks": [0, NaN]}'""", PSY, "not a finite number"),
        ("""echo '{"ranks": [0, 1, 2]}'""", PSY, "`ranks` of length 3 for players=2"),
        ("""echo '{"ranks": [0, 1], "errors": ["0", "0"]}'""", PSY, "numbers as `errors`"),
        ("""echo '{"ranks": [0, 1], "player_data": [{}]}'""", PSY, "`player_data` of length 1"),
        ("""echo '{"ranks": [0, 1], "test_data": []}'""", PSY, "no object as `test_data`"),
        ("""echo '[{"ranks": [0, 1]}, {"ranks": [1, 0]}]'""", PSY, "a list of 2 games"),
    ],
)
def test_nonsense_is_the_games_fault(script, typed, message):
    with pytest.raises(arena.GameFault, match=message):
        play(script, typed)
    assert list(arena.export()) == []


def test_a_fault_keeps_the_finished_games_and_says_how_to_repeat_its_own(cli, folder):
    write(
        {
            "my ref.sh": 'echo "$ARENA_SEED $*" >> games.log\n'
            "[ $(wc -l < games.log) -lt 3 ] && echo 1 2"
        }
    )
    done = cli("match", "referee:sh 'my ref.sh'", *BOTS[:2], "--jobs", 1, code=1)
    assert (len(list(arena.export())), done.stdout) == (2, "")
    subprocess.run(done.stderr.splitlines()[-1], shell=True, cwd=folder.parent)
    _, _, failed, repeated = Path("games.log").read_text().splitlines()
    assert repeated == failed


def started():
    text = Path("pids.log").read_text() if Path("pids.log").exists() else ""
    return list(map(int, text.split()))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can follow a child that leaves")
@pytest.mark.parametrize("ending", ["timeout", "SIGINT", "SIGKILL"])
def test_a_hanging_referee_ends_with_all_its_children(cli, ending):
    write({"ref.sh": HANGS})
    game = "referee:sh ref.sh" + ",timeout=1500ms" * (ending == "timeout")
    command = cli.command("match", game, *BOTS[:2])
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        wait_for(lambda: len(started()) == 3, run)
        if ending != "timeout":
            assert len(alive(map(psutil.Process, started()))) == 3
            os.killpg(run.pid, signal.Signals[ending])
        said = run.communicate(timeout=PATIENCE)[1]
    wait_for(lambda: not any(map(psutil.pid_exists, started())))
    assert run.returncode == {"timeout": 1, "SIGINT": 130, "SIGKILL": -9}[ending]
    if ending == "timeout":
        assert "its timeout of 1.5 s\nThe end of its standard output:\n  thinking\n" in said


@pytest.mark.parametrize(
    ("game", "flags", "message"),
    [
        ("referee", {}, "needs a command"),
        ("referee:no-such-referee -x", {}, "no program 'no-such-referee'"),
        ("referee:sh missing.sh", {}, "no missing.sh"),
        ("referee:ref.sh", {}, "not executable; give its whole command"),
        ("referee:sh ref.sh 2>/dev/null", {}, "no shell"),
        ("referee:sh ref.sh 'python %DIR%/%P1%' 'python %DIR%/%P2%'", {}, "wants a bot's name"),
        ("referee:sh ref.sh bots/%ALL_PLAYERS%.py", {}, "wants a bot's name"),
        ("referee:sh ref.sh %P1% %P2% %P3%", {}, "%P3%, but players=2"),
        (f"referee:sh ref.sh{PSY},players=1", {}, "lone player"),
        ("referee:sh ref.sh,timeout=soon", {}, "should be like 250ms"),
        ("referee:sh ref.sh,timeout=0", {}, "greater than 0"),
        ("referee:sh ref.sh,protocol=old", {}, "'brutaltester' or 'psyleague'"),
        ("referee:sh ref.sh", {"move_time": 1}, "--move-time cannot apply"),
        ("referee:sh ref.sh", {"memory": "1GB"}, "--memory cannot apply"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_stored(game, flags, message):
    write({"ref.sh": "echo 1 2"})
    with pytest.raises(arena.InputError, match=message):
        arena.match(game, BOTS[:2], **flags)
    assert arena.listing("runs") == []


def test_an_alias_runs_in_its_projects_folder_and_a_default_clock_is_ignored(folder, monkeypatch):
    toml = '[defaults]\nmove-time = 3\n[games.contest]\nuse = "referee:sh ref.sh"\ntimeout = 20'
    write(
        {
            "arena.toml": toml,
            "ref.sh": "$2; $4",
            "new/d": "#!/bin/sh\necho 2",
            "new/e": "#!/bin/sh\necho 1",
        }
    )
    monkeypatch.chdir(folder / "new")
    assert table(arena.match("contest", "exe:./d", "e", games=2)) == [
        ("exe:./d", 2, 0),
        ("e", 0, 0),
    ]
    assert "move-time" not in arena.report().read_text()


@pytest.mark.parametrize(
    ("script", "warning"),
    [
        ("echo 1 $ARENA_SEED; echo seed=$((ARENA_SEED + 1))", ""),
        ("echo 1 $$; echo seed=$$", "The referee draws its own seeds"),
        ("[ $2 = ./a ] && echo 5 3 || echo 2 6", "Every round had the same results"),
        ("echo 1 0; echo size=$ARENA_SEED", ""),
        ("echo -1 -1", "Every player failed"),
    ],
)
def test_a_table_that_may_mislead_comes_with_a_warning(script, warning, capsys):
    play(script, games=8)
    said = capsys.readouterr().err.splitlines()
    assert [line[: len(warning)] for line in said] == [warning] * bool(warning)


def test_a_referee_that_keeps_to_one_seed_is_stopped():
    with pytest.raises(arena.GameFault, match="plays the seed 42 whichever it is given"):
        play("echo 1 $$; echo seed=42", games=20)
