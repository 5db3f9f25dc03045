import contextlib

import numpy as np
import pytest
import typer
from gymnasium.spaces import Box, Discrete

import arena
from arena.cli.main import app
from toy_games import toy

# Nothing is learned during the warm-up, so the new model must still be the old one.
IDLE = "warm_up=100000"
SMALL = "hidden=8,batch_size=32,reuse=2,warm_up=100,memory=2000,device=cpu"


def gauge(middle: float = 0, levels: int = 0):
    """Shows a number near `middle`, or one of some whole `levels`. Action 1 scores, twice."""

    def step(state, action):
        state["score"][0] += action
        state["done"] = state["steps"] == 1

    def observe(state, out):
        out[0] = state["shown"]

    return arena.Rules(
        players=1,
        actions=Discrete(2),
        observation=Box(0, levels, (1,), np.int8) if levels else Box(-100, 100, (1,)),
        start=lambda state: state.update(shown=middle + arena.random_float(state)),
        step=step,
        observe=observe,
    )


GAUGE = f"{__file__}:gauge"


def latest_weights(trained):
    """The model's own may be earlier ones."""
    snapshot = (
        trained.path.with_suffix(".snapshots") / f"{trained.info.curve[-1].steps}.safetensors"
    )
    return arena.load_model(snapshot).weights


def assert_same_weights(old, new):
    before, after = arena.load_model(old.path).weights, latest_weights(new)
    assert before.keys() == after.keys()
    for name in before:
        assert after[name] == pytest.approx(before[name], rel=1e-6, abs=1e-6), name


@pytest.mark.parametrize(
    ("game", "learner", "options", "idle"),
    [
        (GAUGE, "ddqn", SMALL, IDLE),
        (GAUGE, "dqn", f"{SMALL},dueling=false", IDLE),
        (GAUGE, "drqn", f"{SMALL},lstm=4", IDLE),
        (toy("spot"), "cnn-player", f"{SMALL},encoder=autoencoder,vision_updates=2", IDLE),
        (GAUGE, "rl-mlp", "hidden=8,memory=2000", "learning_rate=1e-12"),
        (GAUGE, "es-agent", "population=4", "learning_rate=1e-12,weight_decay=0"),
        (toy("spot"), "ppo", "games=4,rollout=64,hidden=4,device=cpu", "learning_rate=1e-12"),
        (toy("nim"), "alphazero", "width=4,games=2,simulations=2", "reuse=0.0001"),
    ],
    ids=lambda value: value if "=" not in value and ":" not in value else "",
)
def test_a_new_model_begins_as_the_old_one_and_keeps_its_scaling(game, learner, options, idle):
    old = arena.train(game, f"{learner}:{options}", steps=4 if learner == "alphazero" else 300)
    variant = f"{GAUGE},middle=50" if game == GAUGE else game
    new = arena.train(variant, f"{learner}:{idle}", start_from=old, steps=1, seed=1)
    assert_same_weights(old, new)
    old.path.rename(kept := old.path.with_name("kept"))
    resumed = arena.train(variant, new, resume=True, steps=1)
    kept.rename(old.path)
    assert_same_weights(old, resumed)


@pytest.mark.parametrize(("learner", "array"), [("q-table", "values"), ("td-agent", "weights")])
def test_a_table_keeps_what_the_new_game_never_shows(learner, array):
    def values(trained):
        return latest_weights(trained)[array]

    old = arena.train(f"{GAUGE},levels=9", learner, steps=1)
    game = f"{GAUGE},levels=9,middle=5"
    fresh = arena.train(game, learner, steps=1)
    new = arena.train(
        game, arena.train(game, learner, start_from=old, steps=1), resume=True, steps=1
    )
    assert np.count_nonzero(values(new)) > np.count_nonzero(values(fresh))


def test_the_old_model_is_untouched_and_the_new_one_says_where_it_began(folder):
    old = arena.train(GAUGE, f"ddqn:{SMALL},gamma=0.5", steps=1, save="old")
    files = {path: path.read_bytes() for path in old.path.parent.rglob("*") if path.is_file()}
    line = ["train", GAUGE, "ddqn:reuse=1", "--from", "old@256", "--steps", "1", "--save", "new"]
    for more in [], ["--resume"]:
        typer.main.get_command(app)(line + more, standalone_mode=False)
    assert {path: path.read_bytes() for path in files} == files
    info = arena.load_model("new").info
    assert (info.started_from, info.curve[-1].steps) == ("old@256", 512)
    assert (info.options["gamma"], info.options["reuse"]) == (0.5, 1)
    assert "--from old@256" in info.command
    with pytest.raises(arena.InputError, match="cannot resume 'old': it did not start from new"):
        arena.train(GAUGE, "old", resume=True, start_from="new", steps=1)
    assert arena.train(GAUGE, "ddqn", start_from=old.path, steps=1).model not in ("old", "new")


def test_what_does_not_fit_is_refused_and_leaves_no_model():
    game = f"{GAUGE},levels=3"
    arena.train(game, f"ddqn:{SMALL},encoding=one-hot", steps=1, save="old")
    arena.train(toy("aim"), "td3:hidden=4,memory=1000", steps=1, save="actor")
    for new_game, learner, model, message in [
        (toy("nim"), "ddqn", "old", r"from 'old': .* with observations \(1,\) and actions 2, not"),
        (game, "rl-mlp", "old", "a model of ddqn, not of rl-mlp"),
        (game, "ddqn:hidden=9", "old", "its hidden was 8, not 9"),
        (f"{GAUGE},levels=4", "ddqn", "old", "its array 'weights' has the shape"),
        (game, "ddqn:consolidation=ewc", "old", "was trained with consolidation=none"),
        (game, "ddqn", "olf", "unknown model 'olf'; did you mean 'old'"),
        (game, "ddqn", "old@7", "has no snapshot '7'"),
        (game, "ddqn", "old@all", "one snapshot"),
        (game, "ddqn", "lost.safetensors", "lost.safetensors"),
        (toy("aim"), "td3", "actor", "td3 cannot take on another model's weights"),
    ]:
        with pytest.raises(arena.InputError, match=message):
            arena.train(new_game, learner, start_from=model, steps=1)
    assert {each["name"] for each in arena.listing("models")} == {"old", "actor"}


@pytest.mark.parametrize(
    ("before", "now", "prioritised"),
    [
        ("actors=0", "actors=1", 0.6),
        ("actors=0", "actors=1,prioritised=0", 0),
        ("prioritised=0.3", "actors=1", 0.3),
        ("actors=1,prioritised=0", "actors=2", 0),
    ],
)
def test_a_default_that_depends_on_another_option_follows_it(before, now, prioritised, monkeypatch):
    monkeypatch.setattr(  # So that the actors play in this process.
        "arena.api.training.training_processes", lambda *_: contextlib.nullcontext()
    )
    old = arena.train(GAUGE, f"ddqn:hidden=8,memory=2000,games=2,{IDLE},{before}", steps=1)
    new = arena.train(GAUGE, f"ddqn:{now}", start_from=old, steps=1)
    assert (new.info.options["prioritised"], new.info.options["hidden"]) == (prioritised, "8")
