"""`--adapter`: a course's own interface, in a local file."""

from pathlib import Path

import pytest

import arena
from arena.bots import sandbox

COURSE = """
    from columns import open_columns
    def adapt(file):
        student = file.run()["Student"]()
        return lambda turn: student.pick(open_columns(turn))
    def mirrored(file):
        choose = adapt(file)
        return lambda turn: 6 - choose(turn)
"""
STUDENT = "class Student:\n    def pick(self, columns):\n        return columns[{}]\n"
LOOKS_LIKE_KAGGLE = "def top_row(obs):\n    return obs.board[:7]\n" + STUDENT.format(-1)


@pytest.fixture(autouse=True)
def _course(write):
    write("staff/course.py", COURSE)
    write("staff/columns.py", "def open_columns(turn): return turn.legal")
    write("ann.py", STUDENT.format(0))


@pytest.fixture
def first_move(finishes):
    def first_move(bot="ann.py", **flags):
        games = finishes(bot, opening_plies=0, **flags)
        return next(game["actions"][0] for game in games if game["players"][0] != "random")

    return first_move


def test_its_function_is_adapt_or_the_one_named(first_move, uncompiled):
    assert first_move(adapter=Path("staff/course.py")) == 0
    assert first_move("ann.py", adapter="staff/course.py:mirrored", game="connect4:rows=12") == 6


def test_it_outranks_the_kaggle_adapter(write, first_move, play):
    bot = write("dee.py", LOOKS_LIKE_KAGGLE)
    assert first_move(bot, adapter="staff/course.py") == 6
    assert all(game["culprit"] is not None for game in play(bot))


def test_a_line_in_arena_toml_is_relative_to_that_file(write, first_move, monkeypatch):
    write("arena.toml", '[defaults]\nadapter = "staff/course.py"')
    write("week2/bob.py", STUDENT.format(2))
    monkeypatch.chdir("week2")
    assert first_move("bob.py") == 2


def test_a_run_needs_it_to_go_on_and_notices_an_edit(write, first_move):
    assert first_move(name="hw", adapter="staff/course.py") == 0
    with pytest.raises(arena.InputError, match=r"'hw' needs --adapter staff.course\.py"):
        first_move(name="hw")
    write("staff/columns.py", "def open_columns(turn): return turn.legal[::-1]")
    assert first_move(name="hw", adapter="staff/course.py") == 6


def test_a_folder_may_hold_it_and_bots_of_other_kinds(write):
    write("staff/bob.py", STUDENT.format(1))
    write("staff/native.py")
    write("staff/wrong.py", "class Pupil: pass")
    result = arena.league("connect4", "staff", adapter="staff/course.py", games=2, jobs=1)
    forfeits = {each.agent: each.forfeits for each in result.standings}
    assert forfeits == {"bob": 0, "native": 0, "wrong": 4}
    assert "KeyError: 'Student'" in str(arena.show(agent="wrong"))


@pytest.mark.skipif(bool(sandbox._lack()), reason=f"needs {sandbox._lack()}")
def test_it_works_in_the_sandbox_and_opens_no_door(write, first_move, forfeits, folder):
    flags = {"adapter": "staff/course.py", "sandbox": True}
    assert first_move(write("class/bob.py", STUDENT.format(3)), **flags) == 3
    answers = folder / write("staff/answers.txt", "3")
    spy = write("class/spy.py", STUDENT.format(f"int(open({str(answers)!r}).read())"))
    assert first_move(spy, adapter="staff/course.py") == 3
    assert "PermissionError" in forfeits(spy, "error", **flags)


@pytest.mark.parametrize(
    ("adapter", "message"),
    [
        ("absent.py", "absent.py"),
        ("staff/course.py:adopt", "defines no function 'adopt'"),
        ("staff", "should be like course.py"),
        ("broken.py", "broken.py, line 1"),
    ],
)
def test_its_own_fault_is_not_blamed_on_the_bots(write, play, adapter, message):
    write("broken.py", "def adapt(file)")
    with pytest.raises(arena.InputError, match=message):
        play("ann.py", adapter=adapter)
