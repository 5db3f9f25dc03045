import codecs
import re
from pathlib import Path

import pytest

import arena
from toy_games import toy

HEADER = "set\tmoves\tscore\tcolumn_scores\n"
# The scores are made up. Only their signs, and where the full columns are, matter here.
LINES = [
    "won\t44\t5\t1,5,0,0,-1,-1,-1",
    "won\t4455\t5\t0,5,0,0,-1,-1,-1",
    "drawn\t\t0\t-1,0,0,0,0,0,0",
    "drawn\t111111\t0\tx,0,-3,0,0,0,0",
    "lost\t7\t-1\t-9,-1,-1,-1,-1,-1,-1",
]
TEXT = HEADER + "\n".join(LINES) + "\n"
LEFTMOST = {"won": (2, 1), "drawn": (2, 1), "lost": (1, 0)}


def leftmost(turn):
    return turn.legal[0]


def marks(content, agent=leftmost, game="connect4", **flags):
    Path("solved.tsv").write_bytes(content if isinstance(content, bytes) else content.encode())
    sets = arena.exam(game, agent, "solved.tsv", **flags).sets
    return {name: (each.positions, each.mistakes) for name, each in sets.items()}


def test_a_mistake_gives_away_a_win_or_a_draw():
    assert marks(TEXT) == LEFTMOST


def test_the_agent_sees_the_position_from_the_movers_side():
    def wins_if_it_can(turn):
        return int(turn.observation[0].sum(axis=0).argmax())

    lines = "a\t121212\t1\t1,0,0,0,0,0,0\na\t1313137\t1\t0,0,1,0,0,0,0"
    assert marks(HEADER + lines, wins_if_it_can) == {"a": (2, 0)}


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        "\n\n" + TEXT.replace("\n", " \n\t\t\t\n\n").replace("\t", " \t ").replace(",", ", "),
        re.sub(r"\t([^\t\n]*)\n", r',"\1"\n', TEXT).replace("\t", ","),
        TEXT.replace("\t", ";").replace("x,", "X,").replace("column_scores", "Column Scores"),
        "".join("\t".join(["note", *line.split("\t")[::-1]]) + "\n" for line in TEXT.splitlines()),
        "sep=;\r\n" + TEXT.replace("\t", ";"),
    ],
    ids=["bom-crlf", "utf-16", "spaces", "commas", "semicolons", "other-columns", "excel"],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    assert marks(content) == LEFTMOST


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a\t48\t0\t0,0,0,0,0,0,0", "'8' in '48' is not a move of connect4, .* from 1 to 7"),
        ("a\t1111111\t0\tx,0,0,0,0,0,0", "move 7, which is 1, is illegal"),
        ("a\t1212121\t0\t0,0,0,0,0,0,0", "connect4 is over after move 7"),
        ("a\t111111\t0\t0,0,0,0,0,0,0", "the move 1 is illegal, but has a score"),
        ("a\t1\t0\t0,0,x,0,0,0,0", "the move 3 is legal, but has no score"),
        ("a\t1\t0\t0,0,0", "column_scores has 3 values, but connect4 has 7 moves"),
        ("a\t1\t0\t0,0,0,0,0,0,nan", "the score 'nan' is not a number"),
        ("a\t1\t0\tx,x,x,x,x,x,x", "no move has a score"),
        ("a\t1\t2\t0,0,0,1,0,0,0", "score is 2, but the best move's is 1"),
        ("a 1 0 0,0,0,0,0,0,0", "the header has 4 columns, and this line 1"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(arena.InputError, match=f"^solved.tsv, line 8: {message}$"):
        marks(f"{TEXT}\n{line}")


def test_other_bad_input_is_explained():
    with pytest.raises(arena.InputError, match="line 1: the header should name the columns"):
        marks("\n".join(LINES))
    with pytest.raises(arena.InputError, match="holds no positions"):
        marks(HEADER)
    with pytest.raises(arena.InputError, match="no chance, which rules out 2048"):
        marks(TEXT, game="2048")
    with pytest.raises(arena.InputError, match=r"cannot read missing\.tsv"):
        arena.exam("connect4", "random", "missing.tsv")


def test_pons_files_need_no_header_and_no_column_scores():
    won = "121212 18\n727272 18\n"
    assert marks(won) == {"solved": (2, 1)}
    assert marks(won.replace("\n", "\r\n") + "44553 -18", "alphabeta") == {"solved": (3, 0)}
    assert marks("44553 -18") == {"solved": (1, 0)}
    assert marks("moves\tscore\n" + won.replace(" ", "\t")) == {"solved": (2, 1)}


def test_the_solver_marks_a_draw_given_away():
    assert marks("b2 0\na1 0\n", game="tictactoe") == {"solved": (2, 1)}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("121212 0", "its score means a draw, but it is a win"),
        ("121212 -3", "its score means a loss, but it is a win"),
        ("44553 4", "its score means a win, but it is a loss"),
        ("44553", "expected the moves and a score, not '44553'"),
        ("1111111 0", "move 7, which is 1, is illegal"),
    ],
)
def test_a_bad_line_of_pons_format_is_named(line, message):
    with pytest.raises(arena.InputError, match=f"^solved.tsv, line 2: {message}$"):
        marks(f"121212 18\n{line}")


