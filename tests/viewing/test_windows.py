import importlib.util
import time

import pytest

import arena
from arena.views.painter import HEADER
from arena_games.connect4.view import Layout

LEFTMOST = "def choose(turn):\n    return turn.legal[0]\n"


def test_watch_pauses_steps_and_speeds_up(desk):
    desk.open("watch", "connect4", "random", "--speed", 0.0625)
    desk.press("space")
    move = int(desk.shows(r"Move (\d+).*paused")[1])
    desk.press("Right", "Right")
    desk.shows(f"Move {move + 2}:")
    desk.press(*["Up"] * 10)
    desk.shows("paused, 64x")
    time.sleep(0.2)
    assert f"Move {move + 2}:" in desk.title()
    desk.press("space")
    verdict = desk.shows(r"- (.* in \d+ moves)")[1]
    assert desk.close() == f"{verdict}.\n"


def test_replay_steps_back_from_the_end(desk):
    arena.match("connect4", "random", games=2, jobs=1, name="kept")
    moves = len(list(arena.export())[1]["actions"])
    desk.open("replay", "kept", 1, "--speed", 200)
    desk.shows(f"in {moves} moves")
    desk.press("Left", "Left")
    desk.shows(f"Move {moves - 1}:")
    desk.close()


def test_a_person_beats_a_bot_from_the_second_seat_by_mouse_and_keys(desk, folder):
    (folder / "lefty.py").write_text(LEFTMOST)
    first, fourth = (Layout(6, 7, True).centre(2, col) for col in (0, 3))
    desk.open("play", "connect4", "lefty.py", "--second", "--move-time", "30s")
    desk.shows("Move 2: you")
    desk.click(int(first[0]), HEADER + int(first[1]))
    desk.shows("Move 4: you")
    desk.press("x", "4")
    desk.shows("Move 6: you")
    desk.resize(*(length // 2 for length in desk.size()))
    desk.click(int(fourth[0] / 2), int((HEADER + fourth[1]) / 2))
    desk.shows("Move 8: you")
    desk.press("1")  # Blocks the bot's three, and fills the column.
    desk.shows("Move 10: you")
    desk.press("1", "4")
    desk.shows("Move 12: you")
    desk.press("4")
    desk.shows("you won")
    desk.press("Return")
    desk.shows("Move 2: you")
    assert desk.close() == "you won in 12 moves.\n"


@pytest.mark.parametrize("game", ["flappy", "ple:FlappyBird"])
def test_a_real_time_game_waits_for_a_key_and_then_for_nobody(desk, game):
    if game != "flappy" and importlib.util.find_spec("ple") is None:
        pytest.skip("the PyGame Learning Environment is not on PYTHONPATH")
    desk.open("play", game)
    time.sleep(0.2)
    assert "Step 0 (press a key" in desk.title()
    desk.press("x")
    unaided = int(desk.shows(r"you scored .* in (\d+) steps")[1])
    desk.press("Return")
    desk.shows("Step 0")
    desk.press("--delay", 150, "x", "space", "space")
    assert int(desk.shows(r"you scored .* in (\d+) steps")[1]) > unaided
    assert len(desk.close().splitlines()) == 2


def test_keys_held_together_make_one_action_at_every_step(desk, folder, race):
    held = 'fps=50, held_keys={"up": 1, "up+left": 2}, max_steps='
    (folder / race).write_text((folder / race).read_text().replace("max_steps=", held))
    desk.open("play", "race.py:length=60")
    desk.hold("Up", "Left")
    try:
        score = int(desk.shows(r"scored (\d+)")[1])
    finally:
        desk.let_go("Up", "Left")
    assert 60 < score <= 120
    desk.press("Return", "x", "p")
    desk.shows("paused")


def test_the_window_responds_while_an_agent_thinks(desk, folder):
    source = (
        "import os, time\n"
        "def choose(turn):\n"
        "    open('thinking.log', 'w').close()\n"
        "    while os.path.exists('thinking.log'): time.sleep(0.02)\n"
        "    return turn.legal[0]\n"
    )
    (folder / "slow.py").write_text(source)
    desk.open("play", "connect4", "slow.py", "--move-time", "5m")
    desk.press("4")
    desk.until((folder / "thinking.log").exists)
    desk.press("Escape")
    desk.until(lambda: not desk.title())
    (folder / "thinking.log").unlink()
    assert desk.process.wait(60) == 0
