import numpy as np
import pygame
import pytest
from scipy import ndimage

import arena
from arena.engine.forfeits import NEVER, eliminate_culprits
from arena.engine.live import LiveGames
from arena_games.painting import SEAT_COLOURS
from arena_games.snakes import drawing, generator, rules, snakes, view

UP, RIGHT, DOWN, LEFT = range(4)


def interpreted(**options):
    game = arena.Game(snakes(**options))
    game.compiled = False
    return game


def position(*rows):
    """The top rows of the inside of the smallest board."""
    inside = np.array([list(row) for row in [*rows, *["....."] * 5][:5]])
    cells = np.pad(inside, 1, constant_values="#")
    game = interpreted(players=int(np.char.isupper(cells).sum()), size=7)
    table = LiveGames(game, np.arange(1), np.arange(1))
    state = table.states[0]
    state["grid"] = np.where(cells == "#", rules.WALL, rules.EMPTY)
    for seat, side in enumerate(game.rules.sides):
        [state["heads"][seat]] = np.argwhere(cells == side)
        state["grid"][cells == side] = rules.trail(seat, rules.UNMOVED)
    return table


def tick(table, *actions):
    for action in actions:
        batch = table.batch()
        assert batch.legal.all()
        assert table.play(batch, np.array([action])).all()


def shown(table):
    return [line.replace(" ", "")[1:-1] for line in view.text(table.states[0]).splitlines()[1:-1]]


def outcome(table):
    return table.states[0]["score"].tolist(), bool(table.states[0]["done"])


def test_heads_move_only_once_all_have_chosen_and_leave_a_trail():
    table = position(".....", "A..B.", ".....", ".D..C")
    before = shown(table)
    tick(table, UP, RIGHT, DOWN)
    assert shown(table) == before
    tick(table, LEFT)
    assert shown(table) == ["A....", "a..bB", ".....", "Dd..c", "....C"]


@pytest.mark.parametrize("fatal", [UP, RIGHT, DOWN, LEFT], ids=["border", "wall", "rival", "own"])
def test_a_head_dies_on_anything_but_an_empty_cell(fatal):
    table = position("A.#..", ".B...")
    tick(table, RIGHT, DOWN)
    tick(table, fatal, DOWN)
    assert outcome(table) == ([-1, 1], True)
    assert table.game._stats(table.states[0]) == {"ticks": 2}


def test_heads_cannot_swap_places():
    table = position("AB...")
    tick(table, RIGHT, LEFT)
    assert outcome(table) == ([0, 0], True)


@pytest.mark.parametrize(
    ("actions", "scores"),
    [
        ((DOWN, LEFT, DOWN, LEFT), [-2, -2, 2, 2]),
        ((UP, LEFT, UP, RIGHT), [3, -1, -1, -1]),
        ((DOWN, LEFT, UP, RIGHT), [0, 0, 0, 0]),
    ],
)
def test_all_heads_that_enter_one_cell_die_and_block_it(actions, scores):
    table = position(".....", "..A..", ".D.B.", "..C..")
    tick(table, *actions)
    assert outcome(table) == (scores, 2 not in scores)
    assert shown(table)[2][2] == "*"


def test_a_score_is_rivals_outlived_less_rivals_that_outlived_and_a_dead_trail_stays():
    table = position("A.B.C", ".....", ".....", ".....", "....D")
    tick(table, DOWN, UP, DOWN, LEFT)
    assert outcome(table) == ([1, -3, 1, 1], False)
    tick(table, DOWN, LEFT, DOWN)  # B is not asked.
    tick(table, DOWN, UP)
    assert outcome(table) == ([2, -3, 2, -1], False)
    tick(table, DOWN, LEFT)
    assert outcome(table) == ([3, -3, 1, -1], True)


