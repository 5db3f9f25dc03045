import csv
import io
import json
import shutil
import tarfile
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer

import arena
from arena.cli.main import app
from arena.loading.entries import entry_in

KAGGLE = "def my_agent(obs, config):\n    return max(c for c in range(7) if obs.board[c] == 0)\n"
USES_HELPER = "from utils import pick\ndef choose(turn):\n    return pick(turn.legal)\n"
HELPER = "def pick(legal):\n    return legal[len(legal) // 2]\n"
AGENT = """import arena
class Mine(arena.Agent):
    def act(self, batch):
        return batch.legal.argmax(axis=1)
"""
IN_C = r"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
    static char line[65536];
    while (fgets(line, sizeof line, stdin)) {
        char *legal = strstr(line, "\"legal\":[");
        if (legal) printf("{\"action\": %d}\n", atoi(legal + 9));
        else if (strstr(line, "hello")) puts("{\"ready\": true}");
        fflush(stdout);
    }
}
"""
IN_JAVASCRIPT = """require("readline").createInterface({input: process.stdin}).on("line", line => {
    const {type, legal} = JSON.parse(line);
    if (type != "new_game") console.log(JSON.stringify(legal ? {action: legal[0]} : {ready: true}));
});
"""


@dataclass
class Student:
    name: str
    files: dict
    main: str | None
    problem: str | None = None
    late: bool = False


def students(make):
    bot, zipped = make.bot, make.zip
    encrypted = bytearray(zipped({"bot.py": bot()}))
    encrypted[encrypted.index(b"PK\x01\x02") + 8] |= 1
    deep = {"bot.py": bot()}
    for _ in range(4):
        deep = {"in.zip": zipped(deep)}
    mac = {"hw3/agent.py": bot(1), "__MACOSX/hw3/._agent.py": b"\0", "hw3/.DS_Store": b"\0"}
    environment = {"p.py": bot(2), "env/pyvenv.cfg": "", "env/lib/x/bot.py": bot(), ".git/HEAD": ""}
    nested = {"a/b/inner.tar.gz": make.tar({"c/bot.py": bot(3)})}
    tried = "import matplotlib.pyplot as plt\n%matplotlib inline", bot(4), "plt.plot(choose(0))"
    writes = make.notebook("!pip install x", f"%%writefile submission.py\n{KAGGLE}")
    own = {"bot.toml": 'main = "b.py"\n', "a.py": bot(5), "b.py": bot(6)}
    helped = {"hw3.py": USES_HELPER, "utils.py": HELPER, "test_hw3.py": f"import hw3\n{bot()}"}
    link = make.tar({"bot.py": bot()}, weights=(tarfile.SYMTYPE, "../../other"))
    odd = [
        ("Helped", helped, "hw3.py"),
        ("Driven", {"main.py": "import smart\nprint(smart)\n", "smart.py": bot(7)}, "smart.py"),
        ("Mac", {"hw3.zip": zipped(mac)}, "agent.py"),
        ("Venv", {"all.zip": zipped(environment)}, "p.py"),
        ("Nested", {"outer.zip": zipped(nested), "report.pdf": "%PDF"}, "bot.py"),
        ("Notebook", {"hw3.ipynb": make.notebook(*tried)}, "hw3.py"),
        ("Writes", {"hw3.ipynb": writes}, "submission.py"),
        ("Kaggle", {"My bot (2).py": KAGGLE}, "My bot (2).py"),
        ("Subclass", {"mine.py": AGENT}, "mine.py"),
        ("Settings", own, "b.py"),
        ("Text file", {"hw3.py.txt": bot(8)}, "hw3.py"),
        ("In C", {"four.c": IN_C}, "four.c"),
        ("In JavaScript", {"player.js": IN_JAVASCRIPT}, "player.js"),
        ("Rivals", {"a.py": bot(9), "final.py": bot(10)}, "final.py", "could be a.py"),
        ("Broken", {"hw3.py": "def choose(turn)\n"}, "hw3.py", "syntax error on line 1"),
        ("Blank", {"hw3.py": ""}, "hw3.py", "hw3.py is empty"),
        ("Pdf", {"report.pdf": "%PDF"}, None, "no code, only report.pdf"),
        ("Typed", {"text.html": "<p>Sorry</p>"}, None, "only a text entry"),
        ("Empty", {"hw3.zip": zipped({})}, None, "no files"),
        ("Rar", {"hw3.rar": b"Rar!"}, None, "hw3.rar is a kind of archive"),
        ("Cut", {"hw3.zip": zipped({"bot.py": bot()})[:40]}, None, "hw3.zip is damaged"),
        ("Locked", {"hw3.zip": bytes(encrypted)}, None, "hw3.zip is encrypted"),
        ("Escapes", {"hw3.zip": zipped({"../../out.py": bot()})}, None, "leaves its folder"),
        ("Links", {"hw3.tar.gz": link}, None, "link that leaves"),
        ("Large", {"hw3.zip": zipped({"bot.py": " " * 2**21})}, None, "more than 1 MB"),
        ("Deep", deep, None, "too deep"),
    ]
    names = ["Ann Lee", "Ann Lee", "ANN LEE", "Zoë", unicodedata.normalize("NFD", "Renée"), "李 明"]
    names += ["self", "con", "random", "Bob O'Test", "Cy", "Dee", "Eve", "Fay"]
    plain = [Student(name, {"bot.py": bot(20 + n)}, "bot.py") for n, name in enumerate(names)]
    plain[-1].late = plain[0].late = True
    return dict(enumerate([*(Student(*each) for each in odd), *plain], 101))


def canvas_name(name):
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", name).lower()))


def canvas(everyone):
    files = {}
    for id_, each in everyone.items():
        start = f"{canvas_name(each.name)}{'_LATE' * each.late}_{id_}"
        for number, (name, content) in enumerate(each.files.items(), 9000):
            again = name.replace(".", "-1.", 1) if id_ % 2 else name
            files[f"{start}_{name if name == 'text.html' else f'{number}_{again}'}"] = content
    return files


def moodle(everyone, separator="/"):
    files = {}
    for id_, each in everyone.items():
        for name, content in each.files.items():
            kind, name = ("onlinetext", f"online{name}") if name == "text.html" else ("file", name)
            files[f"{each.name}_{id_}_assignsubmission_{kind}{separator}{name}"] = content
    return files


def gradescope(everyone):
    files, listed = {}, "---\n"
    for id_, each in everyone.items():
        folder = f"submission_{id_ + 5000}"
        files |= {f"export/{folder}/{name}": content for name, content in each.files.items()}
        listed += f"{folder}:\n  :submitters:\n  - :name: {each.name}\n    :sid: '{id_}'\n"
        listed += f"    :email: s{id_}@example.com\n"
        listed += f"  :created_at: 2025-03-02 0{4 + each.late}:30:00.123456000 Z\n  :history: []\n"
    return {**files, "export/submission_metadata.yml": listed}


def repositories(everyone):
    files = {}
    for id_, each in everyone.items():
        inside = {**each.files, ".git/HEAD": ""}
        files |= {f"hw3-{each.name}{id_}/{name}": content for name, content in inside.items()}
    return files


LAYOUTS = {
    "Canvas": canvas,
    "Moodle": moodle,
    "Moodle before 4.1": lambda everyone: moodle(everyone, "_/"),
    "Moodle flat": lambda everyone: moodle(everyone, "_"),
    "Gradescope": gradescope,
    "folders": repositories,
}
DUE = "2025-03-01T23:59-05:00"


def download(make, layout, everyone):
    files = {**LAYOUTS[layout](everyone), "grades.csv": "", "__MACOSX/._grades.csv": ""}
    if layout == "folders":
        return make.folder("hw3-submissions", files)
    Path("download.zip").write_bytes(make.zip(files))
    return "download.zip"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_forty_odd_entries_give_the_right_list(layout, make, folder):
    everyone = students(make)
    due = DUE if layout == "Gradescope" else None
    result = arena.collect(download(make, layout, everyone), "class", due=due, max_size="1MB")
    assert (len(everyone), len(result.entrants), result.layout) == (40, 40, layout.split()[0])
    by_id = {int(each.id or each.name[-3:]): each for each in result.entrants}
    for id_, student in everyone.items():
        row, name = by_id[id_], unicodedata.normalize("NFC", student.name)
        names = {"Canvas": canvas_name(name), "folders": f"{name}{id_}"}
        assert row.name == names.get(layout, name)
        assert row.late == (student.late and layout in ("Canvas", "Gradescope"))
        assert (student.problem in row.problem) if student.problem else row.problem is None, row
        entry = entry_in(Path(row.folder), None)
        assert (entry and entry.main) == (student.main and Path(row.folder, student.main)), row
    assert Path(by_id[101].folder, "utils.py").is_file()
    labels = {each.label.lower() for each in result.entrants}
    assert len(labels) == 40
    assert not labels & {"self", "con", "random"}
    assert "Left out grades.csv, which fits no entrant." in result.notes
    unwanted = ("out.py", "__MACOSX", ".git", "env", ".DS_Store")
    assert not [path for path in (folder / "class").rglob("*") if path.name in unwanted]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_three_commands_lead_from_forty_odd_entries_to_marks(layout, make, capsys, monkeypatch):
    """One stage of a Swiss league plays everyone, with each bot started only once."""
    monkeypatch.setattr("arena.loading.agents.AGENTS_KEPT", 40)

    def run(line):
        assert typer.main.get_command(app)(line.split(), standalone_mode=False) is None
        return capsys.readouterr().out

    everyone = students(make)
    for each in everyone.values():
        if each.name == "In C" and not shutil.which("gcc"):
            each.files = {"bot.py": make.bot(11)}
        if each.name == "In JavaScript" and not shutil.which("node"):
            each.files = {"bot.py": make.bot(12)}
    flags = "--into class --max-size 1MB --json" + f" --due {DUE}" * (layout == "Gradescope")
    listed = json.loads(run(f"collect {download(make, layout, everyone)} {flags}"))["entrants"]
    run("league connect4 class --schedule swiss --stages 1 --games 2 --jobs 1")
    marks = list(csv.DictReader(io.StringIO(run("show --format csv"))))

    assert sorted((row["name"], row["id"], row["agent"]) for row in marks) == sorted(
        (each["name"], each["id"] or "", Path(each["folder"]).name) for each in listed
    )
    by_id = {int(row["id"] or row["name"][-3:]): row for row in marks}
    assert (len(marks), set(by_id)) == (40, set(everyone))
    idle = {id_ for id_, s in everyone.items() if not s.main or s.name in ("Broken", "Blank")}
    for id_, student in everyone.items():
        row = by_id[id_]
        assert row["late"] == str(student.late and layout in ("Canvas", "Gradescope"))
        assert (row["games"], row["forfeits"] != "0") == ("2", id_ in idle), row
        assert (int(row["rank"]) > 40 - len(idle)) == (id_ in idle), row


def test_canvas_names_of_every_form(collect, make, held):
    code = make.bot() + 'open("level-1.txt"), open(f"map-{1}.txt")\n'
    result = collect(
        {
            "ann_7_1_hw_3_final-2.py": code,
            "ann_7_2_level-1-1.txt": "",
            "ann_7_3_map-1.txt": "",
            "ann_7_4_more.tar-1.gz": make.tar({"data.bin": ""}),
            "LATE_anon_a1B2c_5_bot.py": make.bot(),
            "van_bob_late_8_link.html": "",
            "cy_9_99_bot.py": "old",
            "cy_9_100_bot.py": make.bot(),
        }
    )
    assert [(each.name, each.id, each.late) for each in result.entrants] == [
        *(("a1B2c", "a1B2c", True), ("ann", "7", False), ("cy", "9", False), ("van_bob", "8", True))
    ]
    assert held() == ["bot.toml", "data.bin", "hw_3_final.py", "level-1.txt", "map-1.txt"]
    assert Path("class/cy/bot.py").read_text() == make.bot()
    assert "bot.py is there twice" in result.entrants[2].problem


def people(result):
    return [(each.name, each.id) for each in result.entrants]


def test_a_canvas_quiz_names_its_question_where_an_assignment_names_its_student(collect, make):
    result = collect(
        {
            "lee_ann101_question_55_900_bot.py": make.bot(1),
            "ray_bob102_question_55_901_bot.py": make.bot(2),
        }
    )
    assert people(result) == [("lee_ann", "101"), ("ray_bob", "102")]
    assert Path("class/lee_ann/bot.py").read_text() == make.bot(1)
    assert "does not say which entries were late" in result.notes[-1]


def test_a_canvas_group_may_end_in_a_number(collect, make, held):
    files = {"team_1_4711_9000_bot.py": USES_HELPER, "team_1_4711_9001_utils.py": HELPER}
    files |= {"group_1_4712_text.html": "", "kim_4713_9002_2025_bot.py": make.bot()}
    assert people(collect(files)) == [("group_1", "4712"), ("kim", "4713"), ("team_1", "4711")]
    assert held("class/team_1") == ["bot.py", "utils.py"]


def test_two_names_with_one_number_are_two_entrants(collect, make):
    result = collect({f"{name}_2025_01_bot.py": make.bot() for name in ("ann", "bob")})
    assert people(result) == [("ann_2025_01_bot", None), ("bob_2025_01_bot", None)]
    shutil.rmtree("class")
    result = collect({f"{each}_9_bot.py": make.bot() for each in ("ann_1", "bob_1", "cy_2")})
    assert people(result) == [("ann", "1"), ("bob", "1"), ("cy", "2")]


def test_a_data_file_with_numbers_in_its_name_is_no_student(collect, make):
    result = collect({"cy/bot.py": make.bot(), "cy/net_64_32_best.pt": ""})
    assert people(result) == [("cy", None)]


def test_a_sections_download_is_not_one_entrant(collect, make):
    first = {"ann_1_10_bot.py": make.bot(), "bob_2_11_bot.py": make.bot(1)}
    second = {f"b/{each}_assignsubmission_file/bot.py": make.bot() for each in ("Cy_3", "Dee_4")}
    with pytest.raises(arena.InputError, match="a is a download of 2 entrants; collect each"):
        collect({"a.zip": make.zip(first), "b.zip": make.zip(second)})
    result = collect({"a.zip": make.zip(first), "eve.py": make.bot(), "fay.py": make.bot()})
    assert "it looks like a download of 2 entrants" in result.entrants[0].problem


def test_gradescope_groups_and_gaps(collect, make):
    listed = """---
