import runpy
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from arena.loading.entries import entry_in

BOT = "def choose(turn):\n    return 0\n"
OTHER = "def choose(turn):\n    return 1\n"
PLAYER = "class Player:\n    def get_move(self, board):\n        return {}\n"
MAIN = "int main() {}\n"


def main_of(label="ann"):
    folder = Path("class", label)
    return entry_in(folder, None).main.relative_to(folder).as_posix()


@pytest.mark.parametrize(
    ("files", "main"),
    [
        ({"mine.py": f"import base\n{BOT}", "base.py": OTHER}, "mine.py"),
        ({"bot.py": BOT, "spar.py": f"import bot\n{OTHER}"}, "bot.py"),
        ({"bot.py": "from mine import choose\n", "mine.py": BOT}, "bot.py"),
        ({"net.py": BOT, "train.py": "import net\ndef encode(obs): pass\n"}, "net.py"),
        (
            {"s.py": "def agent(o, c): pass\n", "try.py": "import s\ndef rival(obs, config): pass"},
            "s.py",
        ),
        ({"a.py": f"import b\n{PLAYER}", "b.py": "def encode(obs): pass\n"}, "a.py"),
        ({"a.py": BOT, "copy/a.py": BOT, "tests/fake.py": OTHER}, "a.py"),
        ({"src/four.cpp": MAIN, "src/four_test.cpp": MAIN * 2, "plot.py": "1"}, "src/four.cpp"),
        (
            {"Cargo.toml": "", "src/main.rs": "fn main() {}", "build.rs": "fn main(){}"},
            "src/main.rs",
        ),
        ({"w/four/Bot.java": "package four;\nclass Bot { void main() {} }"}, "four/Bot.java"),
        ({'w/w/Zoë\'s "best".py': BOT, "w/README.md": ""}, 'Zoë\'s "best".py'),
    ],
)
def test_the_entry_file_is_found(entry, files, main):
    assert (entry(files), main_of()) == (None, main)


def test_convention_needs_no_settings_and_another_function_does(entry, held):
    entry({"bot.py": BOT})
    assert held() == ["bot.py"]
    entry({"bot.py": BOT.replace("choose", "careful")})
    settings = tomllib.loads(Path("class/ann/bot.toml").read_text())
    assert settings == {"main": "bot.py", "function": "careful"}


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"bot.toml": 'main = "gone.py"', "bot.py": BOT}, "main in bot.toml must name a file"),
        ({"bot.toml": "main = ", "bot.py": BOT}, "bot.toml"),
        ({"rules.cpp": "int wins();"}, "there is no main function in rules.cpp"),
        ({"bot.py": BOT, "bot.c": MAIN}, "bot.py was chosen to play, but it could be bot.c"),
        ({"hw3.ipynb": "<html>"}, "hw3.ipynb is not a notebook"),
    ],
)
def test_doubts_get_a_line(entry, files, problem):
    assert problem in entry(files)


def test_a_course_interface_is_settled_by_what_the_class_did(collect):
    files = {}
    for number, name in enumerate(["ann", "bob", "cy", "dee"]):
        files[f"{name}/game.py"] = "import player\n"
        files[f"{name}/player.py"] = PLAYER.format(number)
    files |= {"dee/main.py": "import player\nprint(1)\n", "dee/scratch.py": "2"}
    files |= {"eve/mine.py": f"import tools\n{PLAYER}", "eve/tools.py": "3"}
    assert [each.problem for each in collect(files).entrants] == [None] * 5
    assert [*map(main_of, ["ann", "dee", "eve"])] == ["player.py", "player.py", "mine.py"]

    correction = {"dee/main.py": "import player\n", "dee/player.py": "4"}
    assert collect(correction).entrants[3].status == "changed"
    assert main_of("dee") == "player.py"


def test_what_was_handed_out_plays_only_as_a_harness(collect, make):
    files = {"dee/harness.py": f"import strategy\n{BOT}", "dee/sample.py": OTHER}
    for number, name in enumerate(["ann", "bob", "cy"]):
        files[f"{name}/harness.py"], files[f"{name}/sample.py"] = files["dee/harness.py"], OTHER
        files[f"{name}/strategy.py"] = f"DEPTH = {number}"
    files["cy/own.py"] = make.bot()
    *sound, idle = collect(files).entrants
    assert [each.problem for each in sound] == [None] * 3
    assert [*map(main_of, ["ann", "cy"])] == ["harness.py", "own.py"]
    assert "is the same as in most of the class" in idle.problem


def test_one_untouched_starter_does_not_make_it_everyones_entry(collect, make):
    files = {f"{name}/bot.py": BOT for name in ("ann", "bob", "cy", "idle")}
    files |= {f"{name}/mine.py": make.bot(n) for n, name in enumerate(["ann", "bob", "cy"])}
    collect(files)
    assert [*map(main_of, ["ann", "bob", "cy", "idle"])] == [*["mine.py"] * 3, "bot.py"]


