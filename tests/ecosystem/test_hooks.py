"""Plugins are called as pluggy documents it, and may add commands."""

import os
import sys
import textwrap
from importlib.metadata import entry_points

import pytest

from arena.plugins.registry import Registry

HEARS = """
@arena.hookimpl({})
def arena_run_finished(result):
    result["heard"].append(__name__)
"""
COMMANDS = """
@arena.hookimpl
def arena_commands():
    return [
        arena.CommandSpec("greet", "greeting:greet", "Say hello."),
        arena.CommandSpec("heavy", "not_installed:command", "Needs more."),
        arena.CommandSpec("league", "greeting:greet"),
    ]
"""


@pytest.fixture
def install(folder, monkeypatch):
    """Lays out each source as a plugin, as pip would, and returns a registry of those alone."""

    def install(**sources):
        for name, source in sources.items():
            info = folder / "site" / f"{name}-1.dist-info"
            info.mkdir(parents=True)
            (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
            (info / "entry_points.txt").write_text(f"[arena]\n{name} = {name}\n")
            (folder / "site" / f"{name}.py").write_text(f"import arena\n{textwrap.dedent(source)}")
            sys.modules.pop(name, None)
        monkeypatch.syspath_prepend(folder / "site")
        monkeypatch.setenv("PYTHONPATH", str(folder / "site"), prepend=os.pathsep)
        return Registry(point for point in entry_points(group="arena") if point.name in sources)

    return install


def heard(registry):
    result = {"heard": []}
    registry.call("arena_run_finished", result=result)
    return result["heard"]


def test_tryfirst_runs_first_and_trylast_last(install):
    marks = {"p1": "trylast=True", "p2": "", "p3": "", "p4": "tryfirst=True"}
    registry = install(**{name: HEARS.format(mark) for name, mark in marks.items()})
    assert heard(registry) == ["p4", "p2", "p3", "p1"]


@pytest.mark.parametrize("mark", ["wrapper=True", "hookwrapper=True"])
def test_a_wrapper_runs_around_the_others(install, mark):
    wrapper = f"""
    @arena.hookimpl({mark})
    def arena_run_finished(result):
        result["heard"].append("before")
        answers = yield
        result["heard"].append("after")
        return answers
    """
    assert heard(install(p1=HEARS.format(""), p2=wrapper)) == ["before", "p1", "after"]


def test_a_wrapper_can_change_what_is_offered(install):
    offer = """
    @arena.hookimpl
    def arena_games():
        return [arena.GameSpec("kept", "a:b"), arena.GameSpec("hidden", "a:b")]
    """
    wrapper = """
    @arena.hookimpl(wrapper=True)
    def arena_games():
        (specs,) = yield
        return [specs[:1], [arena.GameSpec("added", "a:b")]]
    """
    games = install(p1=offer, p2=wrapper).games
    assert [(plugin.name, spec.name) for plugin, spec in games] == [("p1", "kept"), ("p2", "added")]


@pytest.mark.parametrize("body", ["1 / 0; yield", "yield; 1 / 0"])
def test_a_wrapper_that_fails_harms_no_other_plugin(install, capsys, body):
    wrapper = f"@arena.hookimpl(wrapper=True)\ndef arena_run_finished(result): {body}"
    assert heard(install(p1=HEARS.format(""), p2=wrapper)) == ["p1"]
    assert "'p2' from p2 1 failed in arena_run_finished: Zero" in capsys.readouterr().err


def test_a_plugins_command_is_imported_only_when_it_is_used(install, folder, cli):
    install(p1=COMMANDS)
    source = "def greet(name: str, times: int = 1):\n    print(f'Hello, {name}. ' * times)\n"
    (folder / "site" / "greeting.py").write_text(source)
    assert cli("greet", "Ann", "--times", 2).stdout.split() == ["Hello,", "Ann."] * 2
    usage = cli("--help")
    assert "Say hello." in usage.stdout
    assert "Needs more." in usage.stdout
    assert "Left out the command 'league'" in usage.stderr
    assert "No module named 'not_installed'" in cli("heavy", code=1).stderr
    assert "Play every agent" in cli("league", "--help").stdout
