import io
import subprocess
import sys

import pytest

import arena


def leftmost(turn):
    return turn.legal[0]


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))


def test_with_no_display_a_board_game_is_played_in_the_terminal(cli):
    done = cli("play", "tictactoe", input="a1\nzz\na1\nB2\nb1\n\nc3\nc1\n")
    assert "no display" in done.stderr
    assert done.stdout.count("not a legal move") == 3
    assert " 1 X X[X]\n 2 . O .\n 3 . . O\n   a b c" in done.stdout
    assert done.stdout.endswith("player 1 won in 5 moves.\n")
    assert "pygame" not in done.stdout


@pytest.mark.parametrize(("second", "winner"), [(False, "you"), (True, "leftmost")])
def test_either_seat(typing, second, winner):
    typing(*"4444")
    (line,) = arena.play("connect4", leftmost, second=second, text=True)
    assert line["players"][0] == winner
    assert line["scores"] == [1, -1]


def test_a_person_is_told_their_side_and_shown_the_last_move(typing, capsys):
    typing("4", "quit")
    arena.play("connect4", leftmost, second=True, text=True)
    shown = capsys.readouterr().out
    assert shown.startswith("You are O, the second player.")
    assert "[X]. . . . . .\n X . . O . . .\n 1 2 3 4 5 6 7" in shown


@pytest.mark.parametrize("last", ["quit", "4"])
def test_leaving_early_finishes_no_game(typing, last):
    typing("4", last)
    assert arena.play("connect4", leftmost, text=True) == []


def test_a_game_without_controls_takes_typed_numbers(typing, race, capsys):
    typing("0.5 0.25", "1", "nan 0", "x y", "9, 0")
    (line,) = arena.play("race.py:length=2,steered=true")
    assert line["actions"] == [[0.5, 0.25], [1, 0]]
    assert "no keys or mouse" in capsys.readouterr().err


def test_a_watched_game_is_the_first_game_of_the_match():
    arena.match("connect4", "a=random", "b=random", games=2, seed=5, jobs=1)
    (line,) = arena.watch("connect4", "a=random", "b=random", text=True, seed=5)
    assert {"number": 0, **line} == next(arena.export())


@pytest.mark.parametrize(
    ("choose", "ending"), [(lambda turn: 7, "illegal"), (lambda turn: 1 / 0, "error")]
)
def test_an_agent_forfeits_as_in_a_match(typing, choose, ending):
    typing("1")
    (line,) = arena.play("connect4", choose, text=True)
    assert (line["ending"], line["culprit"], line["actions"]) == (ending, 1, [0])


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: arena.watch("connect4", "random"), "no display.*--gif"),
        (lambda: arena.play("flappy"), "no display.*--text"),
        (lambda: arena.play("flappy", "random"), "one player"),
        (lambda: arena.watch("flappy", "random", "random", text=True), "seats 1, not 2"),
        (lambda: arena.watch("flappy", "random", text=True, speed=0), "--speed"),
        (lambda: arena.watch("flappy", "random", text=True, gif="a.gif"), "not both"),
    ],
)
def test_refusals_say_what_to_do(call, advice):
    with pytest.raises(arena.InputError, match=advice):
        call()


def test_pygame_is_imported_only_to_draw():
    script = (
        "import sys, arena\n"
        "arena.match('connect4', 'random', games=2, jobs=1, frames='frames')\n"
        "arena.replay(text=True), arena.verify()\n"
        "assert 'pygame' not in sys.modules\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
