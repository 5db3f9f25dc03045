import numpy as np
import pytest
import torch
from PIL import Image

import arena
import toy_games
from arena.store.tensors import load_tensors
from arena_plugins.evolution.world_model.agent import WorldModelAgent
from arena_plugins.evolution.world_model.cma_es import CmaEs
from toy_games import toy

BEACON = toy("beacon")
SMALL = "world-model:latent=3,channels=4x8,lstm=5,population=16,device=cpu"
BRIEF = f"{SMALL},vision_updates=40,dynamics_updates=40"  # 320 steps each.


def mean_score(game, trained):
    return arena.match(game, trained, games=50, jobs=1).standings[0].mean_score


def checkpoint(trained):
    return load_tensors(trained.path.with_suffix(".checkpoint"))[0]


def same(one, other, prefix):
    names = [name for name in one if name.startswith(prefix)]
    assert names
    return all(np.array_equal(one[name], other[name]) for name in names)


def test_it_learns_to_see_to_predict_and_to_play_from_memory(folder):
    learner = f"{SMALL},vision_updates=200,dynamics_updates=400,episodes=4,gif=film.gif"
    assert mean_score(BEACON, arena.train(BEACON, learner, steps=10_000)) == 8

    with Image.open(folder / "film.gif") as film:
        film.seek(2)
        middle = np.asarray(film.convert("L"))[film.height // 2]
    panels = np.array_split(middle, 3)
    real, predicted, dreamed = ([panel[70] > 128, panel[-70] > 128] for panel in panels)
    assert sorted(real) == [False, True]
    assert predicted == dreamed == real


def test_it_learns_continuous_actions():
    game = toy("beacon", "continuous=true")
    assert mean_score(game, arena.train(game, f"{BRIEF},episodes=4", steps=4000)) >= 7


def test_each_stage_resumes_where_it_was_and_leaves_the_earlier_ones_alone(capsys):
    trained = arena.train(BEACON, BRIEF, steps=160)
    saved = [checkpoint(trained)]
    for steps in 320, 161, 1:
        saved.append(checkpoint(arena.train(BEACON, trained.model, resume=True, steps=steps)))
    counters = "vision.adam.0.step", "dynamics.done", "search.generations"
    progress = [[arrays[name] for name in counters] for arrays in saved]
    assert progress == [[20, 0, 0], [40, 20, 0], [40, 40, 1], [40, 40, 2]]
    assert [arrays.get("random.replay.added") for arrays in saved] == [160, 480, None, None]
    assert same(saved[1], saved[3], "vision.")
    assert same(saved[2], saved[3], "dynamics.")
    lines = capsys.readouterr().err
    assert all(words in lines for words in ("vision 50%", "dynamics 50%", "generation 2"))


def test_a_new_controller_can_build_on_another_models_world():
    base = arena.train(BEACON, BRIEF, steps=640)
    learner = f"{SMALL},base={base.path},vision_updates=0,dynamics_updates=0"
    trained = arena.train(BEACON, learner, steps=1, seed=5)
    weights = [arena.load_model(each.path).weights for each in (base, trained)]
    assert same(*weights, "world.")

    with pytest.raises(arena.InputError, match="has lstm=5, not 6"):
        arena.train(BEACON, learner.replace("lstm=5", "lstm=6"), steps=1)
    with pytest.raises(arena.InputError, match=r"\(3, 9, 10\).* does not fit this game"):
        arena.train(toy("spot"), learner, steps=1)
    base.path.unlink()
    arena.train(BEACON, trained.model, resume=True, steps=1)


def test_training_repeats_on_any_number_of_cores_and_touches_nothing_global(folder):
    def outside():
        numpy_state = np.random.get_state()[1:3]  # noqa: NPY002
        return str(numpy_state), torch.get_rng_state().tolist(), torch.get_num_threads()

    before, game = outside(), "minecraft:max_steps=3,resolution=8"
    learner = f"{SMALL},vision_updates=2,dynamics_updates=2,episodes=20"
    one, two = (checkpoint(arena.train(game, learner, steps=2000, jobs=jobs)) for jobs in (1, 2))
    assert one["search.generations"] == 3
    assert same(one, two, "")
    assert outside() == before
    assert [path.name for path in folder.iterdir()] == ["home"]


def test_a_games_state_does_not_depend_on_the_rest_of_its_batch():
    game = arena.Game(toy_games.beacon())
    agent = WorldModelAgent(game, arena.load_model(arena.train(BEACON, BRIEF, steps=1).path))

    def states(chosen):
        batch = arena.Training(game, 0, 1, None).environments(37).batch.where(chosen)
        agent.act(batch)
        agent.act(batch)
        return np.array([memory["lstm"] for memory in batch.memory])

    some = np.arange(37) % 5 == 0
    assert (states(np.ones(37, bool))[some] == states(some)).all()


def climb(search, generations, score=lambda x: -np.abs(x - 3).sum(axis=1)):
    for _ in range(generations):
        search.tell(score(search.ask()))
    return search.mean


def test_a_restored_search_goes_on_exactly():
    rng, twin_rng = np.random.default_rng(0), np.random.default_rng()
    search, twin = CmaEs(400, 16, rng), CmaEs(400, 16, twin_rng)
    climb(search, 5)
    twin.restore(search.arrays())
    twin_rng.bit_generator.state = rng.bit_generator.state
    assert (climb(search, 5) == climb(twin, 5)).all()


def test_equal_scores_leave_the_search_finite_and_a_plateau_is_escaped():
    rng = np.random.default_rng(0)
    assert np.isfinite(climb(CmaEs(3, 8, rng), 300, lambda x: np.zeros(len(x)))).all()
    assert climb(CmaEs(3, 8, rng), 40, lambda x: np.clip(np.abs(x[:, 0]), 20, 30))[0] ** 2 > 400


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        (toy("coin"), "", "needs pictures"),
        (toy("nim"), "", "one player|one-player"),
        (BEACON, "gif=notes.txt", r"should end in \.gif"),
        (BEACON, "gif=absent/film.gif", "there is no folder absent"),
        (BEACON, f"base={__file__}", "is not a model"),
        (BEACON, "population=10000,latent=1024", "past the limit"),
    ],
)
def test_options_that_cannot_work_are_explained(game, options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, f"world-model{options and ':'}{options}", steps=1)
