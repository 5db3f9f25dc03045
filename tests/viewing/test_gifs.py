import numpy as np
import pytest
from PIL import Image, ImageSequence

import arena
from arena.views import gif
from arena.views.painter import FOOTER, HEADER
from arena_games.connect4.view import Layout


def scenes(path):
    """The game's part of each frame."""
    with Image.open(path) as image:
        frames = ImageSequence.Iterator(image)
        return [np.array(frame.convert("RGB"))[HEADER:-FOOTER] for frame in frames]


@pytest.mark.parametrize(
    "game",
    [
        *("tictactoe", "flappy", "2048:size=3", "zelda:max_steps=20", "minecraft:max_steps=10"),
        *("othello:size=4", "snakes", "pursuit:max_steps=3"),
        *("race.py:looks=text", "race.py:looks=pixels", "race.py"),
    ],
)
def test_every_kind_of_game_gives_a_moving_picture(race, game, request):
    if "minecraft" not in game:  # A kernel draws that one.
        request.getfixturevalue("uncompiled")
    (line,) = arena.watch(game, "random", gif="game.gif", speed=64 if "2048" in game else 8)
    frames = scenes("game.gif")
    assert 2 <= len(frames) <= len(line["actions"]) + 1
    assert (frames[0] != frames[-1]).any()


def test_the_last_move_and_the_winning_line_are_marked():
    def first_column(turn):
        return 0

    def last_column(turn):
        return 6

    arena.watch("connect4", first_column, last_column, opening_plies=0, gif="game.gif")
    frames, layout = scenes("game.gif"), Layout(6, 7, True)

    def is_marked(frame, row, col):
        x, y = layout.centre(row, col)
        return frames[frame][int(y), int(x)].min() > 235

    assert len(frames) == 8
    assert [is_marked(1, 5, 0), is_marked(2, 5, 0), is_marked(2, 5, 6)] == [True, False, True]
    assert [is_marked(6, 4.5, 0), is_marked(7, 4.5, 0), is_marked(7, 4, 6)] == [False, True, False]


def test_a_long_game_is_cut_and_still_ends_on_its_last_position(race, monkeypatch, capsys):
    monkeypatch.setattr(gif, "MAX_FRAMES", 20)
    arena.watch("race.py:looks=dot,length=500", "random", gif="game.gif")
    frames = scenes("game.gif")
    assert len(frames) == 20
    assert "first 18 of 500 steps" in capsys.readouterr().err
    red = [np.flatnonzero(frame[25, :, 0] > 200).tolist() for frame in frames]
    assert red[-1] == [x + 500 % 90 for x in red[0]]


def test_a_gif_that_compresses_badly_stays_within_its_bytes(race, folder, monkeypatch, capsys):
    monkeypatch.setattr(gif, "MAX_BYTES", 2_800_000)
    arena.watch("race.py:looks=noise,length=300", "random", gif="game.gif")
    assert (folder / "game.gif").stat().st_size <= 2_800_000
    assert "is cut" in capsys.readouterr().err


def test_only_a_gif_is_replaced_and_never_silently(race, capsys):
    with pytest.raises(arena.InputError, match="not a GIF"):
        arena.watch(race, "random", gif=race)
    for verb in ("Wrote", "Replaced"):
        arena.watch(race, "random", gif="game.gif")
        assert f"{verb} game.gif" in capsys.readouterr().err


def test_a_drawing_that_raises_is_the_games_fault(race):
    with pytest.raises(arena.GameFault, match=r"'race' failed: ZeroDivisionError.*race\.py"):
        arena.watch("race.py:looks=broken", "random", gif="game.gif")


def test_a_long_last_caption_keeps_its_end_and_stays_in_the_picture():
    def footer(agent):
        agent.__name__ = "long_name" * 7
        arena.watch("tictactoe", agent, "random", gif="game.gif", opening_plies=0)
        with Image.open("game.gif") as image:
            image.seek(image.n_frames - 1)
            return np.array(image.convert("L"))[-FOOTER:] > 100

    short, longer = footer(lambda turn: 9), footer(lambda turn: 1 / 0)
    assert not short[:, [0, 1, -2, -1]].any()
    assert (short != longer).any()  # They differ only in the reason, which comes last.
