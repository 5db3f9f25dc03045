"""`--openings FILE`."""

import pytest

import arena
from party_games import party

BOOK = [[3, 3, 4, 2], [0], [6, 5]]


def openings(run=None):
    return [line["actions"][: line["opening"]] for line in arena.export(run)]


@pytest.mark.parametrize(
    "data",
    [
        b"4 4 5 3\n1\n7 6\n",
        b"4453\n1\n76",
        b'\xef\xbb\xbf# The centre\r\n4,4,5,3  \r\n\r\n1,,,\r\n"7";"6" # The edge\r\n',
        "4\t4\t5\t3\r\n1\r\n7\t6\r\n".encode("utf-16"),
    ],
)
@pytest.mark.parametrize("rival", ["random", "random-static"])
def test_rounds_take_the_lines_in_turn_from_both_seats(data, rival, folder):
    (folder / "book.txt").write_bytes(data)
    arena.match("connect4", "random", rival, openings="book.txt", games=8, jobs=1)
    assert openings() == [line for line in [*BOOK, BOOK[0]] for _ in range(2)]
    assert arena.verify()


def test_a_run_keeps_its_openings_and_refuses_others(folder):
    (folder / "book.txt").write_text("4453\n1\n76\n")
    arena.match("connect4", "random", openings=folder / "book.txt", games=2, name="kept")
    (folder / "book.txt").write_text("4\n")
    arena.match("connect4", "random", games=6, name="kept")
    assert openings("kept")[::2] == BOOK
    for flags in ({"openings": "book.txt"}, {"opening_plies": 0}):
        with pytest.raises(arena.InputError, match="--openings has changed"):
            arena.match("connect4", "random", name="kept", **flags)


def test_a_path_in_arena_toml_is_relative_to_it_and_outranks_a_default(folder, monkeypatch):
    (folder / "arena.toml").write_text(
        '[defaults]\nopening-plies = 2\n[leagues.tictactoe]\nopenings = "book.txt"\ngames = 2\n'
    )
    (folder / "book.txt").write_text("B2a1c3\n")
    (folder / "below").mkdir()
    monkeypatch.chdir(folder / "below")
    arena.league("tictactoe", ["random", "random-static"])
    assert openings() == [[4, 0, 8]] * 2


def test_three_seats_share_an_opening(folder):
    (folder / "book.txt").write_text("2 0 1 1\n")
    arena.match(party("bids"), "random", openings="book.txt", games=3)
    assert openings() == [[2, 0, 1, 1]] * 3


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        ("connect4", "44\n\n4 8\n", r"line 3: '8' is not a move of connect4, .* written 1, 2, 3"),
        ("connect4", "3 0 3\n", "line 1: '0' is not a move"),
        ("connect4", "4\n1111111\n", "line 2: move 7, 1, is not legal"),
        ("connect4", "1212121\n", "line 1: move 7, 1, ends the game"),
        ("connect4:cols=12", "112\n", "can be read in two ways"),
        ("connect4:cols=12", "1 12\n12\n312\n", "line 3: '312' can be read in two ways"),
        ("connect4", "32164625 11\n", "line 1: separate all of a line's moves, or none"),
        ("othello", "d3c3b3b2f5a3a1c1e3\n", "move 9, e3, is not legal; only pass is"),
        ("connect4", "# Nothing\n", "holds no opening"),
        ("connect4", "1 " * 1001, "at most 1,000 moves"),
        ("2048", "up\n", "between rivals"),
        (party("dice"), "1\n", "without chance"),
    ],
)
def test_a_bad_file_is_refused_by_line(game, text, message, folder, uncompiled):
    (folder / "book.txt").write_text(text)
    with pytest.raises(arena.InputError, match=message):
        arena.match(game, "random", openings="book.txt")
    assert arena.listing("runs") == []
