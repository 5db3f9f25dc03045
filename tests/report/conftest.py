import pytest

import arena
from tournament.watching import PATIENCE

TOYS = """
import numpy as np
from gymnasium.spaces import Box, Discrete

import arena


def start(state):
    state["sticks"] = 10


def legal(state, mask):
    mask[: state["sticks"]] = True


def step(state, action):
    state["sticks"] -= action + 1
    if state["sticks"] == 0:
        state["score"][:] = (1, -1) if state["player"] == 0 else (-1, 1)
        state["done"] = True
    state["player"] = 1 - state["player"]


def observe(state, out):
    out[0] = state["sticks"]


def draw(state, surface):
    for stick in range(state["sticks"]):
        surface.fill("white", (10 + 20 * stick, 10, 10, 40))


def describe(state, last, out):
    out[: state["sticks"]] = 1


CELLS = [(10 + 20 * stick, 10, 10, 40) for stick in range(10)]
BOARDS = {
    "board": arena.Board(CELLS, describe),
    "blind": arena.Board(CELLS, lambda state, last, out: None),
    "narrow": arena.Board(CELLS[:5], describe),
    "wide": arena.Board([(200, 0, 40, 40)], describe),
}


def game(looks: str = "draw"):
    return arena.Rules(
        players=2,
        actions=Discrete(3),
        observation=Box(0, 10, (1,)),
        start=start,
        legal=legal,
        step=step,
        observe=observe,
        text=(lambda state: "<i>" + "|" * state["sticks"]) if looks == "text" else None,
        draw={"text": None, "broken": lambda state, surface: 1 / 0}.get(looks, draw),
        board=BOARDS.get(looks),
        canvas=(220, 60),
    )


def roll(state, action):
    state["score"][0] += arena.random_int(state, 6) * action


def draw_noise(state, surface):
    import pygame

    pixels = np.random.default_rng(state["steps"]).integers(0, 256, (*surface.size, 3))
    pygame.surfarray.blit_array(surface, pixels)


def dice(rolls: int = 3, noise_from: int = 10**9, fps: float | None = None):
    return arena.Rules(
        players=1,
        actions=Discrete(3),
        observation=Box(0, 1, (1,)),
        start=lambda state: None,
        step=roll,
        observe=lambda state, out: None,
        max_steps=rolls,
        stats=lambda state: {"half": state["score"][0] / 2},
        draw=lambda state, surface: state["steps"] >= noise_from and draw_noise(state, surface),
        canvas=(150, 150),
        fps=fps,
    )


def hands():
    def show(state, action):
        if state["player"] == 1:
            lead = (state["first"] - action + 1) % 3 - 1
            state["score"][:], state["done"] = (lead, -lead), True
        state["first"], state["player"] = action, 1

    return arena.Rules(
        players=2,
        actions=Discrete(3),
        observation=Box(0, 1, (1,)),
        start=lambda state: None,
        step=show,
        observe=lambda state, out: None,
    )
"""


@pytest.fixture(autouse=True)
def toys(folder):
    """Third parties' games: the last stick wins; `dice`; and `hands`, or rock-paper-scissors."""
    (folder / "toys.py").write_text(TOYS)
    return folder / "toys.py"


def expert(turn):
    spare = int(turn.observation[0]) % 4
    return spare - 1 if spare else 0


def careless(turn):
    if turn.observation[0] == 7:
        raise ValueError("seven is <b>unlucky</b>")
    return 0


@pytest.fixture
def play_sticks():
    def play(looks="draw", games=20):
        agents = [expert, "random", careless]
        return arena.league(f"toys.py:looks={looks}", agents, games=games, name="club", jobs=1)

    return play


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails on any console message, error, alert or request."""
    context, troubles = browser.new_context(), []
    context.set_default_timeout(PATIENCE * 1000)

    def open_report(path, address="", width=1280):
        page, url = context.new_page(), path.absolute().as_uri()
        page.set_viewport_size({"width": width, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, troubles.append)
        page.on(
            "request", lambda sent: sent.url.startswith((url, "data:")) or troubles.append(sent)
        )
        page.goto(url + address)
        return page

    yield open_report
    context.close()
    assert troubles == []
