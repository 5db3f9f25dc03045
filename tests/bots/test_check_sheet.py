"""`arena check GAME FOLDER`."""

import json
import re

import pytest

import arena
from arena.bots import sandbox


def test_a_line_for_each_entrant_and_why_it_failed(write, monkeypatch, folder):
    write("class/ann.py")
    write("class/bob.py", "def choose(turn)")
    write("class/cy/bot.py", "choose = lambda turn: 9")
    write("class/dee/bot.c", "int main() {}")
    monkeypatch.setenv("PATH", str(folder))
    sheet = arena.check("tictactoe", "class", games=2)
    *rows, note = str(sheet).splitlines()[2:]
    expected = (
        r"ann +passed",
        r"bob +FAILED +loads: SyntaxError.*",
        r"cy +FAILED +legal: .*9.*",
        r"dee +FAILED +loads: .*needs gcc.*",
    )
    for row, pattern in zip(rows, expected, strict=True):
        assert re.fullmatch(pattern, row.rstrip())
    assert note.startswith("1 of 4 passed")
    assert not sheet.passed


def test_its_json_and_exit_code_with_one_entrant_or_more(write, cli):
    def checked(code):
        done = cli("check", "tictactoe", "class", "--games", 2, "--json", code=code)
        return [(each["name"], each["passed"]) for each in json.loads(done.stdout)["entrants"]]

    write("class/ann.py")
    assert checked(0) == [("ann", True)]
    write("class/bob.py", "")
    assert checked(1) == [("ann", True), ("bob", False)]


def test_one_bots_own_folder_gets_the_whole_report(write):
    write("ann/bot.py")
    assert arena.check("tictactoe", "ann", games=2).steps[0].name == "loads"


@pytest.mark.skipif(bool(sandbox._lack()), reason=f"needs {sandbox._lack()}")
def test_the_sandbox_keeps_them_from_each_other(write):
    write("class/ann.py")
    write("class/spy.py", "from ann import choose")
    for confined in (False, True):
        sheet = arena.check("tictactoe", "class", games=2, sandbox=confined)
        assert [each.passed for each in sheet.entrants] == [True, not confined]