def test_the_observation_is_blocked_cells_own_head_and_living_rivals_heads():
    table = position("A.B.C", "....#")
    tick(table, DOWN, DOWN, UP, DOWN)
    blocked, own, rivals = table.batch().observations[0]
    assert blocked.sum() == 24 + 1 + 5
    assert blocked[1:3, 1:-1].tolist() == [[1, 0, 1, 0, 1], [1, 0, 1, 0, 1]]
    assert (np.argwhere(own).tolist(), np.argwhere(rivals).tolist()) == ([[2, 3]], [[2, 1]])


def test_an_eliminated_snake_dies_where_it_is_and_the_tick_goes_on():
    table = position("A.B.C")
    tick(table, DOWN)
    eliminate_culprits(table, np.array([[NEVER, 0, NEVER]]))
    tick(table, DOWN)
    assert shown(table)[:2] == ["a.b.c", "A...C"]
    assert outcome(table) == ([1, -2, 1], False)
    eliminate_culprits(table, np.array([[0, 0, NEVER]]))
    assert outcome(table) == ([0, -2, 2], True)


def test_a_snake_that_forfeits_comes_last_and_its_games_replay():
    def lost(turn):
        return 4

    arena.match("snakes", [lost, "random", "random", "random"], games=12, jobs=1)
    for line in arena.export():
        assert line["culprits"] == [line["players"].index("lost")]
        assert line["scores"][line["culprit"]] == -3
        assert line["forfeits"][0]["random_moves"] == 0
    verification = arena.verify()
    assert (verification.games, verification.mismatches) == (12, {})


def check_starts(game, seeds):
    for state in arena.start_states(game, np.arange(seeds)):
        walls, heads = state["grid"] == rules.WALL, state["heads"].astype(int)
        size = len(walls)
        assert np.array_equal(walls, np.rot90(walls))
        assert walls[0].all()
        assert walls[1:-1, 1:-1].sum() == 4 * state["walls"]
        turned = heads[0]
        for head in heads[1:]:
            for _ in range(2 if len(heads) == 2 else 1):
                turned = [turned[1], size - 1 - turned[0]]
            assert head.tolist() == turned
            assert np.abs(head - heads[0]).max() > 1
        regions, _ = ndimage.label(state["grid"] == rules.EMPTY)
        for row, col in heads:
            beside = regions[[row - 1, row + 1, row, row], [col, col, col - 1, col + 1]]
            assert regions[size // 2, size // 2] in beside[beside > 0]


@pytest.mark.parametrize("size", range(7, 32, 2))
def test_every_board_is_symmetric_with_starts_apart_and_joined(size):
    most = generator.quarter_cells(size) - 2
    for players, walls, seeds in (4, 4, 60), (3, 0, 10), (2, most // 2, 20), (4, most, 3):
        check_starts(interpreted(players=players, size=size, walls=walls), seeds)


def test_the_seed_draws_the_walls_and_the_starts():
    game = arena.Game(snakes())
    check_starts(game, 2000)
    states = arena.start_states(game, np.arange(2000))
    assert len(np.unique(states["grid"], axis=0)) > 1950
    assert len(np.unique(states["heads"], axis=0)) == generator.quarter_cells(13) - 1


@pytest.mark.parametrize("size", [7, 31])
def test_snakes_are_drawn_in_their_seats_colours(size):
    game = interpreted(size=size)
    surface = pygame.Surface(game.rules.canvas)
    drawing.draw(arena.start_states(game, np.arange(1))[0], surface)
    pixels = pygame.surfarray.array3d(surface).astype(int)
    found = [(abs(pixels - pygame.Color(c)[:3]).max(axis=2) < 8).any() for c in SEAT_COLOURS]
    assert found == [True, True, True, True, False]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("size=12", "must be odd"),
        ("size=5", "size"),
        ("size=33", "size"),
        ("players=1", "players"),
        ("players=5", "players"),
        ("walls=-1", "walls"),
        ("size=7,walls=5", "room for 4"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(arena.InputError, match=words):
        arena.match(f"snakes:{options}", "random")
