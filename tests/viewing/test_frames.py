import numpy as np
import pytest

import arena


def episodes(folder):
    return [dict(np.load(path)) for path in sorted(folder.iterdir())]


def test_frames_are_what_the_agent_saw_and_did(folder, uncompiled):
    seen = []

    def wander(turn):
        seen.append(turn.observation.copy())
        return turn.rng.integers(18)

    game = "minecraft:max_steps=30,reach=30"
    arena.match(game, wander, games=1, jobs=1, frames=folder / "frames")
    (episode,), (line,) = episodes(folder / "frames"), arena.export()
    assert episode["observations"].shape == (31, 1, 32, 32)
    assert np.array_equal(episode["observations"][:-1], seen)
    assert episode["actions"].tolist() == line["actions"]
    assert episode["rewards"].sum() == pytest.approx(line["scores"][0]) != 0
    assert (episode["terminated"], episode["truncated"]) == (False, True)


def test_two_players_get_a_reward_each(cli, folder):
    cli("match", "connect4", "random", "--games", 4, "--jobs", 1, "--frames", "frames")
    for episode, line in zip(episodes(folder / "frames"), arena.export(), strict=True):
        moves = np.arange(len(line["actions"]))
        assert not episode["rewards"][:-1].any()
        assert episode["rewards"][-1].tolist() == line["scores"]
        assert np.array_equal(episode["players"][:-1], moves % 2)
        assert episode["legal"][moves, episode["actions"]].all()
        assert episode["terminated"]


def test_a_forfeit_before_any_action_leaves_one_observation(race, folder):
    arena.match("race.py:steered=true", lambda turn: None, games=1, jobs=1, frames="frames")
    (episode,) = episodes(folder / "frames")
    assert (episode["observations"].shape, episode["actions"].shape) == ((1, 2), (0, 2))
    assert episode["ending"] == "illegal"


@pytest.mark.parametrize("target", ["frames", "frames/episode-000000.npz"])
def test_nothing_is_overwritten_and_no_game_is_played_in_vain(race, folder, target):
    mine = folder / "frames" / "episode-000000.npz"
    mine.parent.mkdir()
    mine.write_text("mine")
    with pytest.raises(arena.InputError, match="frames"):
        arena.match(race, "random", frames=target)
    assert mine.read_text() == "mine"
    assert arena.listing("runs") == []
