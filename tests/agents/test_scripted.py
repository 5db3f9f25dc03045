import itertools

import numpy as np
import pytest

import arena
from arena.engine.live import LiveGames
from arena_games.flappy import flappy
from arena_games.minecraft import minecraft
from arena_games.pursuit import grid, pursuit
from arena_games.twenty48 import twenty48
from arena_games.zelda import zelda
from arena_plugins import arena_agents
from arena_plugins.scripted.agent import Scripted
from arena_plugins.scripted.minecraft import shortest_tour
from arena_plugins.scripted.pursuit import expected_prey
from arena_plugins.scripted.twenty48 import LOST, _heuristic

RULES = {
    "flappy": flappy,
    "2048": twenty48,
    "zelda": zelda,
    "minecraft": minecraft,
    "pursuit": pursuit,
}


def load(name, **options):
    return arena.Game(RULES[name](**options), name)


def play(game, seeds, moves=None, **options):
    seeds = np.array(seeds)
    table, agent = LiveGames(game, seeds, seeds), Scripted(game, **options)
    for _ in itertools.islice(itertools.count(), moves):
        if not len(batch := table.batch()):
            break
        assert table.play(batch, agent.act(batch)).all()
    return table.states


def test_the_spec_names_its_games_and_admits_to_reading_the_state():
    [spec] = [spec for spec in arena_agents() if spec.name == "scripted"]
    assert set(spec.games) == set(RULES)
    assert "reads the state" in spec.summary


@pytest.mark.parametrize(
    ("name", "options", "games", "figure", "least"),
    [
        ("flappy", {"max_pipes": 50}, 20, "pipes", 50),
        ("flappy", {"max_pipes": 50, "pipe_gap": 70}, 10, "pipes", 45),
        ("flappy", {"max_pipes": 50, "pipe_gap": 320}, 10, "pipes", 50),
        ("flappy", {"pipe_gap": 25}, 5, "pipes", 0),
        ("2048", {}, 20, "max_tile", 1400),
        ("2048", {"size": 3}, 20, "max_tile", 150),
        ("zelda", {}, 300, "won", 0.95),
        ("zelda", {"difficulty": 2}, 100, "won", 0.9),
        ("minecraft", {}, 30, "blocks", 9),
        ("minecraft", {"turn": 90}, 10, "blocks", 7),
        ("minecraft", {"turn": 3}, 10, "blocks", 4),
        ("minecraft", {"reach": 0.5}, 10, "blocks", 7),
        ("pursuit", {}, 200, "caught", 4.8),
        ("pursuit", {"players": 2}, 200, "caught", 3.4),
    ],
)
def test_it_plays_well(name, options, games, figure, least):
    game = load(name, **options)
    assert np.mean([game._stats(state)[figure] for state in play(game, range(games))]) >= least


def test_it_never_hits_stone():
    assert not play(load("minecraft"), range(10))["stone_hits"].any()


@pytest.mark.parametrize(
    ("rows", "score"),
    [
        (["wAg..w", "w.ww.w", "w...+w"], 11),  # The short way crosses the door.
        (["wA+.gw", "wwwwww", "w1...w"], 11),  # The monster is walled off.
        (["wA.+gw", "w.wwww", "w...3w"], 13),  # The monster is worth a detour.
        (["wAw+gw"], 0),
    ],
)
def test_it_makes_the_most_of_awkward_zelda_levels(rows, score):
    level = arena.TextFile(name="level", text="\n".join(["wwwwww", *rows, "wwwwww"]))
    game = load("zelda", level=level, max_steps=20 if score == 0 else 200)
    game.compiled = False
    assert play(game, [0])["score"][0] == score


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RULES)
def test_play_is_the_same_alone_in_a_batch_and_interpreted(name):
    game, moves = load(name), 6 if name == "minecraft" else 60
    together = play(game, range(4), moves)
    game.compiled = False
    assert play(game, [3], moves).tobytes() == together[3:].tobytes()


def test_it_knows_where_prey_will_run():
    game, field, games = load("pursuit"), grid.field(10), 4000
    table = LiveGames(game, np.arange(games), np.arange(games))
    table.states["hunters"], table.states["prey"] = [0, 1, 2, 10, 11], [99, 74, 74, 55, 9]
    expected = expected_prey(table.states[0], field.targets, field.distances)
    for _ in range(game.players):
        table.play(table.batch(), np.full(games, grid.STAY))
    seen = np.bincount(table.states["prey"].ravel(), minlength=100) / games
    assert seen == pytest.approx(expected, abs=0.04)


def move_values(game, state, depth):
    """Expectimax in its usual recursive form."""
    values, mask = {}, np.zeros(4, bool)
    game.legal(state, mask)
    for move in np.flatnonzero(mask):
        after = state.copy()
        game.afterstate(after, move)
        if depth == 1:
            values[move] = _heuristic(after["grid"])
            continue
        empty, values[move] = np.argwhere(after["grid"] == 0), 0
        for (row, col), (tile, chance) in itertools.product(empty, [(1, 0.9), (2, 0.1)]):
            board = after.copy()
            board["grid"][row, col] = tile
            replies = move_values(game, board, depth - 1).values()
            values[move] += (
                chance / len(empty) * max(replies, default=_heuristic(board["grid"]) + LOST)
            )
    return values


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_2048_search_is_expectimax(depth):
    game = load("2048", size=3)
    table = LiveGames(game, np.arange(12), np.arange(12))
    table.states[:] = play(game, range(12), moves=60)
    batch = table.batch()
    for state, action in zip(batch.states, Scripted(game, depth).act(batch), strict=True):
        values = move_values(game, state, depth)
        assert values[action] == pytest.approx(max(values.values()))


@pytest.mark.parametrize("count", [1, 2, 6])
def test_the_tour_is_the_shortest(count):
    points = np.random.default_rng(count).random((count, 2))

    def length(tour):
        return np.linalg.norm(np.diff([(0, 0), *tour], axis=0), axis=1).sum()

    tour = shortest_tour(points, np.linalg.norm(points, axis=1))
    assert length(tour) == pytest.approx(min(map(length, itertools.permutations(points))))