def test_an_answer_that_cannot_be_judged_stops_the_exam(monkeypatch):
    monkeypatch.setattr("arena.checks.exam._SOLVER_NODES", 100)
    with pytest.raises(arena.ArenaError, match="line 1: too hard to solve"):
        marks("4 0")
    with pytest.raises(arena.InputError, match="cannot be solved: that needs two rivals"):
        marks("0 1", game=toy("endless"))


def test_moves_must_be_parted_where_one_name_begins_another(uncompiled):
    text = "moves\tcolumn_scores\n1 11\t" + ",".join("01" * 6)
    assert marks(text, game="connect4:cols=12") == {"solved": (1, 1)}
    with pytest.raises(arena.InputError, match="'111' in '111' is not a move"):
        marks(text.replace(" ", ""), game="connect4:cols=12")


def test_a_plain_game_with_no_notation_numbers_its_actions_from_zero():
    text = "moves\tcolumn_scores\n2\t-1,-1,1\n221\t-1,1,x\n2220\t1,x,x"
    assert marks(text.rpartition("\n")[0], "alphabeta", toy("nim")) == {"solved": (2, 0)}
    with pytest.raises(arena.InputError, match=r"line 4: .* is over after move 4"):
        marks(text, "alphabeta", toy("nim"))


def test_a_fault_costs_only_its_own_position(capsys):
    def fragile(turn):
        stones = turn.observation.sum()
        return 1 // int(stones != 2) if stones != 6 else 0

    assert marks(TEXT, fragile) == {"won": (2, 1), "drawn": (2, 1), "lost": (1, 0)}
    assert re.search(
        "in 2 of the .* solved.tsv, line 2: ZeroDivisionError", capsys.readouterr().err
    )


def test_random_choices_follow_the_seed_and_not_the_other_lines():
    lines = [f"{a}{b}\t{a}{b}\t1\t1,1,1,0,0,0,0" for a in range(1, 8) for b in range(1, 8)]
    first = marks(HEADER + "\n".join(lines), "random")
    assert marks(HEADER + "\n".join(lines[::-1]), "random") == first
    assert marks(HEADER + "\n".join(lines), "random", seed=1) != first


def test_the_manuals_example_with_a_bot_on_the_command_line(cli):
    page = (Path(__file__).parents[1] / "docs/exam.md").read_text()
    assert marks(re.findall("```tsv\n(.*?)```", page, re.DOTALL)[0], "alphabeta", "tictactoe") == {
        "win-in-one": (1, 0),
        "opening": (1, 0),
    }
    Path("ann.py").write_text("def choose(turn):\n    return turn.legal[0]\n")
    assert cli.json("exam", "tictactoe", "ann.py", "solved.tsv")["sets"] == {
        "win-in-one": {"positions": 1, "mistakes": 1, "forfeits": 0},
        "opening": {"positions": 1, "mistakes": 0, "forfeits": 0},
    }
    assert re.search(r"All +2 +1 +50.00%", str(arena.exam("tictactoe", leftmost, "solved.tsv")))
