"""Games that are judged whole."""

import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

import arena
from arena import terminal
from arena.bots import outside
from arena.bots.pipes import ThreadedPipes
from arena.loading import building
from arena.loading.judge_files import judge_files
from contests.referees import needs, table, write
from json_games import json_game
from tournament.watching import PATIENCE

SHOUTING = json_game("shouting")


@pytest.fixture(autouse=True)
def bots(folder, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(folder / "cache"))
    (folder / "bots").mkdir()
    (folder / "bots/Zoë's bot (2).py").write_text("print(open('loud' + '.txt').read())")
    (folder / "bots/loud.txt").write_text("7")
    (folder / "bots/mute.py").write_text("raise SystemExit")
    (folder / "bots/broken.c").write_text("int main( {")


@needs("gcc")
def test_commands_and_files_are_judged_and_the_output_is_kept(capsys):
    result = arena.league(SHOUTING, ["bots", "three=exe:echo 3"], games=2, jobs=1)
    assert [(each.agent, each.wins, each.forfeits) for each in result.standings] == [
        *(("Zoë's bot (2)", 6, 0), ("three", 4, 0), ("mute", 2, 4), ("broken", 0, 6))
    ]
    assert "gcc failed: ./broken.c:1" in capsys.readouterr().err
    line = next(line for line in arena.export() if line["players"] == ["three", "Zoë's bot (2)"])
    assert (line["scores"], line["actions"], line["stats"]) == ([3, 7], [], {"size": 3})
    assert line["output"].startswith("3\n7\n...")
    assert line["output"].endswith("...end")
    assert len(line["output"]) < 17_000
    arena.replay(number=line["id"])
    assert capsys.readouterr().out == line["output"] + "\n"
    assert "three" in arena.report().read_text()


@needs("gcc")
def test_with_three_seats_the_others_play_on_without_one_that_cannot_start():
    agents = ["bots/broken.c", "exe:echo 3", "exe:echo 5"]
    arena.match(json_game("shouting", "players=3"), agents, games=3, jobs=1)
    for line in arena.export():
        scores = dict(zip(line["players"], line["scores"], strict=True))
        assert scores == {"broken": -1, "exe:echo 3": 3, "exe:echo 5": 5}
        assert "gcc failed" in line["detail"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: arena.match(SHOUTING, "random"), "runs only commands and files"),
        (lambda: arena.match(SHOUTING, lambda turn: 0), "runs commands and files"),
        (lambda: arena.watch(SHOUTING, "exe:echo 1", text=True), "nothing to watch"),
        (lambda: arena.verify(arena.match(SHOUTING, "exe:echo 1", games=2).run), "no moves"),
    ],
)
def test_what_needs_the_moves_is_refused(call, message):
    with pytest.raises(arena.InputError, match=message):
        call()


def scores(*agents, **flags):
    result = arena.league(SHOUTING, [*agents, "rival=exe:echo 0"], games=2, jobs=1, **flags)
    lines = list(arena.export(result.run))
    assert [line["detail"] for line in lines] == [""] * len(lines)
    found = {n: s for line in lines for n, s in zip(line["players"], line["scores"], strict=True)}
    return {name: score for name, score in found.items() if name != "rival"}


def c_main(expression):
    return f'#include <stdio.h>\nint main() {{ printf("%d", (int) {expression}); }}'


def java_main(expression):
    return f"public static void main(String[] a) {{ System.out.println({expression}); }}"


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(
            {
                "v 7.c": '#include <math.h>\n#include "../lib/n.h"\n'
                + c_main("cbrt(n() * n() * n())"),
                "../lib/n.h": "int n(void);",
                "../lib/n.c": "int n(void) { return 1; }",
            },
            marks=needs("gcc"),
        ),
        pytest.param(
            {"v 7.cpp": '#include "n.cpp"\n' + c_main("n"), "n.cpp": "constexpr int n = 1;"},
            marks=needs("g++"),
        ),
        pytest.param(
            {
                "v 7.java": f"\ufeffpublic class Entry {{ {java_main('Aid.n')} }}",
                "Aid.java": f"class Aid {{ static int n = 1; {java_main(9)} }}",
            },
            marks=needs("javac", "java"),
        ),
        pytest.param(
            {"v 7.rs": 'mod n; fn main() { print!("{}", n::N) }', "n.rs": "pub const N: u8 = 1;"},
            marks=needs("rustc"),
        ),
        pytest.param(
            {"v 7.js": "console.log(`${require('./n')}`)", "n.js": "module.exports = 1"},
            marks=needs("node"),
        ),
        {"v 7.py": "from n import N; print(N)", "n.py": "N = 1"},
        pytest.param(
            {"v 7.sh": "#!/bin/bash\nn=($(< 'n.txt')); echo ${n[0]}", "n.txt": "1"},
            marks=needs("bash"),
        ),
    ],
    ids=["c", "cpp", "java", "rust", "javascript", "python", "bash"],
)
def test_a_source_enters_with_its_helper_and_plays_again_when_that_is_edited(files):
    files = {f"Zoë's bots/{name}": text for name, text in files.items()}
    write(files)
    assert scores("Zoë's bots", name="ladder") == {"v 7": 1}
    helper, text = files.popitem()
    write({helper: text.replace("1", "2")})
    assert scores("Zoë's bots", name="ladder") == {"v 7": 2}


