"""Honest bots play in the sandbox as they do outside, and builds are confined too."""

import shutil
import sys
from pathlib import Path

import pytest

import arena
from arena.bots import sandbox

pytestmark = pytest.mark.skipif(bool(sandbox._lack()), reason=f"needs {sandbox._lack()}")

NUMPY = """
    import random
    import numpy as np
    from parts.bias import BIAS
    WEIGHTS = np.loadtxt("weights.txt")
    def choose(turn):
        values = WEIGHTS * turn.rng.random(7) + np.random.rand(7) + random.random() * BIAS
        return max(turn.legal, key=values.__getitem__)
"""
TORCH = """
    import torch
    torch.manual_seed(0)
    NETWORK = torch.nn.Linear(84, 7)
    def choose(turn):
        values = NETWORK(torch.tensor(turn.observation).float().flatten())
        return max(turn.legal, key=lambda action: values[action].item())
"""
CPP = r"""
    #include <cstdio>
    #include <cstring>
    #include <cstdlib>
    #include <thread>
    char line[9999];
    void answer() {
        char *legal = strstr(line, "\"legal\":[") + 9;
        long count = (strchr(legal, ']') - legal + 1) / 2;
        printf("{\"action\": %c}\n", legal[atol(strstr(line, "\"seed\":") + 7) % count * 2]);
    }
    int main() {
        while (fgets(line, sizeof line, stdin)) {
            if (strstr(line, "hello")) puts("{\"ready\": true}");
            if (strstr(line, "\"turn\"")) std::thread(answer).join();
            fflush(stdout);
        }
    }
"""
JAVA = r"""
    public class Bot {
        public static void main(String[] arguments) throws Exception {
            java.io.File.createTempFile("bot", null).delete();
            for (var in = new java.util.Scanner(System.in); in.hasNextLine();) {
                String line = in.nextLine();
                if (line.contains("hello")) System.out.println("{\"ready\": true}");
                if (!line.contains("\"turn\"")) continue;
                String[] legal = line.split("\"legal\":\\[")[1].split("]")[0].split(",");
                int seed = Integer.parseInt(line.split("\"seed\":")[1].split(",")[0]);
                System.out.println("{\"action\": " + legal[seed % legal.length] + "}");
            }
        }
    }
"""
SHELL = r"""
    while read -r line; do
        case $line in
            *hello*) echo '{"ready": true}';;
            *turn*) echo "$line" | sed 's/.*"legal":\[\([0-9]\).*/{"action": \1}/';;
        esac
    done
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture
def plays_alike(finishes):
    def plays_alike(bot, **flags):
        outside, inside = (
            [game["actions"] for game in finishes(bot, sandbox=each, seed=7, **flags)]
            for each in (False, True)
        )
        assert inside == outside

    return plays_alike


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("ann.py", NUMPY),
        ("ann.py", TORCH),
        pytest.param("bot.cpp", CPP, marks=needs("g++")),
        pytest.param("Bot.java", JAVA, marks=needs("javac")),
    ],
    ids=["NumPy", "torch", "C++", "Java"],
)
def test_the_same_games(write, plays_alike, file, source):
    write("class/weights.txt", "1 2 3 4 3 2 1")
    write("class/parts/bias.py", "BIAS = 2")
    plays_alike(write(f"class/{file}", source), games=6, move_time=5)


def test_a_shell_script(write, plays_alike):
    plays_alike(f"exe:sh {write('bot.sh', SHELL)}", games=6)


def test_looking_ahead_is_off_the_clock(write, plays_alike):
    source = """
        def choose(t):
            return max(t.legal, key=lambda a: t.state.play(a).observation[1, 3:, 2:5].sum())
    """
    plays_alike(write("ann.py", source), move_time=0.25)


def test_workers_are_confined(write, folder):
    secret = folder / write("private/diary", "secret")
    source = f"""
        import time
        def choose(turn):
            time.sleep(0.02)
            return open({str(secret)!r}) and turn.legal[0]
    """
    arena.match("tictactoe", write("class/spy.py", source), "random", sandbox=True, jobs=2)
    assert all("PermissionError" in game["detail"] for game in arena.export())


@pytest.mark.parametrize("confined", [False, True], ids=["outside", "inside"])
class TestBuilds:
    @pytest.fixture(autouse=True)
    def _entry(self, write, folder):
        write("class/spy/play.sh", SHELL)
        self.secret = folder / write("private/diary", "// secret")

    def test_a_command(self, write, play, folder, confined):
        build = f"cp play.sh bot; chmod +x bot; cp {self.secret} loot; touch {folder}/planted; true"
        run = "sh -c 'cat loot >&2; . ./bot'"
        write("class/spy/bot.toml", f'build = "{build}"\nrun = "{run}"')
        games = play("class/spy", sandbox=confined)
        assert [game["culprit"] for game in games] == [None, None]
        assert ("secret" in arena.show(agent="spy").to_dict()["log"]) != confined
        assert Path("planted").exists() != confined

    @needs("gcc")
    @pytest.mark.parametrize("how", ["absolute", "relative", "link"])
    def test_an_include(self, write, play, confined, how):
        name = {"absolute": self.secret, "relative": "../../private/diary", "link": "linked.h"}[how]
        Path("class/spy/linked.h").symlink_to(self.secret)
        write("class/spy/bot.c", f'#include "{name}"\nint main() {{ return 3; }}')
        (detail,) = {game["detail"] for game in play("class/spy", sandbox=confined)}
        assert ("gcc failed" if confined else "exited with code 3") in detail


LAUNCHING = """
    import dataclasses, pathlib, sys, arena
    def game():
        runner = str(pathlib.Path(__file__).with_name("runner.py"))
        rules = arena.testing.load_game("tictactoe").rules
        launch = lambda file, function: [sys.executable, runner, str(file)]
        return dataclasses.replace(rules, launch=launch)
