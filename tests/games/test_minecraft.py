import math

import numpy as np
import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena.engine.live import LiveGames
from arena.plugins.options import Signature
from arena_games.minecraft import drawing, minecraft, world
from arena_games.minecraft.world import BROKEN_TOWER, EMPTY, STONE, TOWER
from arena_plugins.scripted.baselines import Random

FORWARD, BACK, RIGHT, LEFT, BREAK = 1, 2, 3, 6, 9
GAME = arena.Game(minecraft())
MATERIALS = ["floor", "stone", "grass", "sky"]
GREY_BOUNDS = [40, 125, 240]  # Between one material and the next.
seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def room(x=10.5, y=10.5, heading=0, towers=(), game=GAME):
    state = game.blank_states(1)[0]
    state["x"], state["y"], state["heading"] = x, y, heading
    for tower_x, tower_y in towers:
        state["cells"][tower_y, tower_x] = TOWER
    return state


def play(state, *actions):
    for action in actions:
        GAME.step(state, action)
    return state


def frame(state, game=GAME):
    out = game.blank_observations(1)[0]
    game.observe(state, out)
    return out


def test_every_seed_makes_a_walled_room_with_ten_towers_clear_of_the_centre():
    states = arena.start_states(GAME, np.arange(2000))
    cells = states["cells"]
    assert cells[:, 1:-1, 1:-1].shape[1:] == (19, 19)
    assert ((cells == STONE).sum(axis=(1, 2)) == 80).all()
    assert not (cells[:, 1:-1, 1:-1] == STONE).any()
    assert ((cells == TOWER).sum(axis=(1, 2)) == 10).all()
    used = (cells == TOWER).any(axis=0)
    assert not used[8:13, 8:13].any()
    assert used.sum() == 19 * 19 - 5 * 5
    assert set(states["x"]) == set(states["y"]) == {10.5}
    assert set(states["heading"]) == set(range(0, 360, 15))