def test_a_courses_game_program_does_not_play_though_each_student_adjusted_it(collect):
    game = "from Player import Player\n" + "".join(f"rule_{n} = {n}\n" for n in range(9))
    files = {}
    for number, name in enumerate(["ann", "bob", "cy"]):
        files[f"{name}/ConnectFour.py"] = f"{game}if __name__ == '__main__': run({number})\n"
        files[f"{name}/Player.py"] = PLAYER.format(number)
    collect(files)
    assert [*map(main_of, ["ann", "bob", "cy"])] == ["Player.py"] * 3


def test_a_template_plays_though_the_students_work_is_in_its_helper(collect):
    template = "import heuristic\n" + "".join(f"step_{n} = {n}\n" for n in range(9))
    files = {}
    for number, name in enumerate(["ann", "bob", "cy"]):
        files[f"{name}/search.py"] = f"{template}depth = {number}\n"
        files[f"{name}/heuristic.py"] = f"weight = {number}\n"
    collect(files)
    assert main_of() == "search.py"


def test_of_canvas_copies_the_latest_plays(collect, make):
    result = collect(
        {
            "ann_1_10_bot.py": f"import utils\n{BOT}",
            "ann_1_11_utils.py": "old",
            "ann_1_20_utils-9.py": "newer",
            "ann_1_30_utils-10.py": "newest",
            "bob_2_12_hw3.zip": make.zip({"bot.py": BOT}),
            "bob_2_21_hw3-1.zip": make.zip({"final.py": OTHER}),
        }
    )
    assert Path("class/ann/utils.py").read_text() == "newest"
    assert Path("class/ann/.earlier/utils.py").read_text() == "old"
    assert "utils-10.py was taken as a later utils.py" in result.entrants[0].problem
    assert main_of("bob") == "final.py"


def test_a_bot_with_no_sign_stands_out_among_bots(collect, make):
    result = collect({"ann.py": make.bot(1), "bob.py": make.bot(2), "cy.py": "def chose(t): 1"})
    assert "cy.py has no choose(turn)" in result.entrants[2].problem


def test_a_notebook_keeps_what_its_bot_needs_and_nothing_else(entry, make):
    notebook = make.notebook(
        "!pip install absent\n%load_ext absent\nfiles = !ls\nimport random, absent",
        "from absent import make\nfrom absent.hints import *\nenv = make('x')\nenv.render()",
        "%%time\nORDER = []\nfor n in (3, 2,\n  4):\n    ORDER.append(n\n    % 7)",
        "%%bash\nls -l",
        "BONUS = {}\ndef fill():\n    BONUS[3] = 10\nfill()",
        "import functools\n@functools.cache\ndef score(c):\n    return BONUS.get(c, 0) + c",
        "def choose(turn):\n    board = ORDER[0]\n    return score(board)",
        "def trial():\n    return env.run([choose])\nboard = trial()\nabsent.plot(ORDER)",
        "while True:\n    print(choose(input()))",
    )
    assert entry({"hw3.ipynb": notebook}) is None
    assert runpy.run_path("class/ann/hw3.py")["choose"](None) == 13


def test_a_notebook_says_when_training_is_left_out(entry, make):
    cells = "Q = {}", "def choose(turn):\n    return Q[0]", "for n in range(9):\n Q[n] = choose(n)"
    problem = entry({"hw3.ipynb": make.notebook(*cells)})
    assert problem == "in hw3.ipynb, cell 4 was left out, but may change Q"
    cells = "net = Net()", "history = net.fit(games)", "def choose(turn):\n    return net(turn)"
    assert "cell 3 was left out, but may change net" in entry({"a.ipynb": make.notebook(*cells)})


def test_a_notebook_writes_its_files_in_its_own_folder(entry, make, held):
    notebook = make.notebook(
        "%%writefile /content/tools.py\nFIRST = 1",
        "%%writefile -a /content/tools.py\nSECOND = 2",
        "%%writefile ../../submission.py\ndef my_agent(obs, config):\n    return obs.mark",
        "%%writefile notes.txt\ntheirs",
        "def rival(obs, config):\n    return 0",
    )
    assert entry({"hw3.ipynb": notebook, "notes.txt": "submitted"}) is None
    assert main_of() == "submission.py"
    assert runpy.run_path("class/ann/submission.py")["my_agent"](SimpleNamespace(mark=2), 0) == 2
    assert Path("class/ann/tools.py").read_text() == "FIRST = 1\nSECOND = 2\n"
    assert Path("class/ann/notes.txt").read_text() == "submitted"


def test_a_notebook_for_a_course_interface_keeps_its_classes(entry, make):
    plots = "import matplotlib.absent as plt\ndef draw():\n    plt.show()\ndraw()"
    cells = plots, "def encode(obs): pass", "BEST = 3", PLAYER.format("BEST"), "Player().absent()"
    assert entry({"hw3.ipynb": make.notebook(*cells)}) is None
    assert runpy.run_path("class/ann/hw3.py")["Player"]().get_move(None) == 3
