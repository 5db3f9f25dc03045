import importlib.util
import subprocess
import sys

import numpy as np
import pygame
import pytest

import arena
from arena_games.flappy import flappy
from arena_games.ple import ple
from arena_games.ple.episode import Episode
from arena_games.ple.options import GAMES

needs_ple = pytest.mark.skipif(
    importlib.util.find_spec("ple") is None,
    reason="the PyGame Learning Environment is not on PYTHONPATH",
)


def begin(rules, *seeds):
    game = arena.Game(rules)
    return game, arena.start_states(game, np.array(seeds))


def observed(game, state):
    (out,) = game.blank_observations(1)
    game.observe(state, out)
    return out


def aim_for_the_gap(turn):
    y, speed, *_ = turn.observation
    return int(y + speed > turn.observation[4] - 32)


def test_without_ple_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ple", None)
    with pytest.raises(arena.InputError, match=r"ntasfi/PyGame-Learning-Environment.*PYTHONPATH"):
        arena.match("ple:FlappyBird", "random")


@needs_ple
@pytest.mark.parametrize("name", GAMES)
def test_every_game_plays_and_verifies(name):
    result = arena.match(f"ple:{name},max_steps=60", "random", games=3, jobs=1)
    assert result.to_dict()["standings"][0]["forfeits"] == 0
    assert arena.verify()


@needs_ple
@pytest.mark.parametrize("name", GAMES)
def test_an_episode_depends_on_its_seed_alone(name):
    def film(*seeds):
        game, states = begin(ple(name, observation="pixels"), *seeds)
        frames = []
        for step in range(25):
            for index, state in enumerate(states):
                game.step(state, (step // 3 + len(seeds) - index) % game.action_count)
            frames.append(observed(game, states[-1]))
        return np.array(frames)

    alone = film(1)
    assert np.array_equal(film(2, 3, 1), alone)
    assert not np.array_equal(film(2), alone)


@needs_ple
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", sorted({*GAMES} - {"RaycastMaze"}))  # It needs an old NumPy.
def test_the_bridge_agrees_with_ple_on_its_own_display(name, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    from ple import PLE, games

    game = getattr(games, name)()
    original = PLE(game, rng=np.random.RandomState([7, 0]))
    original.reset_game()
    episode, keys = Episode(name, {}, 7, {}), [None, *game.actions.values()]
    try:
        for action in np.random.default_rng(0).integers(len(keys), size=40):
            original.act(keys[action])
            episode.act(action)
            assert episode.game.getScore() == original.score()
        assert np.array_equal(pygame.surfarray.array3d(episode.screen()), original.getScreenRGB())
    finally:
        pygame.display.quit()


@needs_ple
def test_flappy_bird_is_seen_and_steered_as_flappy_is():
    (theirs, (bird,)), (ours, (twin,)) = begin(ple("FlappyBird"), 0), begin(flappy(), 0)
    twin["pipe_top"][:2] = observed(theirs, bird)[[3, 6]]
    for step in range(40):
        assert observed(theirs, bird).tolist() == observed(ours, twin).tolist()
        theirs.step(bird, int(step % 15 == 14))
        ours.step(twin, int(step % 15 == 14))
    assert theirs.rules.same_as == "flappy"


@needs_ple
def test_pipes_can_be_capped():
    arena.match("ple:FlappyBird,max_pipes=2,pipe_gap=200", aim_for_the_gap, games=2, jobs=1)
    for line in arena.export():
        assert (line["ending"], line["scores"], line["stats"]) == ("limit", [2], {"pipes": 2})


@needs_ple
@pytest.mark.parametrize(
    ("game", "advice"),
    [
        ("ple", "there are Catcher"),
        ("ple:Flappy", "did you mean 'FlappyBird'"),
        ("ple:FlappyBird,pipegap=9", "did you mean 'pipe_gap'"),
        ("ple:Catcher,max_step=9", "did you mean 'max_steps'"),
        ("ple:Catcher,width=1", "width=1"),
        ("ple:FlappyBird,height=48", "cannot make ple:FlappyBird with height=48"),
        ("ple:Catcher,max_pipes=1", "no pipes"),
        ("ple:RaycastMaze,observation=state", "observation=pixels"),
    ],
)
def test_bad_options_are_explained(game, advice):
    with pytest.raises(arena.InputError, match=advice):
        arena.match(game, "random")


@needs_ple
def test_loading_prints_nothing_and_starts_no_display():
    script = (
        "import arena_games.ple, pygame, sys\n"
        "arena_games.ple.ple('FlappyBird')\n"
        "assert not pygame.display.get_init() and 'ple' not in sys.modules\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