@pytest.mark.parametrize("action", range(18))
def test_a_step_turns_and_then_walks_a_third_of_a_block(action):
    heading, stride = [0, 15, 345][action // 3 % 3], [0, 1 / 3, -1 / 3][action % 3]
    state, angle = play(room(), action), math.radians(heading)
    assert state["heading"] == heading
    assert state["x"] == pytest.approx(10.5 + stride * math.cos(angle))
    assert state["y"] == pytest.approx(10.5 + stride * math.sin(angle))
    assert state["score"][0] == 0


def test_turning_right_moves_the_view_to_the_left():
    state = play(room(towers=[(15, 10)]), RIGHT)
    assert np.flatnonzero(frame(state)[0, 16] > GREY_BOUNDS[1]).max() < 16


def test_the_player_slides_along_blocks():
    state = play(room(x=19.5, heading=45), *[FORWARD] * 6)
    assert (state["x"], state["y"]) == (19.75, pytest.approx(10.5 + math.sqrt(2)))
    assert play(room(x=1.5), *[BACK] * 3)["x"] == 1.25


@pytest.mark.parametrize(("y", "passes"), [(10.5, False), (11.24, False), (11.25, True)])
def test_the_player_is_half_a_block_wide(y, passes):
    assert (play(room(y=y, towers=[(12, 10)]), *[FORWARD] * 9)["x"] > 11.75) == passes


def test_breaking_needs_reach_and_comes_after_the_turn_and_the_walk():
    assert play(room(towers=[(12, 10)]), BREAK)["score"][0] == 1
    assert play(room(towers=[(12, 10)]), 0)["score"][0] == 0
    assert play(room(x=10.4, towers=[(12, 10)]), BREAK)["score"][0] == 0
    assert play(room(x=10.4, towers=[(12, 10)]), BREAK + FORWARD)["score"][0] == 1
    assert play(room(x=10.8, heading=30, towers=[(12, 10)]), BREAK)["score"][0] == 0
    assert play(room(x=10.8, heading=30, towers=[(12, 10)]), BREAK + LEFT)["score"][0] == 1


def test_stone_costs_a_hundredth_and_stays():
    state = play(room(x=19), BREAK, BREAK)
    assert state["score"][0] == -0.02
    assert GAME.rules.stats(state) == {"blocks": 0}


def test_sight_passes_through_a_broken_tower_but_the_player_does_not():
    state = play(room(x=10.75, towers=[(11, 10), (12, 10), (13, 10)]), BREAK, BREAK, BREAK)
    assert state["cells"][10, 11:14].tolist() == [BROKEN_TOWER, BROKEN_TOWER, TOWER]
    assert play(state, FORWARD)["x"] == 10.75


def test_the_options_set_the_reach_and_the_turn_and_the_tenth_block_ends_the_game():
    game = arena.Game(minecraft(reach=30, turn=7.5))
    state = room(x=1.5, heading=7.5, towers=[(x, 10) for x in range(5, 15)], game=game)
    assert not play(state, LEFT, *[BREAK] * 9)["done"]
    assert play(state, BREAK)["done"]
    assert (state["score"][0], state["truncated"]) == (10, False)


def test_the_game_stops_after_200_steps():
    assert not play(room(), *[0] * 199)["done"]
    assert play(room(), *[0] * 200)["truncated"]


def marched_materials(state, resolution):
    """The view found the slow way, by short steps along every ray in three dimensions."""
    edge, angle = math.tan(math.radians(65 / 2)), math.radians(state["heading"])
    offsets = (2 * (np.arange(resolution) + 0.5) / resolution - 1) * edge
    down, right, ahead = np.ix_(offsets, offsets, np.arange(0, 27, 0.02))
    x = state["x"] + ahead * (math.cos(angle) - right * math.sin(angle))
    y = state["y"] + ahead * (math.sin(angle) + right * math.cos(angle))
    level = np.floor(1.5 - ahead * down)
    cell = state["cells"][y.clip(0, 20).astype(int), x.clip(0, 20).astype(int)]
    grass = (cell == TOWER) | (cell == BROKEN_TOWER) & (level != 1)
    names = np.broadcast_arrays(level < 0, level > 2, cell == STONE, grass)
    found = np.select(names, [MATERIALS.index(m) for m in ("floor", "sky", "stone", "grass")], -1)
    return np.take_along_axis(found, (found >= 0).argmax(axis=2)[..., None], 2)[..., 0]


@seeded
@given(st.integers(0, 10**6), st.sampled_from([15, 16]))
def test_frames_agree_with_marching_rays_through_the_blocks(seed, resolution):
    game, rng = arena.Game(minecraft(resolution=resolution)), np.random.default_rng(seed)
    state = room(*rng.uniform(9.3, 11.7, 2), rng.uniform(0, 360), game=game)
    state["cells"][1:-1, 1:-1] = rng.choice(
        [EMPTY, TOWER, BROKEN_TOWER], (19, 19), p=[0.9, 0.03, 0.07]
    )
    state["cells"][9:12, 9:12] = EMPTY
    seen = np.digitize(frame(state, game)[0], GREY_BOUNDS)
    # A march can step over a corner, and with it a column of pixels.
    assert (seen != marched_materials(state, resolution)).any(axis=0).sum() <= 2


@pytest.mark.parametrize(("color", "channels"), [(False, 1), (True, 3)])
def test_the_observation_is_a_square_frame_with_channels_first(color, channels):
    game = arena.Game(minecraft(color=color))
    picture = frame(room(towers=[(15, 10)], game=game), game)
    assert (picture.shape, picture.dtype) == ((channels, 32, 32), np.uint8)
    sky, grass, floor, stone = picture[:, [0, 16, 31, 16], [16, 16, 16, 0]].T.astype(int)
    assert min(np.abs(a - b).max() for a, b in [(sky, grass), (grass, stone), (stone, floor)]) >= 40


def test_shaping_favours_nearing_and_facing_a_tower_but_never_outweighs_a_block():
    towers = [(13, 10), (1, 1)]
    away, facing = room(heading=180, towers=towers), room(towers=towers)
    near = room(x=12, towers=towers)
    assert GAME.shaping(away) < GAME.shaping(facing) < GAME.shaping(near)
    assert GAME.shaping(near) < 1 + GAME.shaping(play(near, BREAK))


def test_text_is_a_map():
    rows = GAME.rules.text(play(room(towers=[(12, 10), (1, 10)]), BREAK)).split("\n")
    assert rows[10].replace(" ", "") == "#T........>.o.......#"


def test_random_play_takes_a_third_of_a_block_and_never_enters_one():
    table, agent = LiveGames(GAME, np.arange(2000), np.arange(2000)), Random(GAME)
    while len(batch := table.batch()):
        table.play(batch, agent.act(batch))
        for dx, dy in [(-0.249, -0.249), (-0.249, 0.249), (0.249, -0.249), (0.249, 0.249)]:
            x, y = table.states["x"] + dx, table.states["y"] + dy
            assert not table.states["cells"][np.arange(2000), y.astype(int), x.astype(int)].any()
    assert table.column("blocks").mean() == pytest.approx(0.3, abs=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options", [{}, {"reach": 9, "turn": 12.5, "resolution": 9, "color": True}]
)
def test_compiled_equals_interpreted(options):
    records = []
    for compiled in (True, False):
        game = arena.Game(minecraft(**options))
        game.compiled = compiled
        table, record = LiveGames(game, np.arange(2), np.arange(2)), []
        for actions in np.random.default_rng(0).choice([1, 4, 10, 10, 13, 16, 17], (70, 2)):
            table.play(table.batch(), actions)
            record += [table.states, table.observe(np.arange(2)), table.shaping()]
            record[-3:] = [array.tobytes() for array in record[-3:]]
        records.append(record)
    assert records[0] == records[1]


@pytest.mark.parametrize("option", ["reach", "turn", "max_steps", "resolution"])
@pytest.mark.parametrize("value", [0, 10**7])
def test_options_past_their_limits_are_refused(option, value):
    with pytest.raises(arena.InputError, match=option):
        Signature(minecraft, "minecraft").check({option: value})


def test_the_window_shows_the_same_view_as_the_observation():
    game = arena.Game(minecraft(resolution=80))
    state = room(heading=20, towers=[(14, 11), (15, 13)], game=game)
    state["cells"][11, 14] = world.BROKEN_TOWER
    surface = pygame.Surface(drawing.SIZE)
    drawing.draw(state, surface)
    red, green, blue = pygame.surfarray.array3d(surface).T[:, 3::7, 3::7].astype(int)
    materials = np.array(MATERIALS)[np.digitize(frame(state, game)[0], GREY_BOUNDS)]
    assert (blue[materials == "sky"] > 200).all()
    assert np.mean(materials[green > np.maximum(red, blue) + 20] == "grass") == 1
