import numpy as np
import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import arena
from arena.engine.live import LiveGames
from arena.plugins.options import Signature
from arena_games.zelda import drawing, grid, zelda
from arena_plugins.scripted.baselines import Random

NOTHING, SWORD, LEFT, RIGHT, DOWN, UP = range(6)
LEVEL = "wwwwww\nwA.+gw\nw.123w\nwwwwww\n"
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def load(text, **options):
    return zelda(level=arena.TextFile(name="cave.txt", text=text), **options)


class Dungeon:
    """One interpreted game in a room of the given rows, with nobody's direction left to chance."""

    def __init__(self, *rows, facing=RIGHT, monsters_face=LEFT, seed=0, **options):
        wall = "w" * (len(rows[0]) + 2)
        text = "\n".join([wall, *(f"w{row}w" for row in rows), wall])
        self.game = arena.Game(load(text, **options))
        self.game.compiled = False
        self.state = arena.start_states(self.game, np.array([seed]))[0]
        self.state["facing"], self.state["monster_facing"] = facing - LEFT, monsters_face - LEFT

    def play(self, *actions):
        for action in actions:
            assert not self.state["done"]
            self.game.step(self.state, action)
        return self

    def observe(self):
        out = self.game.blank_observations(1)[0]
        self.game.observe(self.state, out)
        return out

    @property
    def rows(self):
        return [row[1:-1] for row in self.game.rules.text(self.state).split("\n")[1:-1]]

    @property
    def outcome(self):
        return self.state["score"][0], self.state["done"]


def moves_from(states, origin):
    """Distances by growing a region in every level at once; the region stops at the door."""
    cells = np.arange(9 * 13).reshape(9, 13)
    floor = states["walls"].reshape(-1, 9, 13) == 0
    reached, door = (cells == states[name][:, None, None] for name in (origin, "door"))
    cross, moves = ndimage.generate_binary_structure(2, 1)[None], np.where(reached, 0, -1)
    for count in range(1, 77):
        fresh = ndimage.binary_dilation(reached & ~door, cross) & floor & ~reached
        if not fresh.any():
            break
        moves[fresh], reached = count, reached | fresh
    return moves.reshape(len(states), -1)


@pytest.mark.parametrize(
    ("difficulty", "levels", "kinds", "walls", "least"),
    [(0, 1000, [1], 0, 3), (1, 10_000, [1, 2, 3], 12, 6), (2, 1000, [1, 2, 3, 1, 2], 18, 8)],
)
def test_generated_levels_are_solvable_and_fair(difficulty, levels, kinds, walls, least):
    states = arena.start_states(arena.Game(zelda(difficulty)), np.arange(levels))
    each, from_avatar = np.arange(levels), moves_from(states, "avatar")
    assert from_avatar[each, states["key"]].min() == least
    assert moves_from(states, "key")[each, states["door"]].min() == least
    assert from_avatar[each[:, None], states["monster_cell"]].min() == 4
    assert (states["monster_kind"] == kinds).all()
    assert (states["walls"].reshape(-1, 9, 13)[:, 1:-1, 1:-1].sum(axis=(1, 2)) == walls).all()
    assert (states["walls"].sum(axis=1) == walls + 40).all()
    things = np.column_stack([states[name] for name in ("avatar", "key", "door", "monster_cell")])
    assert np.diff(np.sort(things)).all()
    assert not states["walls"][each[:, None], things].any()
    for facings in (states["facing"], states["monster_facing"][:, -1]):
        assert np.bincount(facings) / levels == pytest.approx([0.25] * 4, abs=0.05)


def test_a_new_direction_turns_and_the_same_one_moves():
    dungeon = Dungeon("A.+", "..g")
    assert dungeon.play(DOWN).rows == ["v.+", "..g"]
    assert dungeon.play(DOWN, NOTHING).rows == ["..+", "v.g"]
    assert dungeon.play(RIGHT, RIGHT, UP, UP).rows == [".^+", "..g"]
    assert dungeon.play(LEFT, LEFT, LEFT).rows == ["<.+", "..g"]


def test_the_sword_stays_six_ticks_and_cannot_be_swung_meanwhile():
    dungeon = Dungeon("A.+", "..g").play(SWORD, DOWN, DOWN, RIGHT, SWORD, SWORD)
    assert dungeon.rows == ["./+", ">.g"]
    assert dungeon.play(NOTHING).rows == ["..+", ">.g"]
    assert Dungeon("A.+", "..g").play(SWORD, DOWN, *[SWORD] * 5).rows == ["v.+", "/.g"]


