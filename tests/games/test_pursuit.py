import numpy as np
import pygame
import pytest

import arena
from arena.engine.live import LiveGames
from arena_games.pursuit import drawing, grid, pursuit, view

GAMES = 4000


def position(hunters, prey, games=GAMES):
    """On the standard field, the cell 37 is row 3 and column 7."""
    table = LiveGames(arena.Game(pursuit(2, 2)), np.arange(games), np.arange(games))
    table.states["hunters"], table.states["prey"] = hunters, prey
    return table


def tick(table, *names):
    for name in names:
        batch = table.batch()
        assert table.play(batch, np.full(len(batch), view.NOTATION.index(name))).all()


def shares(cells):
    return {int(cell): np.mean(cells == cell) for cell in np.unique(cells)}


def test_the_wall_is_a_u_that_paths_go_round():
    assert view.text(position([0, 11], [99, 99], 1).states[0]).replace(" ", "").split() == [
        *("A.........", ".B........", ".........."),
        *("...#..#...", "...#..#...", "...#..#...", "...####..."),
        *("..........", "..........", ".........2"),
    ]
    assert grid.field(10).distances[54, [54, 35, 52, 74, 0]].tolist() == [0, 2, 6, 9, 6]


@pytest.mark.parametrize("size", [6, 7, 10, 24])
def test_hunters_and_prey_start_apart_in_opposite_quarters(size):
    game = arena.Game(pursuit(size=size))
    game.compiled = False
    corners = set()
    for state in arena.start_states(game, np.arange(50)):
        cells = np.append(state["hunters"], state["prey"])
        assert len(set(cells)) == 10
        assert not grid.field(size).walls.flat[cells].any()
        sides = np.sign(np.column_stack(np.divmod(cells, size)) - (size - 1) / 2)
        assert (sides[:5] == sides[0]).all()
        assert (sides[5:] == -sides[0]).all()
        corners.add(tuple(sides[0]))
    assert corners == {(-1, -1), (-1, 1), (1, -1), (1, 1)}


@pytest.mark.parametrize(
    ("cell", "moves"),
    [
        (11, {"n": 1, "ne": 2, "e": 12, "se": 22, "s": 21, "sw": 20, "w": 10, "nw": 0, "stay": 11}),
        (9, {"s": 19, "sw": 18, "w": 8, "stay": 9}),
        (54, {"n": 44, "ne": 45, "e": 55, "stay": 54}),
    ],
)
def test_a_hunter_moves_as_a_king_but_not_into_a_wall_or_off_the_field(cell, moves):
    [legal] = position([cell, 0], [99, 99], 1).batch().legal
    assert [view.NOTATION[action] for action in np.flatnonzero(legal)] == list(moves)
    pitch, margin = view.layout(10)
    for name, target in moves.items():
        table = position([cell, 0], [99, 99], 1)
        x, y = margin + target % 10 * pitch, margin + target // 10 * pitch
        assert view.NOTATION[view.action_at(table.states[0], x, y)] == name
        tick(table, name)
        assert table.states["hunters"].tolist() == [[cell, 0]]
        tick(table, "stay")
        assert table.states["hunters"].tolist() == [[target, 0]]


def test_prey_flee_the_nearest_hunter_by_path_four_times_in_five():
    table = position([74, 74], [44, 1])
    tick(table, "stay", "stay")
    # Into the U is towards the hunters as the crow flies, but furthest from them on foot.
    chance, fled = 0.2 / 5, 0.8 / 2 + 0.2 / 5
    expected = {34: chance, 35: chance, 45: chance, 54: fled, 55: fled}
    assert shares(table.states["prey"][:, 0]) == pytest.approx(expected, abs=0.02)

    table = position([0, 6], [2, 99])
    tick(table, "stay", "stay")
    expected = {1: 0.04, 3: 0.44, 11: 0.04, 12: 0.04, 13: 0.44}
    assert shares(table.states["prey"][:, 0]) == pytest.approx(expected, abs=0.02)


def test_prey_move_first_and_each_one_caught_scores_once_for_every_seat():
    table = position([2, 2], [0, 0])
    tick(table, "w", "w")  # Both to the cell 1, where prey run only at random.
    caught = table.states["caught"]
    assert caught.mean() == pytest.approx(2 * 0.2 / 3, abs=0.02)
    assert set(caught) == {0, 1, 2}
    assert np.array_equal((table.states["prey"] == grid.NOWHERE).sum(axis=1), caught)
    assert np.array_equal(table.states["score"].T, [caught, caught])
    assert np.array_equal(table.states["done"], caught == 2)
    assert not table.states["truncated"].any()


def test_a_hunter_that_steps_to_where_a_prey_was_catches_nothing():
    table = position([1, 99], [0, 0], 200)
    tick(table, "w", "stay")
    assert not table.states["caught"].any()


def test_the_observation_is_the_mover_allies_uncaught_prey_and_walls():
    table = position([1, 20], [grid.NOWHERE, 78], 1)
    tick(table, "stay")
    *animals, walls = table.batch().observations[0]
    assert np.argwhere(animals).tolist() == [[0, 2, 0], [1, 0, 1], [2, 7, 8]]
    assert np.array_equal(walls, grid.field(10).walls)


@pytest.mark.parametrize("players", [1, 5])
def test_max_steps_counts_ticks(players):
    game = arena.Game(pursuit(players, size=24, max_steps=3))
    game.compiled = False
    table = LiveGames(game, np.arange(1), np.arange(1))
    tick(table, *["stay"] * (3 * players - 1))
    assert not table.states["done"].any()
    tick(table, "stay")
    assert table.states["truncated"].all()
    assert game._stats(table.states[0]) == {"caught": 0, "ticks": 3}


def test_animals_that_share_a_cell_are_all_drawn():
    def picture(hunters, prey):
        surface = pygame.Surface(view.CANVAS)
        drawing.draw(position(hunters, prey, 1).states[0], surface)
        return pygame.surfarray.array3d(surface).astype(int)

    for colour in drawing.SEAT_COLOURS[:2]:
        near = abs(picture([0, 0], [9, 9]) - pygame.Color(colour)[:3]).max(axis=2) < 8
        assert near[20:60, 20:60].any()
    assert (picture([0, 0], [9, 9]) != picture([0, 0], [9, grid.NOWHERE])).any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("players=6", "players"),
        ("prey=0", "prey"),
        ("size=5", "size"),
        ("max_steps=0", "max_steps"),
        ("size=6,prey=7", "holds 6"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(arena.InputError, match=words):
        arena.match(f"pursuit:{options}", "random")
