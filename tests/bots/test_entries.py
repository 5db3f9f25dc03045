"""Entries in other languages, which are built and run from their folders."""

import shutil
import sys
from pathlib import Path

import pytest

import arena
from arena.bots import sandbox

# Each plays the column that a second source file gives it, for as long as that is legal.
C = r"""
    #include <stdio.h>
    #include <string.h>
    #include "pick.h"
    int main(void) {
        static char line[9999];
        while (fgets(line, sizeof line, stdin)) {
            if (strstr(line, "hello")) puts("{\"ready\": true}");
            if (strstr(line, "legal")) printf("{\"action\": %d}\n", pick());
            fflush(stdout);
        }
    }
"""
JAVA = r"""
    public class Player {
        public static void main(String[] arguments) {
            for (var in = new java.util.Scanner(System.in); in.hasNextLine();) {
                String line = in.nextLine();
                if (line.contains("hello")) System.out.println("{\"ready\": true}");
                if (line.contains("legal")) System.out.println("{\"action\": " + Pick.it() + "}");
            }
        }
    }
"""
JAVASCRIPT = """
    require("readline").createInterface({input: process.stdin}).on("line", line => {
        if (line.includes("hello")) console.log('{"ready": true}');
        if (line.includes("legal")) console.log(JSON.stringify({action: require("./pick")}));
    });
"""
RUST = r"""
    mod pick;
    fn main() {
        for line in std::io::stdin().lines().map(Result::unwrap) {
            if line.contains("hello") { println!("{{\"ready\": true}}"); }
            if line.contains("legal") { println!("{{\"action\": {}}}", pick::COLUMN); }
        }
    }
"""
IN_C = {"pick.h": "int pick(void);", "pick.c": "int pick(void) { return 5; }"}
LANGUAGES = {
    "gcc": (".c", C, IN_C),
    "g++": (".cpp", C, {"pick.h": "int pick();", "pick.cpp": "int pick() { return int{5}; }"}),
    "javac": (".java", JAVA, {"Pick.java": "class Pick { static int it() { return 5; } }"}),
    "node": (".js", JAVASCRIPT, {"pick.js": "module.exports = 5;"}),
    "rustc": (".rs", RUST, {"pick.rs": "pub const COLUMN: u8 = 5;"}),
}


def needing(*tools):
    return [
        pytest.param(each, marks=pytest.mark.skipif(not shutil.which(each), reason=f"needs {each}"))
        for each in tools
    ]


needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")


@pytest.fixture
def entry(write):
    def entry(tool, main="bot"):
        suffix, source, helpers = LANGUAGES[tool]
        for name, text in helpers.items():
            write(Path("class/ann", main).with_name(name), text)
        write(f"class/ann/{main}{suffix}", source)
        return f"{main}{suffix}"

    return entry


@pytest.fixture
def column(finishes):
    """The one that `class/ann` plays, against a bot that keeps out of its way."""

    def column(**flags):
        games = finishes("class/ann", lambda turn: 0, opening_plies=0, move_time=5, **flags)
        (played,) = {action for game in games for action in game["actions"]} - {0}
        return played

    return column


@pytest.mark.parametrize("tool", needing(*LANGUAGES))
def test_by_convention(entry, column, tool):
    entry(tool, {"javac": "Player", "rustc": "main"}.get(tool, "bot"))
    before = sorted(Path("class").rglob("*"))
    assert column() == 5
    assert sorted(Path("class").rglob("*")) == before


@pytest.mark.parametrize("tool", needing(*LANGUAGES))
def test_by_its_settings_and_in_the_sandbox_if_there_is_one(write, entry, column, tool):
    write("class/ann/bot.toml", f'main = "{entry(tool, "src/four")}"')
    write("class/ann/bot.py")
    assert column(sandbox=not sandbox._lack()) == 5


