"""A real `arena serve` on the loopback interface, and the people who use it."""

import contextlib
import os
import re
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

import arena
from arena.bots import sandbox
from tournament.watching import PATIENCE, wait_for

pytest.importorskip("starlette")
needs_sandbox = pytest.mark.skipif(bool(sandbox._lack()), reason=f"needs {sandbox._lack()}")

# Each client would otherwise load the system's certificates, which plain HTTP never uses.
_HTTP = {"timeout": PATIENCE, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}

RANDOM = "def choose(turn):\n    return turn.rng.choice(turn.legal)\n"
BROKEN = "def choose(turn):\n    return 1 / 0\n"
CAREFUL = """
import numpy as np

def wins(stones, cell):
    board = stones.ravel().copy()
    board[cell] = 1
    board = board.reshape(3, 3)
    return 3 in (*board.sum(0), *board.sum(1), board.trace(), np.fliplr(board).trace())

def choose(turn):
    urgent = [cell for side in turn.observation[:2] for cell in turn.legal if wins(side, cell)]
    return urgent[0] if urgent else turn.rng.choice(turn.legal)
"""


class Ladder:
    def __init__(self, folder, *arguments, game="tictactoe", games=40, jobs=1):
        self.folder, self.port, self.organiser_link = Path(folder), 0, None
        self.home, self.log = self.folder / "home", self.folder / "serve.log"
        self.arguments = [game, *arguments, "--name", "club", "--games", games, "--jobs", jobs]
        # Uncompiled rules start sooner, and these games are few.
        self.environment = os.environ | {"ARENA_HOME": str(self.home), "ARENA_COMPILE": "0"}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        assert "Traceback" not in self.log.read_text()

    def start(self):
        with self.log.open("a") as log:
            command = self._command("serve", *self.arguments, "--port", self.port)
            self.process = psutil.Popen(
                command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, stderr=log
            )
        said = b"".join(self.process.stdout.readline() for _ in range(2)).decode()
        assert said, self.log.read_text()
        self.url, *link = re.findall(r"http://\S+", said)
        self.port, self.said = int(self.url.rpartition(":")[2]), said
        self.organiser_link = link[0] if link else self.organiser_link

    def kill(self, children_too=False):
        """With SIGKILL. Whatever it started must then end by itself."""
        family = []
        with contextlib.suppress(psutil.Error):
            family = self.process.children(recursive=True)
        for process in [self.process, *family * children_too]:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.wait()
        self.process.stdout.close()
        wait_for(lambda: not any(map(_is_alive, family)))

    def _command(self, *arguments):
        return [sys.executable, "-m", "arena", *map(str, arguments)]

    def run(self, *arguments, code=0):
        options = {"cwd": self.folder, "env": self.environment, "timeout": 300, "text": True}
        done = subprocess.run(self._command(*arguments), capture_output=True, **options)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr * (code == 2)

    def visitor(self, link=None):
        return Visitor(self.url, link)

    def organiser(self):
        return self.visitor(self.organiser_link)

    def invite(self, *names):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ARENA_HOME", str(self.home))
            return [self.visitor(each.link) for each in arena.invite("club", names)]

    def get(self, path):
        return httpx.get(self.url + path, **_HTTP)

    def standings(self):
        return self.get("/api/standings").json()

    def games_of(self):
        return {each["agent"]: each["games"] for each in self.standings()["standings"]}

    def rested(self, *labels):
        """The standings, once exactly these are rated and no more games are wanted."""

        def rests():
            games = self.games_of()
            return games.keys() == {*labels} and all(games.values()) and self.says("Resting")

        wait_for(rests)
        return self.standings()

    def says(self, text, path="/"):
        return text in self.get(path).text


class Visitor(httpx.Client):
    def __init__(self, url, link):
        super().__init__(base_url=url, **_HTTP)
        self.link, self.token, self.key = link, link and link.partition("#")[2], ""
        if link:
            page = self.post("/join", data={"token": link}, follow_redirects=True).text
            self.key = "".join(re.findall(r'name="key" value="(\w+)"', page)[:1])
            self.headers["Authorization"] = f"Bearer {self.token}"

    def form(self, path, files=None, **fields):
        return self.post(path, data={"key": self.key, **fields}, files=files)

    def send_file(self, content, name="bot.py"):
        return self.post("/api/uploads", params={"name": name}, content=content)

    def enter(self, content, name="bot.py"):
        """Uploads, and waits for the check."""
        path = f"/api/uploads/{self.send_file(content, name).raise_for_status().json()['version']}"
        wait_for(lambda: self.get(path).json()["status"] != "waiting")
        return self.get(path).json()

    def game_links(self, path):
        return re.findall(r'href="(/games/[^"]+)"', self.get(path).text)


def _is_alive(process):
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