@needs("gcc")
def test_a_folder_is_one_bot_unless_it_holds_rivals():
    write({"field/bot.c": c_main('sizeof "v2"'), "field/v2.c": c_main(4)})
    write({"field/team/main.c": c_main(5), "field/team/tune.py": "", "field/team/old.c": ""})
    assert scores("field") == {"bot": 3, "v2": 4, "team": 5}
    assert scores("field/team") == {"team": 5}


@needs("gcc")
def test_a_bots_own_log_does_not_make_it_play_again(capsys):
    write({"v1.c": c_main('fputs("x", fopen("moves.txt", "a")) * 0 + 1')})
    assert scores("v1.c", name="ladder") == scores("v1.c", name="ladder") == {"v1": 1}
    assert "nothing to play" in capsys.readouterr().err
    assert Path("moves.txt").read_text() == "xx"


def test_a_missing_compiler_or_an_unusable_cache_is_nobodys_forfeit(folder, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(folder / "my cache"))
    with pytest.raises(arena.InputError, match="set ARENA_CACHE"):
        scores("bots/mute.py")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(arena.InputError, match=r"broken\.c needs gcc"):
        arena.match(SHOUTING, "bots/broken.c")
    assert arena.listing("runs") == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("/usr/bin/java -jar r.jar -l game.json -Dlog.file=out.txt --replays=maps", "r.jar"),
        ("FOLDER/ref --timeout map.txt logs/last.json", "ref map.txt"),
        ("java -cp .:lib/* -Dmap=map.txt Ref", "Ref.class Ref$1.class lib/x.jar map.txt"),
        ("python3 play.py --maps maps", "play.py aid.py r.jar run.sh ref maps/1.txt"),
        ("python3 -m aid", "aid.py run.sh ref"),
        ("sh -c 'java -jar r.jar > out.txt'", "r.jar"),
    ],
)
def test_a_judge_is_its_code_and_inputs_and_not_the_bots_or_logs_beside_it(
    folder, command, expected
):
    empty = (
        "r.jar lib/x.jar map.txt maps/1.txt game.json out.txt logs/last.json Bot.class Ref$1.class"
    )
    write(dict.fromkeys(empty.split(), "") | dict.fromkeys(["ref", "player"], "#!/bin/sh"))
    write(
        {
            "Ref.class": "\x01\x00\x05Ref$1\x01\x00\x04Bots",
            "play.py": "import aid\nfor player in bots: run('java -jar r.jar -l game.json')",
            "aid.py": "run('sh run.sh')",
            "run.sh": '"$HERE/ref"',
        }
    )
    found = judge_files(shlex.split(command.replace("FOLDER", str(folder))), folder)
    assert found == {folder / name for name in expected.split()}


def test_the_referee_is_no_entrant_of_its_own_folder(folder, monkeypatch):
    write({"all/ref.sh": "$2; $4", "all/v1.sh": "echo 1", "all/v2.sh": "echo 2"})
    monkeypatch.chdir(folder / "all")
    assert table(arena.league("referee:sh ref.sh", ["."], games=2)) == [("v2", 2, 0), ("v1", 0, 0)]


def test_on_windows_commands_are_written_for_cmd(folder, monkeypatch):
    for module in (building, outside, terminal):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="win32"))
    write({"my bots/bot.exe": "", "bot.exe": ""})
    assert building.command_line(["./bot.exe"], folder, folder, "v") == r".\bot.exe"
    script = Path(building.command_line(["./bot.exe", "5%"], folder / "my bots", folder, "v 1"))
    assert script.name == "v_1.cmd"
    assert script.read_bytes().decode().split("\r\n") == [
        *("@chcp 65001 <nul >nul", f'@cd /d "{folder}/my bots"', r'@.\bot.exe "5%%"', "")
    ]
    monkeypatch.setattr(outside, "Pipes", ThreadedPipes)
    with arena.Process(["sh", "-c", "cat; echo 1; echo 2 >&2"], folder, {"SEED": "3"}) as process:
        assert (process.wait(PATIENCE), process.output, process.errors) == (0, "1\n", "2\n")
    assert (
        process.command_line == f'cd /d {folder} && set "SEED=3" && sh -c "cat; echo 1; echo 2 >&2"'
    )
