import arena
from arena.testing import check_agent, check_game, state_after

TWO_BOXES = "dots-and-boxes:rows=1,cols=2"


def test_the_game_passes_arenas_checks():
    check_game("dots-and-boxes")


def test_the_agent_passes_arenas_checks():
    check_agent(TWO_BOXES, "box-taker")


def test_the_agent_beats_random_play(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_HOME", str(tmp_path))
    (pairing,) = arena.match("dots-and-boxes", "box-taker", "random", games=40, jobs=1).pairings
    assert pairing.wins >= 36


def test_closing_a_box_scores_and_gives_another_turn():
    state = state_after(TWO_BOXES, moves=[0, 2, 5, 3])
    assert (state["player"], list(state["score"])) == (1, [0, 1])


def test_one_line_can_close_two_boxes():
    state = state_after(TWO_BOXES, moves=[0, 1, 2, 4, 5, 6, 3])
    assert (state["done"], list(state["score"])) == (True, [2, 0])