submission_1:
  :submitters:
  - :name: Ann
    :sid: 007
    :email: ann@example.com
  - :name: Bob
    :sid:
    :email: bob@example.com
  :results: !ruby/hash:Results {}
...
submission_2:
  :submitters:
  - :name: 'No'
"""
    files = {"submission_1/bot.py": make.bot(), "submission_3/bot.py": make.bot()}
    result = collect({**files, "submission_metadata.yml": listed})
    assert [(each.name, each.id, each.problem) for each in result.entrants] == [
        ("Ann & Bob", "007 & bob@example.com", None),
        ("No", None, "no files were submitted"),
        ("submission_3", None, "no submission_metadata.yml says who submitted it"),
    ]
    assert "give --due" in result.notes[-1]


def test_plain_files_and_a_lone_repository(collect, make):
    files = {"ann.py": make.bot(), "bob.zip": make.zip({"x.py": make.bot()}), "cy/.git/HEAD": ""}
    result = collect({f"bots/{name}": each for name, each in files.items()})
    assert [(each.name, each.problem) for each in result.entrants] == [
        *(("ann", None), ("bob", None), ("cy", "no files were submitted"))
    ]
    result = collect({"cy/hw3.py": make.bot(), "cy/utils.py": ""})
    assert [each.status for each in result.entrants] == ["kept", "kept", "changed"]


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        ({"notes.txt": ""}, {}, "holds no submissions, only notes.txt"),
        ({"submission_metadata.yml": "a: [\nb"}, {}, r"submission_metadata.yml, line \d"),
        ({"submission_metadata.yml": "- a"}, {}, "does not list submissions"),
        ({"ann.py": ""}, {"due": "2025-03-01"}, "--due is for a Gradescope export"),
        ({"ann.py": ""}, {"due": "1/3/25"}, "--due should be like"),
        ({"ann.py": ""}, {"max_size": "big"}, "--max-size should be like"),
        ({"ann.py": ""}, {"encoding": "morse"}, "--encoding should be like"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(collect, files, flags, message):
    with pytest.raises(arena.InputError, match=message):
        collect(files, **flags)
    assert not Path("class").exists()
