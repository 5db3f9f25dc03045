import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.engine.live import LiveGames
from arena_games.connect4 import connect4, tictactoe


def table_after(game, moves):
    """One game for each row of `moves`."""
    moves = np.atleast_2d(np.array(moves, np.int64))
    table = LiveGames(game, np.zeros(len(moves), np.int64), np.zeros(len(moves), np.int64))
    for actions in np.ascontiguousarray(moves.T):
        assert table.play(table.batch(), actions).all()
    return table


@pytest.mark.parametrize(
    ("rules", "positions", "finished"),
    [
        (connect4(), [7, 49, 238, 1120, 4263, 16422, 54859, 184275], [728, 1892]),
        (connect4(4, 5, 3), [5, 25, 95, 345, 1070, 2975, 7424, 15353], [95, 190, 1493, 2443]),
        (tictactoe(), [9, 72, 252, 756, 1260, 1520, 1140, 390, 78], [120, 148, 444, 168, 78]),
    ],
)
def test_distinct_positions_after_each_ply(rules, positions, finished):
    game = arena.Game(rules)
    lines, counts = np.zeros((1, 0), np.int64), []
    for _ in positions:
        batch = table_after(game, lines).batch()
        parents, actions = np.nonzero(batch.legal)
        lines = np.column_stack([lines[batch.rows[parents]], actions])
        table = table_after(game, lines)
        boards = np.packbits(table.observe(np.arange(len(lines))).reshape(len(lines), -1), axis=1)
        _, distinct = np.unique(boards.view(f"V{boards.shape[1]}"), return_index=True)
        counts.append((len(distinct), table.column("done")[distinct].sum()))
        lines = lines[distinct]
    assert [count for count, _ in counts] == positions
    assert [count for _, count in counts if count] == finished


def test_a_win_on_the_last_cell_is_not_a_draw():
    moves = [int(column) - 1 for column in "211131416572345677654327654322345677654321"]
    table = table_after(arena.Game(connect4()), moves)
    assert table.column("score").tolist() == [[-1, 1]]
    assert not table.column("truncated").any()


def test_the_observation_has_the_movers_stones_first_and_row_0_on_top():
    seen = table_after(arena.Game(connect4()), [3, 3, 0]).batch().observations[0]
    assert np.argwhere(seen).tolist() == [[0, 4, 3], [1, 5, 0], [1, 5, 3]]


def test_random_play_favours_the_first_seat_as_it_should():
    result = arena.match("connect4", "random", games=100_000, opening_plies=0, jobs=1)
    first = result.by_seat[0]
    assert first.wins / 100_000 == pytest.approx(0.556, abs=0.005)
    assert first.draws / 100_000 == pytest.approx(0.0026, abs=0.0006)


def has_line(stones, connect):
    return any(
        all((row + step * down, col + step * right) in stones for step in range(connect))
        for row, col in stones
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
    )


@given(st.integers(3, 19), st.integers(3, 19), st.integers(3, 6), st.booleans(), st.randoms())
def test_any_board_ends_when_a_plain_search_finds_a_line(rows, cols, connect, gravity, rng):
    connect = min(connect, max(rows, cols))
    game = arena.Game(connect4(rows, cols, connect, gravity))
    game.compiled = False
    table, stones, line = table_after(game, [[]]), [set(), set()], False
    while len(batch := table.batch()):
        assert not line
        action, taken = rng.choice(np.flatnonzero(batch.legal[0])), stones[0] | stones[1]
        cell = divmod(action, cols)
        if gravity:
            cell = max((row, action) for row in range(rows) if (row, action) not in taken)
        stones[len(taken) % 2].add(cell)
        line = has_line(stones[len(taken) % 2], connect)
        table.play(batch, np.array([action]))
    assert table.column("score").any() == line
    assert line or len(stones[0] | stones[1]) == rows * cols


@pytest.mark.parametrize(("rules", "count"), [(connect4(), 1), (tictactoe(), 7)])
def test_symmetries_map_games_onto_games(rules, count):
    game, moves = arena.Game(rules), np.array([0, 1, 5, 3])
    seen = table_after(game, moves).batch().observations.ravel()
    assert len({tuple(each.actions) for each in rules.symmetries}) == count
    for symmetry in rules.symmetries:
        mirrored = table_after(game, symmetry.actions[moves]).batch().observations.ravel()
        assert mirrored.tolist() == seen[symmetry.observation].tolist()


def test_evaluate_prefers_the_centre_and_is_even_handed():
    game = arena.Game(connect4())
    values = [game.evaluate(table_after(game, [column]).states[0]) for column in range(7)]
    assert values == values[::-1]
    assert values[3] < values[2] < values[1] < values[0] < 0
