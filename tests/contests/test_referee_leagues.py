"""Whole runs under a Java referee and under a psyleague script."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest import mock

import pytest

import arena
from arena.tournament.workers import LocalWorkers
from contests.referees import BIDDING, PYTHON, cpp_bot, needs, table, write
from tournament.watching import outcome

JAVA = "referee:java -XX:TieredStopAtLevel=1 -Dlevel=3 -jar referee.jar -l game.json"
SCRIPT = f"referee:{PYTHON} play_game.py,protocol=psyleague"
pytestmark = needs("g++")
with_java = needs("javac", "jar", "java")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path_factory.getbasetemp() / "referee-cache"))
    monkeypatch.setenv("ARENA_COMPILE", "0")
    shutil.copy(BIDDING / "play_game.py", ".")


@pytest.fixture(scope="module")
def built_jar(tmp_path_factory):
    built = tmp_path_factory.mktemp("referee")
    subprocess.run(["javac", "-d", built / "classes", BIDDING / "Referee.java"], check=True)
    subprocess.run(
        ["jar", "cfe", "referee.jar", "Referee", "-C", "classes", "."], cwd=built, check=True
    )
    return built / "referee.jar"


@with_java
def test_a_java_referee_runs_a_league_of_cpp_bots_from_a_path_with_spaces(
    built_jar, folder, monkeypatch, capsys
):
    (folder / "Zoë's contest (2)").mkdir()
    monkeypatch.chdir(folder / "Zoë's contest (2)")
    shutil.copy(built_jar, ".")
    write(
        {
            "my bots/v 1.cpp": cpp_bot(2),
            "my bots/v2.cpp": cpp_bot(1),
            "my bots/rash.cpp": cpp_bot(-1),
        }
    )
    result = arena.league(JAVA, ["my bots"], games=4, name="ladder", jobs=1)
    assert table(result) == [("v2", 8, 0), ("v 1", 4, 0), ("rash", 0, 8)]
    assert capsys.readouterr().err == ""

    lines = list(arena.export())
    for line in lines:
        scores, size = "\n".join(map(str, line["scores"])), line["stats"]["size"]
        seed = line["seed"] // 4 % 2**31
        said = f"Bidding, 3 turns\n{scores}\nseed={seed}\nsize={size}\nmap=plain\nGame over"
        assert (line["output"], line["stats"]) == (said, {"size": size})
    small, _ = sorted({line["stats"]["size"] for line in lines})
    part = arena.show("ladder", where=f"size<={small}")
    assert table(part) == [("v2", 4, 0), ("v 1", 2, 0), ("rash", 0, 4)]
    assert "the referee scored it -1" in arena.report().read_text()

    # The referee's log is no edit, and an edited bot alone plays again.
    write({"my bots/v 1.cpp": cpp_bot(0)})
    result = arena.league(JAVA, ["my bots"], name="ladder", jobs=1)
    assert table(result) == [("v 1", 8, 0), ("v2", 4, 0), ("rash", 0, 8)]
    assert "4 of 12 games are already stored" in capsys.readouterr().err

    with Path("referee.jar").open("ab") as jar:
        jar.write(b"\0")
    with pytest.raises(arena.InputError, match="source code has changed"):
        arena.league(JAVA, ["my bots"], name="ladder")


def test_compare_finds_the_better_version():
    write({"v6.cpp": cpp_bot(2), "v7.cpp": cpp_bot(1)})
    assert arena.compare(SCRIPT, "v7.cpp", "v6.cpp", margin=200, jobs=1).verdict == "stronger"


def test_workers_and_a_cluster_play_the_same_games(folder, tmp_path_factory, monkeypatch):
    distributed = pytest.importorskip("distributed")
    from tournament.test_cluster import local_cluster

    write({"bots/v1.cpp": '#include "../common/margin.h"\n' + cpp_bot("TWO")})
    write({"common/margin.h": "#define TWO 2", "bid.sh": "read price; echo $((price - 1))"})
    write(
        {"bots/v3/main.py": "print(int(input()) - int(open('m.txt').read()))", "bots/v3/m.txt": "0"}
    )
    game, agents = f"{SCRIPT},players=3", ["bots", "v2=exe:sh bid.sh"]
    result = arena.league(game, agents, games=12, name="here", jobs=1)
    assert table(result) == [("v3", 24, 0), ("v2", 12, 0), ("v1", 0, 0)]

    monkeypatch.setattr("arena.tournament.runner._SAMPLE_SECONDS", 0)
    monkeypatch.setattr("arena.tournament.runner._LONG_SAMPLE_SECONDS", 0)
    monkeypatch.setattr("arena.tournament.runner._WORTH_WORKERS_SECONDS", 0)
    with mock.patch("arena.tournament.runner.LocalWorkers", wraps=LocalWorkers) as workers:
        arena.league(game, agents, games=12, name="workers", jobs=2)
    workers.assert_called_once_with(2, True)
    assert outcome("workers") == outcome("here")

    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path_factory.mktemp("elsewhere"))
        elsewhere.setenv("ARENA_CACHE", str(folder / "their-cache"))
        cluster = local_cluster(1)
    with cluster, distributed.Client(cluster):
        arena.league(game, agents, games=12, name="cluster", cluster=cluster.scheduler_address)
    assert outcome("cluster") == outcome("here")
    assert list((folder / "their-cache").glob("programs/*/bot"))


def test_a_script_gives_the_same_results_under_psyleague(monkeypatch):
    pytest.importorskip("psyleague")
    margins = {"bold": 0, "twin": 0, "meek": 1, "rash": -1}
    write({f"{name}.cpp": cpp_bot(margin) for name, margin in margins.items()})
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def psyleague(*commands, **variables):
        script = (
            "import random, sys; from psyleague.psyleague import _main; random.seed(1)\n"
            "for line in sys.argv[1:]: sys.argv[1:] = line.split(); _main()"
        )
        command = [sys.executable, "-c", script, *commands]
        subprocess.run(command, env=os.environ | variables, check=True, timeout=240)

    psyleague("config", *(f"bot add {name}" for name in margins))
    typed = tomllib.loads(Path("psyleague.cfg").read_text())["cmd_play_game"]
    bots = [f"{name}.cpp" for name in margins]
    arena.league(f"referee:{typed},protocol=psyleague", bots, games=4, jobs=1)
    ours = {(line["seed"] // 4 % 2**31, *line["players"]): line for line in arena.export()}
    for seed in sorted({seed for seed, *_ in ours}):
        psyleague("run --silent --games 12", ARENA_SEED=str(seed))

    theirs = list(map(json.loads, Path("psyleague.games").read_text().splitlines()))
    for game in theirs:
        line = ours[game["test_data"]["seed"], *game["players"]]
        assert [sum(a < b for b in line["scores"]) for a in line["scores"]] == game["ranks"]
        assert [int(seat in line["culprits"]) for seat in range(2)] == game["errors"]
        bids = [each["bid"] for each in game["player_data"]]
        assert line["stats"] == {"price": game["test_data"]["price"], "bid": bids}
    assert {tuple(game["ranks"]) for game in theirs} == {(0, 0), (0, 1), (1, 0)}
    assert {tuple(game["errors"]) for game in theirs} == {(0, 0), (0, 1), (1, 0)}
