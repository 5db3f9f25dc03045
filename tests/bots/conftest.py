import textwrap
import time
from pathlib import Path

import psutil
import pytest

import arena


@pytest.fixture
def write():
    def write(name, source="def choose(turn): return turn.legal[0]"):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source).lstrip("\n") + "\n", encoding="utf-8")
        return name

    return write


@pytest.fixture
def play():
    """Plays a match, by default against `random`, and returns its exported games."""

    def play(agent, opponent="random", game="connect4", **flags):
        arena.match(game, agent, opponent, **{"games": 2, "jobs": 1, **flags})
        return list(arena.export())

    return play


@pytest.fixture
def finishes(play):
    def finishes(*arguments, **flags):
        games = play(*arguments, **flags)
        assert [game["detail"] for game in games if game["culprit"] is not None] == []
        return games

    return finishes


@pytest.fixture
def forfeits(play):
    """Checks that the bot is blamed for every game and `random` wins, and returns the reason."""

    def forfeits(agent, ending, **flags):
        games = play(agent, **flags)
        assert len(games) >= 2
        for game in games:
            winner = game["players"].index("random")
            assert (game["ending"], game["culprit"]) == (ending, 1 - winner), game["detail"]
            assert game["scores"][winner] == 1
        return games[0]["detail"]

    return forfeits


@pytest.fixture
def survivors():
    """Which of the processes whose ids are in `pids.txt` are still there after a while."""

    def is_alive(process):
        try:
            return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def survivors(patience=0):
        processes = [int(word) for word in Path("pids.txt").read_text().split()]
        assert processes
        deadline = time.monotonic() + patience
        while any(map(is_alive, processes)) and time.monotonic() < deadline:
            time.sleep(0.05)
        return list(filter(is_alive, processes))

    return survivors
