import pytest


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    """Checks play for as long as they are allowed to."""
    monkeypatch.setattr("arena.checks.game._PLAYING_SECONDS", 0.1)
    monkeypatch.setattr("arena.checks.game._MOST_MOVES", 200)
    monkeypatch.setattr("arena.checks.agent._MOST_ROUNDS", 3)
