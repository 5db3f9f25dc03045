"""An agent that cannot play just now stops the run, and nobody loses a game."""

import shlex
import sys
from pathlib import Path

import pytest

import arena

BOT = """
    import os, arena
    def choose(turn):
        if "DOWN" in os.environ and turn.observation.sum() > 8:
            raise arena.AgentUnavailable("the server is down")
        return turn.legal[-1]
"""
PROGRAM = """
    import json, os, sys
    for message in map(json.loads, sys.stdin):
        if message["type"] == "hello":
            print('{"ready": true}')
        elif message["type"] == "turn" and "DOWN" in os.environ:
            print('{"unavailable": "the server is down"}')
        elif message["type"] == "turn":
            print(json.dumps({"action": message["legal"][-1]}))
"""


@pytest.mark.parametrize("kind", ["function", "bot", "program"])
def test_the_run_stops_and_resumes_as_if_unbroken(write, finishes, monkeypatch, capsys, kind):
    write("ann.py", BOT), write("ann.txt", PROGRAM)
    names = {}
    exec(Path("ann.py").read_text(), names)
    program = f"exe:{shlex.quote(sys.executable)} -Su ann.txt"
    agents = {"ann": {"function": names["choose"], "bot": "ann.py", "program": program}[kind]}
    agents["random"] = "random"

    def league(name):
        arena.league("connect4", agents, games=8, name=name, jobs=1)
        return list(arena.export(name))

    monkeypatch.setenv("DOWN", "1")
    with pytest.raises(arena.AgentUnavailable, match="ann is unavailable: the server is down"):
        league("class")
    assert "repeat the command with --name class" in capsys.readouterr().err
    monkeypatch.delenv("DOWN")
    games = league("class")
    assert games == league("unbroken")
    assert {game["culprit"] for game in games} == {None}
