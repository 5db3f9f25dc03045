import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from tournament.watching import PATIENCE

RACE = """
import numpy as np
from gymnasium.spaces import Box, Discrete

import arena


def start(state):
    state["place"] = arena.random_int(state, 3)


def step(state, action):
    state["place"] += 1
    state["score"][0] += float(np.sum(action))


def observe(state, out):
    out[:] = state["place"] % 256


def game(length: int = 5, looks: str = "nothing", steered: bool = False):
    return arena.Rules(
        players=1,
        actions=Box(-1, 1, (2,)) if steered else Discrete(3),
        observation=Box(0, 255, (1, 32, 32), np.uint8) if looks == "pixels" else Box(0, 255, (2,)),
        start=start,
        step=step,
        observe=observe,
        max_steps=length,
        text=(lambda state: "-" * state["place"] + ">") if looks == "text" else None,
        draw={"noise": draw_noise, "dot": draw_dot, "broken": lambda *_: 1 / 0}.get(looks),
        canvas=(320, 240) if looks == "noise" else (100, 60),
    )


def draw_noise(state, surface):
    import pygame

    pixels = np.random.default_rng(state["steps"]).integers(0, 2, (*surface.size, 3)) * 200
    pygame.surfarray.blit_array(surface, pixels + np.arange(surface.height)[:, None] % 31)


def draw_dot(state, surface):
    surface.fill("red", (state["steps"] % 90, 20, 10, 10))
"""


@pytest.fixture
def race(folder):
    """A one-player game in a local file, whose options choose how much of it can be seen."""
    (folder / "race.py").write_text(RACE)
    return "race.py"


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    """No test opens a window on the developer's own screen."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


@pytest.fixture(scope="session")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("windows are tested with Xvfb and xdotool, which are not installed")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x1024x24", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()


class Desk:
    """One `arena` command in a real window, whose title tells what it is showing."""

    def __init__(self, display):
        self.env = os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
        self.process = None

    def open(self, *arguments):
        command = [sys.executable, "-m", "arena", *map(str, arguments)]
        self.process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True)
        self.until(self._find_titled_window)
        self._xdotool("windowfocus", "--sync", self.window)

    def title(self):
        return self._xdotool("getwindowname", self.window)

    def shows(self, pattern):
        return self.until(lambda: re.search(pattern, self.title()), self.title)

    def press(self, *keys):
        self._xdotool("key", *keys)

    def hold(self, *keys):
        self._xdotool("keydown", *keys)

    def let_go(self, *keys):
        self._xdotool("keyup", *keys)

    def click(self, x, y):
        self._xdotool("mousemove", "--window", self.window, x, y, "click", 1)

    def resize(self, width, height):
        self._xdotool("windowsize", "--sync", self.window, width, height)

    def size(self):
        found = re.search(r"(\d+)x(\d+)", self._xdotool("getwindowgeometry", self.window))
        return int(found[1]), int(found[2])

    def close(self):
        """Returns what the command printed."""
        self.press("Escape")
        printed, _ = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0
        return printed

    def _find_titled_window(self):
        self.window = self._xdotool("search", "--onlyvisible", "--class", ".")
        return self.window and " - " in self.title()

    def _xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout.strip()

    def until(self, look, explain=lambda: "no window"):
        started = time.monotonic()
        while not (seen := look()):
            assert self.process.poll() is None, "the command ended"
            waited = time.monotonic() - started
            assert waited < PATIENCE, explain()
            time.sleep(min(0.03 + waited / 10, 0.3))  # Each look starts a process.
        return seen


@pytest.fixture
def desk(display):
    desk = Desk(display)
    yield desk
    if desk.process:
        desk.process.kill()
        desk.process.communicate()