@pytest.mark.parametrize("tool", needing("gcc", "g++"))
def test_headers_and_sources_may_lie_apart(write, column, tool):
    suffix = LANGUAGES[tool][0]
    write("class/ann/bot.toml", f'main = "src/four{suffix}"')
    write(f"class/ann/src/four{suffix}", C)
    write("class/ann/include/pick.h", "int pick(void);")
    write(f"class/ann/src/search{suffix}", '#include "pick.h"\nint pick(void) { return 3; }')
    write(f"class/ann/tests/try{suffix}", "int main(void) {}")
    assert column(sandbox=not sandbox._lack()) == 3


@needs_gcc
def test_a_draft_is_not_linked_and_a_missing_function_is_named(write, entry, column, forfeits):
    entry("gcc")
    write("class/ann/draft.c", "int pick(void) { return 1; }")
    assert column() == 5
    for name in ("pick.c", "draft.c"):
        Path("class/ann", name).unlink()
    assert "undefined" in forfeits("class/ann", "error").splitlines()[-1].lower()


@pytest.mark.parametrize("tool", needing("javac"))
def test_java_in_a_windows_code_page(entry, column, tool):
    main = Path("class/ann", entry(tool, "Player"))
    main.write_bytes("// Zoë\n".encode("cp1252") + main.read_bytes())
    assert column() == 5


@needs_gcc
def test_its_own_commands_and_an_edit_to_them(write, entry, column):
    entry("gcc")
    write("class/ann/pick.c", "int pick(void) { return COLUMN; }")
    for wanted in (2, 4):
        build = f"gcc -DCOLUMN={wanted} bot.c pick.c -o four"
        write("class/ann/bot.toml", f'build = "{build}"\nrun = "./four"')
        assert column(name="hw") == wanted
    assert not list(Path("class").rglob("four*"))


def test_a_python_function_by_its_settings(write, column):
    write(
        "class/ann/src/Zoe\N{COMBINING DIAERESIS}.py",
        "choose = lambda turn: 1\ncareful = lambda turn: 2",
    )
    write("class/ann/bot.toml", "main = 'src\\Zoë.py'\nfunction = 'careful'")
    assert column() == 2


@pytest.mark.parametrize("tool", needing("gcc", "g++", "javac", "rustc"))
def test_a_failed_build_is_its_entrants_error_in_the_compilers_words(
    write, entry, forfeits, capsys, tool
):
    main = Path("class/ann", entry(tool))
    write(main, main.read_text().replace('"hello"', "greeting"))
    detail = forfeits("class/ann", "error")
    assert "greeting" in detail
    assert f"{tool} failed: " in detail.splitlines()[-1]
    assert f"ann cannot start, and will forfeit its games: {tool} fail" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ('build = "echo no such rule && exit 2"\nrun = "./bot"', "the build failed: no such rule"),
        ('build = "make"', "needs one to run too"),
        ('run = "./absent"', "cannot run ./absent"),
        ('run = "\'open"', "cannot read run in bot.toml"),
        ('main = "../bob.py"', "must name a file in that folder"),
        ('mian = "bot.py"', "did you mean 'main'"),
        ("main = bot.py", "line 1"),
    ],
)
def test_bad_settings_cost_only_their_own_games(write, forfeits, settings, reason):
    write("class/bob.py")
    write("class/ann/bot.py")
    write("class/ann/bot.toml", settings)
    assert reason in forfeits("class/ann", "error")


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_a_build_that_removes_its_folder_does_not_stop_the_run(write, forfeits):
    write("class/ann/bot.toml", """build = 'rm bot.toml && rmdir "$PWD"'\nrun = './bot'""")
    assert forfeits("class/ann", "error") == "the build removed its own folder"


def test_a_missing_compiler_is_nobodys_loss(entry, play, monkeypatch, folder):
    entry("gcc")
    monkeypatch.setenv("PATH", str(folder))
    with pytest.raises(arena.InputError, match=r"ann.bot\.c needs gcc, which is not installed"):
        play("class/ann")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a script as a program")
def test_a_compiler_that_cannot_run_is_named(write, entry, play, monkeypatch, folder):
    entry("gcc")
    Path(write("tools/gcc", f"#!{folder}/absent")).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder / "tools"))
    with pytest.raises(arena.InputError, match=r"cannot run .*gcc: No such file"):
        play("class/ann")
