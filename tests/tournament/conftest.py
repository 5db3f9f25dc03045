import json
import os
import subprocess

import pytest

import arena
from arena.plugins.registry import registry
from tournament.watching import Signals, install_probe


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return install_probe(tmp_path_factory.mktemp("site"))


@pytest.fixture(autouse=True)
def probe_plugin(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    registry.cache_clear()
    yield
    registry.cache_clear()


@pytest.fixture
def signals(folder):
    return Signals(folder / "signals")


@pytest.fixture(autouse=True)
def plain_python(monkeypatch):
    """The probe's games are not compiled, and each process starts sooner without Numba."""
    monkeypatch.setenv("ARENA_COMPILE", "0")


@pytest.fixture
def start(cli):
    """Starts the `arena` command in a process group of its own, as a shell does."""
    started = []

    def start(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(cli.command(*arguments), start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def heard(folder):
    """Returns the games that the plugin has heard of since the last call."""
    path = folder / "heard-games"
    path.touch()

    def heard():
        lines = path.read_text().splitlines()
        path.write_text("")
        return [json.loads(line) for line in lines]

    return heard


@pytest.fixture
def model_of():
    """Saves a barely trained model as `mine`, and returns its path."""
    return lambda game: arena.train(game, "habit", steps=1, save="mine", jobs=1).path