def test_the_door_blocks_without_the_key_and_wins_with_it():
    dungeon = Dungeon("+Ag").play(RIGHT)
    assert (dungeon.rows, dungeon.outcome) == (["+>g"], (0, False))
    assert dungeon.play(LEFT, LEFT, NOTHING).outcome == (1, False)
    assert dungeon.play(RIGHT, RIGHT, RIGHT).outcome == (11, True)
    assert dungeon.game.rules.stats(dungeon.state) == {"won": 1, "kills": 0}


@pytest.mark.parametrize(("kind", "moving", "turning"), [("1", 2, 7), ("2", 4, 9), ("3", 8, 13)])
def test_monsters_move_and_turn_on_their_own_ticks(kind, moving, turning):
    moved, turned = set(), set()
    for seed in range(10):
        room = ["." * 31] * 15
        dungeon = Dungeon("A+g" + "." * 28, *room, kind.center(31, "."), *room, seed=seed)
        state = dungeon.state
        for tick in range(1, 28):
            cell, facing = state["monster_cell"][0], state["monster_facing"][0]
            dungeon.play(NOTHING)
            if state["monster_cell"][0] != cell:
                assert state["monster_cell"][0] == grid.neighbour(
                    state, cell, state["monster_facing"][0]
                )
                moved.add(tick)
            if state["monster_facing"][0] != facing:
                turned.add(tick)
    assert moved == set(range(moving, 28, moving))
    assert turned == set(range(turning, 28, turning))


def test_walls_the_door_and_monsters_block_monsters_but_the_key_does_not():
    dungeon = Dungeon("Aw1", ".g1", ".31", ".+1").play(*[NOTHING] * 4)
    assert dungeon.rows == [">w1", ".g1", ".31", "1+."]


@pytest.mark.parametrize(
    ("row", "actions", "outcome"),
    [
        ("A3+g", [SWORD], (2, False)),  # The sword kills before monsters move,
        ("A.1+g", [SWORD, NOTHING], (2, False)),  # and after.
        ("A3+g", [RIGHT], (-1, True)),
        ("A1+g", [NOTHING, NOTHING], (-1, True)),
        ("A1+g", [NOTHING, RIGHT], (-1, True)),  # They cannot swap places.
        ("A.1+g", [SWORD, RIGHT], (2, False)),  # The sword comes before contact.
        ("A+1g", [NOTHING, NOTHING, RIGHT], (-1, True)),  # Contact comes before the key,
        ("A+1g", [NOTHING, RIGHT], (0, True)),  # and the key before monsters move.
    ],
)
def test_the_order_of_a_tick(row, actions, outcome):
    dungeon = Dungeon(row).play(*actions)
    assert dungeon.outcome == outcome
    assert dungeon.game.rules.stats(dungeon.state) == {"won": 0, "kills": int(outcome[0] == 2)}


def test_a_dead_monster_is_gone():
    dungeon = Dungeon("A1+g").play(SWORD, *[NOTHING] * 6)
    assert dungeon.rows == [">.+g"]
    assert dungeon.play(RIGHT, RIGHT, RIGHT).outcome == (13, True)


def test_the_step_limit_truncates():
    state = Dungeon("A+g", max_steps=3).play(*[NOTHING] * 3).state
    assert state["done"]
    assert state["truncated"]


def test_planes():
    dungeon = Dungeon("A+g", "123", monsters_face=DOWN)
    marked = np.argwhere(dungeon.observe()[1:]) + np.array([1, 0, 0])
    assert marked.tolist() == [[1, 1, 3], [3, 1, 2], [6, 1, 1], [9, 2, 1], [10, 2, 2], [11, 2, 3]]
    planes = dungeon.play(RIGHT, SWORD).observe()
    assert planes[0].sum() == 14
    assert np.argwhere(planes[2:5]).tolist() == [[0, 1, 2], [2, 1, 3]]


@pytest.mark.parametrize(("facing", "turns"), [(UP, 0), (RIGHT, 1), (DOWN, 2), (LEFT, 3)])
def test_the_egocentric_view_is_the_planes_centred_turned_and_cropped(facing, turns):
    rows = "1..w.", ".A+..", "2.g.3"
    planes = np.pad(Dungeon(*rows, facing=facing).observe(), [(0, 0), (1, 1), (1, 0)])[:, :7, :7]
    seen = Dungeon(*rows, facing=facing, observation="egocentric", sight=3).observe()
    assert (seen == np.rot90(planes, turns, axes=(1, 2))).all()


