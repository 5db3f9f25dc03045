"""The CSV of a collected class, and the list that it takes its names from."""

import codecs
import csv
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import arena
from arena.results.formats import as_csv

WINS = "def choose(turn):\n    return 3\n"
LOSES = "def choose(turn):\n    return 6 * (len(turn.history) // 2 % 2)\n"
NOTHING = {"report.pdf": "%PDF"}


def moodle(*students):
    return {
        f"{name}_{id_}_assignsubmission_file/{file}": content
        for id_, (name, files) in enumerate(students, 1)
        for file, content in files.items()
    }


def marks(*more):
    arena.league("connect4", ["class", *more], name="hw", games=2, opening_plies=0, jobs=1)
    return list(csv.DictReader(io.StringIO(as_csv(arena.show("hw")))))


def edit(index, **changes):
    listed = json.loads((path := Path("class/entrants.json")).read_bytes())
    listed["entrants"][index] |= changes
    path.write_text(json.dumps(listed))


def test_everyone_has_a_row_and_a_correction_reaches_it(collect):
    plays = ("Ann", {"a.py": LOSES}), ("Bob", {"b.py": WINS})
    collect(moodle(*plays, ("Cy", NOTHING), ("Dee", NOTHING)))
    rows = marks()
    assert list(rows[0])[:5] == ["rank", "name", "id", "late", "agent"]
    assert [tuple(row.values())[:4] for row in rows[:2]] == [
        *(("1", "Bob", "2", "False"), ("2", "Ann", "1", "False"))
    ]
    assert sorted((row["name"], row["rank"]) for row in rows[2:]) == [("Cy", "3"), ("Dee", "3")]
    assert [row["rating"] == "" for row in rows] == [False, False, True, True]
    for name in ("Cy", "Dee"):
        assert "ranked 3 of 4" in arena.report(agent=name, replays=0).read_text("utf-8")
    assert "no code, only report.pdf" in str(arena.show(agent="Cy"))

    games = list(arena.export())
    edit(0, name="Ann Lee", id=4711, late=True)
    assert tuple(marks()[1].values())[:4] == ("2", "Ann Lee", "4711", "True")
    assert list(arena.export()) == games


def test_a_file_that_the_teacher_adds_plays_under_any_name(collect, make):
    download = moodle(("Ann", NOTHING), ("Bob", NOTHING), ("Cy", NOTHING))
    collect(download)
    make.folder("class", {"Ann/emailed.py": WINS, "Bob/a.py": WINS, "Bob/b.py": LOSES})
    shutil.rmtree("class/Cy")
    assert tuple(marks()[0][key] for key in ("name", "wins", "forfeits")) == ("Ann", "4", "0")
    assert "it has no bot.py or main.py" in str(arena.show(agent="Bob"))
    assert "its folder is missing" in str(arena.show(agent="Cy"))
    assert collect(download).entrants[0].problem is None


def test_an_agent_of_the_teachers_has_no_id(collect):
    collect(moodle(("Ann", NOTHING)))
    assert [(row["name"], row["id"], row["late"]) for row in marks("random")] == [
        *(("random", "", ""), ("Ann", "1", "False"))
    ]


def test_names_stay_text_in_a_spreadsheet(collect):
    names = ["=1+1", "+1", "-1", "@SUM(1)", " =1", 'Lee, "Ann"']
    collect(moodle(*[("x", NOTHING)] * len(names)))
    for index, name in enumerate(names):
        edit(index, name=name, id=name)
    rows = marks()
    assert {row["name"].replace(" =", "=") for row in rows} == {
        *("'=1+1", "'+1", "'-1", "'@SUM(1)", "'=1", 'Lee, "Ann"')
    }
    assert all(row["id"] == row["name"] for row in rows)


def test_a_name_outside_the_code_page_is_kept(collect, cli):
    collect(moodle(("李 明", NOTHING), ("Zoë", NOTHING)))
    marks()
    as_windows = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    data = subprocess.check_output(cli.command("show", "--format", "csv"), env=as_windows)
    assert data.startswith(codecs.BOM_UTF8)
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert {row["name"] for row in rows} == {"李 明", "Zoë"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"folder": "Ann"}, "2 entrants have the folder 'Ann'"),
        ({"folder": "../class/Ann"}, "is not the name of a folder"),
        ({"folder": "."}, "is not the name of a folder"),
        ({"late": "a day"}, "entrant 2: late: "),
    ],
)
def test_a_slip_in_the_list_is_refused(collect, change, message):
    collect(moodle(("Ann", NOTHING), ("Bob", NOTHING)))
    edit(1, **change)
    with pytest.raises(arena.InputError, match=message):
        marks()
