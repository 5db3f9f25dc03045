"""Training on unsound games and slow ones, and with kills, full disks and rival commands."""

import dataclasses
import errno
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import arena
import toy_games
from arena.store import models
from arena.store.tensors import load_tensors, save_tensors
from toy_games import toy

LEARNER = "es-agent:hidden=0,population=4"
MODELS = Path("home/models")


def unsound(name: str):
    """A toy game with a NaN in each observation."""
    rules = getattr(toy_games, name)()

    def observe(state, out):
        rules.observe(state, out)
        out[0] = np.nan

    return dataclasses.replace(rules, observe=observe)


def slow():
    rules = toy_games.nim(stones=60)
    step = lambda state, action: (time.sleep(0.002), rules.step(state, action))  # noqa: E731
    return dataclasses.replace(rules, step=step)


def fails_later():
    """A game that breaks once a model has been saved."""
    rules = toy_games.aim()
    start = lambda state: 1 / 0 if any(MODELS.glob("*.safetensors")) else rules.start(state)  # noqa: E731
    return dataclasses.replace(rules, start=start)


def train(**flags):
    return arena.train(toy("aim"), LEARNER, **{"steps": 100, "save": "mine", "jobs": 1, **flags})


def files():
    return sorted(path.name for path in MODELS.iterdir() if path.suffix != ".snapshots")


@pytest.mark.parametrize(
    ("game", "learner"),
    [
        *(("recall", learner) for learner in ("rl-mlp", "ddqn", "drqn", "q-table", "ga-agent")),
        *(("aim", learner) for learner in ("es-agent", "cns-agent", "td3", "ppo")),
        ("nim", "alphazero:simulations=4"),
    ],
)
def test_a_nan_in_an_observation_stops_every_learner(game, learner):
    with pytest.raises(arena.ArenaError, match=r"observation\[0\] is nan"):
        arena.train(f"{__file__}:unsound,name={game}", learner, steps=300, jobs=1)
    assert arena.listing("models") == []


def test_a_model_with_a_nan_is_neither_saved_nor_played():
    path = train().path
    model = arena.load_model("mine")
    model.weights["weights"][0] = np.nan
    with pytest.raises(arena.ArenaError, match="holds a NaN"):
        model.save(Path("other.safetensors"))
    save_tensors(path, model.weights, load_tensors(path)[1])  # As a release could have.
    with pytest.raises(arena.InputError, match=r"mine cannot play: its array .* holds a NaN"):
        arena.match(toy("aim"), "mine")


def test_a_time_budget_bounds_validation_and_a_run_that_learned_nothing_says_so(
    monkeypatch, capsys
):
    monkeypatch.setattr("arena.training.loop._LEAST_VALIDATION_SECONDS", 0.2)
    monkeypatch.setattr("arena.training.validation._REPORT_SECONDS", 0.05)
    monkeypatch.setattr("arena.training.validation._LONG_SECONDS", 0.05)
    learner = "alphazero:width=8,blocks=1,simulations=8,games=2,device=cpu"
    trained = arena.train(f"{__file__}:slow", learner, time=0.1, jobs=1)
    (interval,) = trained.info.curve
    assert interval.score is None
    assert interval.seconds >= 0.2  # Validation is counted.
    assert "no validation score" in str(trained)
    notices = capsys.readouterr().err
    assert "Validation is slow" in notices
    assert "the model has learned nothing" in notices


KILLED = """
import os, sys, arena, safetensors.numpy
save, saves = safetensors.numpy.save_file, []
def save_and_die(*arguments, **options):
    save(*arguments, **options)
    saves.append(1)
    if len(saves) == int(sys.argv[1]):
        os._exit(9)
safetensors.numpy.save_file = save_and_die
arena.train(sys.argv[2], sys.argv[3], steps=100, save="mine", jobs=1)
"""


@pytest.mark.parametrize("saves", [1, 2])
def test_after_a_kill_at_the_first_save_the_same_command_works(saves):
    killed = subprocess.run([sys.executable, "-c", KILLED, str(saves), toy("aim"), LEARNER])
    assert killed.returncode == 9
    assert train().model == "mine"
    assert files() == ["mine.checkpoint", "mine.safetensors"]


@pytest.mark.parametrize("suffix", [".checkpoint", ".safetensors"])
def test_after_a_full_disk_at_the_first_save_the_same_command_works(monkeypatch, suffix):
    def replace(partial, path):
        if path.suffix == suffix:
            raise OSError(errno.ENOSPC, "No space left on device")
        partial.replace(path)

    with monkeypatch.context() as patch:
        patch.setattr("arena.files._replace", replace)
        with pytest.raises(arena.ArenaError, match="No space left"):
            train()
    assert files() == []
    assert train().model == "mine"


def test_the_empty_file_that_a_release_left_blocks_nothing():
    MODELS.mkdir(parents=True)
    (MODELS / f"mine{models.SUFFIX}").touch()
    assert train().model == "mine"


def test_a_second_command_cannot_resume_a_model_in_training(cli):
    train()
    command = cli.command("train", toy("aim"), "mine", "--resume", "--time", "20s", "--jobs", 1)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        try:
            next(line for line in first.stderr if "steps" in line)
            with pytest.raises(arena.InputError, match="another command is training the model"):
                train(resume=True)
        finally:
            first.kill()
    assert train(resume=True).model == "mine"


def test_another_models_checkpoint_is_refused():
    train(), train(save="other", seed=1)
    shutil.copy(MODELS / "other.checkpoint", MODELS / "mine.checkpoint")
    with pytest.raises(arena.InputError, match="belongs to another model"):
        train(resume=True)


def test_an_error_names_the_model_already_saved(capsys):
    with pytest.raises(arena.GameFault):
        arena.train(f"{__file__}:fails_later", LEARNER, steps=4000, save="mine", jobs=1)
    assert "The model mine is as it was last saved" in capsys.readouterr().err
