import itertools

import numpy as np
import pygame
import pytest

import arena
from arena.engine.live import LiveGames
from arena_games.othello import drawing, othello, rules, view

PASS = 16  # On the smallest board.


def new_games(game, count):
    return LiveGames(game, np.arange(count), np.arange(count))


def position(*rows):
    """A board with X to move."""
    game = arena.Game(othello(len(rows)))
    game.compiled = False
    table = new_games(game, 1)
    state = table.states[0]
    for player, name in enumerate(["black_discs", "white_discs"]):
        discs = np.array([list(row) for row in rows]) == "XO"[player]
        state["discs"][player], state[name] = discs @ 2 ** np.arange(len(rows)), discs.sum()
    rules.find_moves(state, 0, state["moves"])
    return table


def play(table, name):
    assert table.play(table.batch(), np.array([table.game.rules.notation.index(name)])).all()


def legal(table):
    return [table.game.rules.notation[action] for action in np.flatnonzero(table.batch().legal)]


def test_black_opens_with_one_of_four_moves():
    table = new_games(arena.Game(othello()), 1)
    assert legal(table) == ["d3", "c4", "f5", "e6"]
    play(table, "d3")
    seen = table.batch().observations[0]
    assert np.argwhere(seen).tolist() == [[0, 4, 4], [1, 2, 3], [1, 3, 3], [1, 3, 4], [1, 4, 3]]
    assert view.text(table.states[0], 19).splitlines()[2] == " 3 . . .[X]. . . ."


def test_the_move_tree_has_the_published_perft_counts():
    game = arena.Game(othello())
    table, counts = new_games(game, 1), []
    for _ in range(8):
        parents, actions = np.nonzero(table.batch().legal)
        counts.append(len(actions))
        states, table = table.states[parents], new_games(game, len(actions))
        table.states[:] = states
        assert table.play(table.batch(), np.ascontiguousarray(actions)).all()
    assert counts == [4, 12, 56, 244, 1396, 8200, 55092, 390216]


def test_random_games_are_the_same_in_open_spiel():
    peer = pytest.importorskip("pyspiel").load_game("othello")
    table, passes = new_games(arena.Game(othello()), 1000), 0
    theirs = [peer.new_initial_state() for _ in table.states]
    while len(batch := table.batch()):
        actions = batch.random_actions()
        for row, seat, mask, action in zip(
            batch.rows, batch.players, batch.legal, actions, strict=True
        ):
            assert theirs[row].current_player() == seat
            assert theirs[row].legal_actions() == np.flatnonzero(mask).tolist()
            theirs[row].apply_action(action)
        passes += np.sum(actions == 64)
        table.play(batch, actions)
    assert all(state.is_terminal() for state in theirs)
    assert table.column("score").tolist() == [state.returns() for state in theirs]
    assert passes > 100
    assert set(table.column("score")[:, 0]) == {-1, 0, 1}


def flipped(board, player, cell):
    found = []
    for step in set(itertools.product((-1, 0, 1), repeat=2)) - {(0, 0)}:
        ray = [(cell[0] + far * step[0], cell[1] + far * step[1]) for far in range(1, 13)]
        run = list(itertools.takewhile(lambda each: board.get(each) == 1 - player, ray))
        found += run if board.get(ray[len(run)]) == player else []
    return [] if cell in board else found


@pytest.mark.parametrize(("size", "games"), [(4, 30), (6, 5), (10, 1), (12, 1)])
def test_other_sizes_agree_with_a_plain_search(size, games):
    game, cells = arena.Game(othello(size)), list(itertools.product(range(size), repeat=2))
    game.compiled = size == 12
    for seed in range(games):
        table, low, high = LiveGames(game, *[np.array([seed])] * 2), size // 2 - 1, size // 2
        board, player = {(low, high): 0, (high, low): 0, (low, low): 1, (high, high): 1}, 0
        while len(batch := table.batch()):
            moves = [bool(flipped(board, player, cell)) for cell in cells]
            assert batch.legal[0].tolist() == [*moves, not any(moves)]
            [action] = actions = batch.random_actions()
            if any(moves):
                turned = flipped(board, player, cells[action])
                board |= dict.fromkeys([cells[action], *turned], player)
            table.play(batch, actions)
            player = 1 - player
        assert not any(flipped(board, side, cell) for side in (0, 1) for cell in cells)
        black, white = np.bincount(list(board.values()), minlength=2)
        assert game._stats(table.states[0]) == {"black_discs": black, "white_discs": white}
        assert table.column("score").tolist() == [[np.sign(black - white), np.sign(white - black)]]


def test_a_player_with_no_move_must_pass_and_a_click_anywhere_does():
    table = position("OX..", "....", "....", "....")
    assert legal(table) == ["pass"]
    assert view.action_at(table.states[0], 0, 0) == PASS
    play(table, "pass")
    assert legal(table) == ["c1"]
    assert view.action_at(table.states[0], *map(int, view.layout(4).centre(0, 2))) == 2


@pytest.mark.parametrize(
    ("last_row", "scores"), [("....", [1, -1]), ("OOO.", [0, 0]), ("OOOO", [-1, 1])]
)
def test_the_game_ends_as_soon_as_neither_can_move(last_row, scores):
    table = position("XO..", "....", "....", last_row)
    play(table, "c1")
    assert table.column("done").all()
    assert table.column("score").tolist() == [scores]


def test_a_corner_is_worth_having_and_the_cell_diagonal_to_an_open_one_is_not():
    def value(*top):
        table = position(*top, *["......"] * 4)
        return table.game.evaluate(table.states[0])

    assert value("X.....", "......") == -value("O.....", "......") > 0 > value("......", ".X....")


def test_alphabeta_beats_random():
    result = arena.match("othello", "alphabeta:nodes=2000", "random", games=20, jobs=1)
    assert result.standings[0].agent.startswith("alphabeta")
    assert result.standings[0].wins >= 19


@pytest.mark.parametrize("size", [4, 12])
def test_discs_are_drawn_in_their_cells(size):
    game = arena.Game(othello(size))
    game.compiled = False
    surface, half = pygame.Surface(game.rules.canvas), size // 2
    drawing.draw(new_games(game, 1).states[0], surface)
    white, black = (surface.get_at(view.layout(size).centre(half, col)) for col in (half, half - 1))
    assert min(white[:3]) > 200 > 60 > max(black[:3])


@pytest.mark.parametrize(("size", "words"), [(7, "must be even"), (2, "size"), (14, "size")])
def test_a_bad_size_is_refused(size, words):
    with pytest.raises(arena.InputError, match=words):
        arena.match(f"othello:size={size}", "random")