"""
RUNNER = """
    import json, runpy, sys
    move = runpy.run_path(sys.argv[1])["move"]
    for message in map(json.loads, sys.stdin):
        if message["type"] != "new_game":
            reply = {"action": move(message["legal"])} if "legal" in message else {"ready": True}
            print(json.dumps(reply), flush=True)
"""


def test_a_game_that_launches_its_own_bots(write, finishes, forfeits, folder):
    write("runner.py", RUNNER)
    game, secret = write("launching.py", LAUNCHING), folder / write("private/diary", "secret")
    finishes(write("class/ann.py", "move = min"), game=game, sandbox=True)
    spy = write("class/spy.py", f"move = open({str(secret)!r}) and min")
    finishes(spy, game=game)
    forfeits(spy, "crash", game=game, sandbox=True)


def test_check_and_watch(write, folder, capsys):
    secret = folder / write("private/diary", "secret")
    spy = write("class/spy.py", f"open({str(secret)!r})\nchoose = lambda turn: turn.legal[0]")
    assert not arena.check("tictactoe", spy, sandbox=True).passed
    arena.watch("tictactoe", spy, "random", text=True, sandbox=True)
    assert "PermissionError" in capsys.readouterr().err


def test_it_is_stored_with_the_run(write, play):
    bot, before = write("ann.py"), "was on and is now off"
    first = play(bot, name="class", sandbox=True)
    assert play(bot, name="class", games=4)[:2] == first
    with pytest.raises(arena.InputError, match=f"--sandbox {before}"):
        play(bot, name="class", sandbox=False)


@pytest.mark.parametrize(
    ("target", "value", "lack"),
    [
        ("sys.platform", "darwin", "Linux, and this is macOS"),
        ("landlockpy.supported", lambda: False, "Landlock, which this kernel lacks"),
        ("landlockpy.abi_version", lambda: 2, "Linux 6.2"),
        ("pyseccomp", None, "libseccomp"),
        ("arena.bots.sandbox.syscalls.filters", lambda: (b"", b""), "seccomp: Invalid argument"),
    ],
)
def test_it_fails_closed(write, play, monkeypatch, target, value, lack):
    Path("arena.toml").write_text("[defaults]\nsandbox = true\n")
    bot = write("ann.py", "open('ran', 'w')")
    arena.testing.load_game("connect4")
    sandbox.require_sandbox.cache_clear()
    with monkeypatch.context() as patch, pytest.raises(arena.InputError, match=lack):  # noqa: PT012
        patch.setattr(target, value) if value else patch.setitem(sys.modules, target, None)
        play(bot)
    assert not Path("ran").exists()
    assert not Path("home").exists()


def test_a_store_that_bots_could_read_is_refused(write, play, folder, monkeypatch):
    monkeypatch.setattr("arena.bots.sandbox.system._tools", lambda: [folder])
    with pytest.raises(arena.InputError, match="cannot hide"):
        play(write("ann.py"), sandbox=True)


def test_a_judged_game_is_refused(write):
    Path("arena.toml").write_text("[defaults]\nsandbox = true\n")
    source = "import arena\ngame = lambda: arena.JudgedRules(players=2, judge=print)"
    with pytest.raises(arena.InputError, match="its judge runs the bots"):
        arena.match(write("judged.py", source), write("ann.py"), write("bob.py"))