def test_pixels_tell_everything_apart():
    tiles = set()
    for facing in (LEFT, RIGHT, DOWN, UP):
        for has_key in (False, True):
            dungeon = Dungeon("A.+g", "123.", facing=facing, observation="pixels")
            dungeon.state["has_key"] = has_key
            picture = dungeon.observe().reshape(3, 4, 4, 6, 4)
            tiles |= {picture[:, row, :, col].tobytes() for row, col in np.ndindex(4, 6)}
    assert len(tiles) == 8 + len("w.+g123")


def test_shaping_rises_evenly_along_the_way():
    dungeon = Dungeon("A.+.g")
    bonuses = [dungeon.game.shaping(dungeon.play(move).state) for move in [NOTHING, *[RIGHT] * 4]]
    assert bonuses == pytest.approx([-0.4, -0.3, -0.2, -0.1, 0])


def random_games(game, count, watch):
    table, agent, seen = LiveGames(game, np.arange(count), np.arange(count)), Random(game), []
    while len(batch := table.batch()):
        if watch:
            seen += [batch.observations.tobytes(), table.shaping().tobytes()]
        table.play(batch, agent.act(batch))
    return table.states, seen


def test_random_play_seldom_wins():
    states, _ = random_games(arena.Game(zelda()), 10_000, watch=False)
    assert np.mean(states["avatar"] == states["door"]) == pytest.approx(0.003, abs=0.002)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["planes", "egocentric", "pixels"])
def test_compiled_equals_interpreted(observation):
    compiled, interpreted = (arena.Game(zelda(observation=observation)) for _ in range(2))
    interpreted.compiled = False
    (ours, we_saw), (theirs, they_saw) = (random_games(g, 2, True) for g in (compiled, interpreted))
    assert ours.tobytes() == theirs.tobytes()
    assert we_saw == they_saw


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n\n", "line 1, column 1: the level is empty"),
        ("\n\n" + LEVEL.replace("2", "x"), "line 5, column 4: unknown symbol 'x'"),
        (LEVEL.replace("A.", "A "), "line 2, column 3: unknown symbol ' '"),
        (LEVEL.replace("123", "12"), "line 3, column 6: this row has 5 cells, but others have 6"),
        ("w" + LEVEL, "line 1, column 7: this row has 7 cells"),
        (LEVEL.replace("3w", "3."), "line 3, column 6: the level's edge must be wall"),
        (LEVEL.replace("3", "A"), "line 3, column 5: a second avatar"),
        (LEVEL.replace("+", "."), "line 4, column 6: the level ends with no key"),
        (LEVEL.replace("g", "."), "line 4, column 6: the level ends with no door"),
        ("w" * 65, "line 1, column 65: a level has at most 64 columns"),
        ("w\n" * 65, "line 65, column 1: a level has at most 64 rows"),
    ],
)
def test_a_malformed_level_is_refused_by_line_and_column(text, message):
    with pytest.raises(arena.InputError, match=f"cave.txt, {message}"):
        load(text)


@seeded
@given(st.integers(0, len(LEVEL)), st.integers(0, 8), st.text("w.123A+g \nx", max_size=3))
def test_an_edited_level_is_played_or_refused(place, cut, insert):
    try:
        game = arena.Game(load(LEVEL[:place] + insert + LEVEL[place + cut :]))
    except arena.InputError:
        return
    game.compiled = False
    assert "w" in game.rules.text(arena.start_states(game, np.arange(1))[0])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_level_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    path = tmp_path / "cave.txt"
    path.write_bytes(("\n" + LEVEL).replace("\n", " \t\r\n\r\n").encode(encoding))
    assert Signature(zelda, "zelda").call({"level": str(path)}).constants == load(LEVEL).constants


@pytest.mark.parametrize("side", [3, 62])
def test_drawing_covers_the_surface_whatever_the_level(side):
    rows = [row.ljust(side, ".") for row in ["A3+", "12g", *["."] * (side - 2)]]
    surface = pygame.Surface(drawing.SIZE)
    drawing.draw(Dungeon(*rows).play(SWORD).state, surface)
    assert pygame.surfarray.array3d(surface).any(axis=2).all()
