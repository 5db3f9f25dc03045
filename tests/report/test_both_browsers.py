"""Panels, history, search and replays, in Chromium and in Firefox."""

import base64
import io
import shutil

import numpy as np
import pygame
import pytest
from PIL import Image

import arena
from arena.testing import load_game
from arena.views import captions
from arena.views.moments import stored_moments
from arena.views.painter import Painter
from report_tabs import ChromiumTab, firefox_tab

TITLES = "[...document.querySelectorAll('dialog[open]')].map(panel => panel.ariaLabel)"
CAPTION = "document.querySelector('.caption').textContent"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("needs Firefox: apt-get install firefox-esr")
    with firefox_tab(executable, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("visit"))
    else:
        tab = request.getfixturevalue("firefox")
        tab.troubles.clear()
        yield tab
        assert tab.troubles == []


def seen(selector):
    shown = f"[...document.querySelectorAll({selector!r})].filter(each => each.checkVisibility())"
    return f"{shown}.map(each => each.textContent.trim())"


def test_back_and_escape_each_close_one_panel_also_after_a_reload(play_sticks, tab):
    play_sticks(games=2)
    tab.open(arena.report(replays=0), "#agent/expert")
    tab.click("dialog a[href='#pairing/expert/random']")
    tab.click("dialog a[href='#agent/random']")
    tab.click("dialog a[href='#pairing/random/careless']")
    titles = ["expert", "expert v random", "random", "random v careless"]
    tab.until(TITLES, titles)
    tab.reload()
    tab.until(TITLES, titles)
    tab.press("Escape")
    tab.until(f"[location.hash, {TITLES}]", ["#agent/random", titles[:3]])
    tab.value("history.back()")
    tab.until(TITLES, titles[:2])
    tab.value("history.forward()")
    tab.until(TITLES, titles[:3])
    tab.click("dialog [aria-label=Close]")
    tab.until(TITLES, titles[:2])
    for _ in range(3):  # One more than there are panels.
        tab.press("Escape")
    tab.until(f"[document.title, location.hash, {TITLES}]", ["club · Arena", "", []])

    tab.click("#theme")
    theme = tab.value("getComputedStyle(document.body).backgroundColor")
    tab.reload()
    tab.until("getComputedStyle(document.body).backgroundColor", theme)
    tab.click("#theme")
    assert tab.value("getComputedStyle(document.body).backgroundColor") != theme


def test_links_survive_a_late_entry_and_dead_ones_say_so(tab):
    agents = {"zoë/2 #1": "random", "cheat": lambda turn: 9}
    arena.league("toys.py:looks=board", agents, games=2, name="club", jobs=1)
    line = next(arena.export())
    arena.league("toys.py:looks=board", agents | {"abe": "random"}, games=2, name="club", jobs=1)
    tab.open(arena.report(), f"#game/{line['id']}")
    tab.until(seen("dialog code"), [f"arena replay club {line['id']}"])
    tab.until(seen("dialog [data-slot=detail]"), [line["detail"]])
    tab.value("location.hash = '#pairing/zo%C3%AB%2F2%20%231/cheat'")
    tab.until(seen("dialog td:nth-child(2)"), ["Woncheat forfeited (illegal)"] * 2)
    for address, words in [
        ("#agent/gone", "No agent here is called “gone”"),
        ("#pairing/cheat/gone", "No agent here is called “gone”"),
        ("#game/0123456789ab-0-0", "no game with the id"),
        ("#agent-1", "goes by a rank"),
        ("#agent/zo%C3", "damaged"),
    ]:
        tab.value(f"location.hash = {address!r}")
        tab.until(f"{seen('[data-slot=reason]')}.at(-1)?.includes({words!r})", True)


@pytest.mark.parametrize(
    ("tab", "name"), [("chromium", "othello:size=4"), ("firefox", "connect4")], indirect=["tab"]
)
def test_any_game_of_a_board_game_looks_as_it_is_drawn(name, tab, monkeypatch, uncompiled):
    monkeypatch.setattr("arena.views.report.boards._BATCH_POSITIONS", 120)
    monkeypatch.setattr("arena.views.report.replays._USUAL_PICKS", 2)
    arena.league(name, ["a=random", "b=random", "c=random"], games=8, jobs=1)
    game, line = load_game(name), list(arena.export())[-1]
    tab.open(arena.report(), "#pairing/b/c")
    tab.until("document.querySelectorAll('dialog .watch').length", 8)
    tab.click(f"dialog a[href='#game/{line['id']}']")
    tab.until(CAPTION, "Move 1: random opening")
    tab.click("canvas")
    for step, moment in enumerate(stored_moments(game, line)):
        tab.until(CAPTION, captions.status(moment))
        if step == 5 or moment.line:
            tab.until("document.querySelector('canvas').toDataURL().length > 20000", True)
            data = tab.value("document.querySelector('canvas').toDataURL()").partition(",")[2]
            shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB"), int)
            drawn = pygame.surfarray.array3d(Painter(game).scene(moment)).swapaxes(0, 1)
            assert (np.abs(shown - drawn).max(axis=2) > 8).sum() < 10
        tab.press("ArrowRight")


def test_on_a_phone_like_names_can_be_told_apart_and_found(tab):
    names = [f"introduction_to_ai_homework_team_{number}" for number in range(10, 22)]
    arena.league("toys.py", dict.fromkeys(names, "random"), games=2, jobs=1)
    tab.open(arena.report(replays=0), width=390)
    ends_in_sight = """[...document.querySelectorAll('.standings .agent, .short')].filter(name => {
        const end = document.createRange(), text = name.lastChild.lastChild ?? name.lastChild;
        end.setStart(text, text.length - 2), end.setEnd(text, text.length);
        const [inner, outer] = [end, name].map(each => each.getBoundingClientRect());
        return inner.right <= outer.right + 1 && inner.top >= outer.top - 1;
    }).length"""
    assert tab.value(ends_in_sight) == 3 * len(names)
    for box in ("an agent", "a row", "a rival"):
        tab.click(f"main [aria-label='Find {box}']")
        for key in "_17" if box == "a rival" else "_13":
            tab.press(key)
    tab.until(seen(".standings .agent"), [names[3]])
    tab.until(seen(".crosstable thead .short"), [names[7]])
    assert len(tab.value(seen(".crosstable td a"))) == 1
    tab.click(".crosstable tr:not([hidden]) td:not([hidden]) a")
    tab.until(TITLES, [f"{names[3]} v {names[7]}"])
