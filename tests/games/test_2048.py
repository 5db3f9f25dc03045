import itertools

import numpy as np
import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena.engine.live import LiveGames
from arena.plugins.options import Signature
from arena_games.twenty48 import drawing, twenty48
from arena_plugins.scripted.baselines import Random

UP, RIGHT, DOWN, LEFT = range(4)
SIZES = (3, 4, 5, 6)
GAMES = {size: arena.Game(twenty48(size)) for size in SIZES}
seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)


def plain_move(exponents, action):
    """The board and points after a slide, worked out on lists of face values."""
    turns = {LEFT: 0, UP: 1, RIGHT: 2, DOWN: 3}[action]
    rows, points = [], 0
    for row in np.rot90(exponents, turns).tolist():
        merged = []
        for value, run in itertools.groupby(2**exponent for exponent in row if exponent):
            pairs, odd = divmod(len(list(run)), 2)
            merged += [2 * value] * pairs + [value] * odd
            points += 2 * value * pairs
        rows.append([value.bit_length() - 1 for value in merged] + [0] * (len(row) - len(merged)))
    return np.rot90(rows, -turns), points


def plain_legal(exponents):
    return [(plain_move(exponents, action)[0] != exponents).any() for action in range(4)]


def boards(size):
    """Few kinds of tile make merges likely; many kinds and no gaps make dead ends likely."""
    top = size * size
    tiles = st.sampled_from([range(3), range(1, 8), (0, top - 1, top), range(top + 1)])
    cells = tiles.flatmap(
        lambda kinds: st.lists(st.sampled_from(kinds), min_size=top, max_size=top)
    )
    return cells.map(lambda flat: np.reshape(flat, (size, size)))


def state_with(grid):
    state = GAMES[len(grid)].blank_states(1)[0]
    state["grid"] = grid
    return state


@pytest.mark.parametrize("size", SIZES)
@seeded
@given(st.data())
def test_compiled_rules_agree_with_a_plain_implementation(size, data):
    board = data.draw(boards(size))
    legal = plain_legal(board)
    if not any(legal):
        return
    table = LiveGames(GAMES[size], np.arange(4), np.arange(4))
    table.states["grid"] = board
    batch = table.batch()
    assert batch.legal[0].tolist() == legal
    assert table.play(batch, np.arange(4)).tolist() == legal
    for action in np.flatnonzero(legal):
        state, (slid, points) = table.states[action], plain_move(board, action)
        added = state["grid"] != slid
        assert slid[added].tolist() == [0]
        assert state["grid"][added].tolist() in ([1], [2])
        assert state["score"][0] == points
        assert state["done"] == (not any(plain_legal(state["grid"])))


@seeded
@given(st.sampled_from(SIZES).flatmap(boards), st.integers(0, 3))
def test_the_afterstate_is_the_slide_without_a_new_tile(board, action):
    state = state_with(board)
    GAMES[len(board)].afterstate(state, action)
    slid, points = plain_move(board, action)
    assert (state["grid"].tolist(), state["score"][0]) == (slid.tolist(), points)


@pytest.mark.parametrize(
    ("row", "expected", "points"),
    [
        ([1, 1, 1, 0], [2, 1, 0, 0], 4),
        ([1, 1, 1, 1], [2, 2, 0, 0], 8),
        ([1, 1, 2, 0], [2, 2, 0, 0], 4),
        ([15, 0, 0, 15], [16, 0, 0, 0], 65536),
    ],
)
def test_tiles_merge_once_from_the_leading_edge(row, expected, points):
    state = state_with([row, *[[0] * 4] * 3])
    GAMES[4].afterstate(state, LEFT)
    assert (state["grid"][0].tolist(), state["score"][0]) == (expected, points)


@seeded
@given(st.sampled_from(SIZES).flatmap(boards), st.integers(0, 3))
def test_symmetries_commute_with_moves(board, action):
    symmetries = GAMES[len(board)].rules.symmetries
    assert len({symmetry.observation.tobytes() for symmetry in symmetries}) == 7
    for symmetry in symmetries:
        turned = board.ravel()[symmetry.observation].reshape(board.shape)
        expected = plain_move(board, action)[0].ravel()[symmetry.observation]
        assert (plain_move(turned, symmetry.actions[action])[0].ravel() == expected).all()


def test_games_start_with_two_tiles_in_uniform_cells_and_a_tenth_are_fours():
    grids = arena.start_states(GAMES[4], np.arange(20_000))["grid"]
    assert (np.count_nonzero(grids, axis=(1, 2)) == 2).all()
    assert (grids > 0).mean(axis=0) == pytest.approx(np.full((4, 4), 1 / 8), abs=0.01)
    assert np.bincount(grids.ravel())[1:] / 40_000 == pytest.approx([0.9, 0.1], abs=0.006)


def random_games(game, count):
    table, agent = LiveGames(game, np.arange(count), np.arange(count)), Random(game)
    while len(batch := table.batch()):
        table.play(batch, agent.act(batch))
    return table


def test_random_play_averages_1095():
    assert random_games(GAMES[4], 10_000).column("score").mean() == pytest.approx(1095, abs=20)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [3, 4, 5])
def test_compiled_equals_interpreted(size):
    interpreted = arena.Game(twenty48(size))
    interpreted.compiled = False
    ours, theirs = random_games(GAMES[size], 3), random_games(interpreted, 3)
    assert ours.states.tobytes() == theirs.states.tobytes()
    assert (theirs.observe(np.arange(3)) == ours.states["grid"]).all()


def test_stats_and_text():
    rules = GAMES[3].rules
    state = state_with([[10, 0, 0], [0, 1, 0], [0, 0, 0]])
    assert rules.stats(state) == {"max_tile": 1024, "won": 0}
    assert rules.text(state) == "1024    .    .\n   .    2    .\n   .    .    ."
    state["grid"][0, 0] = 11
    assert rules.stats(state) == {"max_tile": 2048, "won": 1}


@pytest.mark.parametrize("size", [2, 7])
def test_sizes_past_the_limits_are_refused(size):
    with pytest.raises(arena.InputError, match="size"):
        Signature(twenty48, "2048").check({"size": size})


@pytest.mark.parametrize("size", SIZES)
def test_drawing_covers_the_surface_whatever_the_tiles(size):
    surface = pygame.Surface(drawing.SIZE)
    drawing.draw(state_with(np.arange(2, size * size + 2).reshape(size, size)), surface)
    assert pygame.surfarray.array3d(surface).any(axis=2).all()
