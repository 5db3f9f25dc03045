"""Each person's job, in a real browser against a real server."""

import re
from pathlib import Path

import pytest

from arena.server.history import CHARTED_GAMES
from ladders import BROKEN, CAREFUL, RANDOM, Ladder
from tournament.watching import PATIENCE, wait_for

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    folder = tmp_path_factory.mktemp("club")
    with Ladder(folder, "random", "alphabeta=alphabeta:nodes=30", "--trusted", games=24) as ladder:
        yield ladder


@pytest.fixture
def person(browser):
    """Opens a link as somebody new. The test fails on any script's error, or any alert."""
    contexts, troubles = [], []

    def open_link(link, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", troubles.append)
        page.on("dialog", troubles.append)
        page.on("console", lambda said: "status of 4" in said.text or troubles.append(said.text))
        page.goto(link)
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert troubles == []


def upload(page, name, source):
    page.get_by_label("File").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": source.encode()}
    )
    page.get_by_role("button", name="Upload").click()


def downloaded(page, text):
    with page.expect_download() as download:
        page.get_by_role("link", name=text).click()
    return Path(download.value.path()).read_bytes()


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def test_an_entrant_uploads_sees_why_it_failed_and_goes_back(club, person):
    (invited,) = club.invite("Zoë")
    page = person(invited.link)
    expect(page.get_by_role("heading", level=1)).to_have_text("Zoë")
    assert invited.token not in page.url + page.content()
    page.get_by_role("link", name="rules", exact=True).click()
    expect(page.locator(".facts")).to_contain_text("1 s a move")
    assert fits_a_phone(page)
    starter = downloaded(page, "Download the starter bot").decode()
    page.get_by_role("navigation").get_by_text("My bot").click()

    upload(page, "bot.py", starter)
    expect(page.locator("#head")).to_contain_text("Version 1 plays as Zoë")
    upload(page, "bot.py", BROKEN)
    expect(page.locator(".version").first).to_contain_text(
        re.compile("ZeroDivisionError.*Version 1 plays on", re.S)
    )
    upload(page, "bot.py", CAREFUL)
    expect(page.locator(".version").first).to_contain_text(re.compile(r"version 1\.\s+It won \d+"))
    assert fits_a_phone(page)
    page.get_by_role("button", name="Play version 1").click()
    expect(page.locator("#head")).to_contain_text("Version 1 plays as Zoë")
    page.get_by_role("button", name="Sign out").click()
    page.goto(f"{club.url}/me")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in first")


def test_anyone_follows_the_standings_watches_and_plays_by_keyboard(club, person):
    page = person(club.url, color_scheme="dark")
    page.locator(".standings").get_by_role("link", name="alphabeta").focus()
    club.invite("late")[0].enter(RANDOM)
    expect(page.locator(".standings")).to_contain_text("late")  # With no reload.
    assert fits_a_phone(page)
    wait_for(lambda: club.games_of()["alphabeta"] >= CHARTED_GAMES)
    page.keyboard.press("Enter")  # The focus has stayed.
    expect(page.get_by_role("heading", level=1)).to_have_text("alphabeta")
    expect(page.locator(".plot polyline")).to_have_count(1)
    assert fits_a_phone(page)

    page.get_by_role("link", name="All its games").press("Enter")
    expect(page).to_have_url(re.compile("games"))
    outcome = page.locator(".game-list a > small").first.inner_text()
    page.locator(".game-list a").first.press("Enter")
    expect(page.locator(".caption")).to_contain_text("Move 1")
    blank = page.locator("canvas").screenshot()
    page.keyboard.press("End")
    expect(page.locator(".caption")).to_contain_text(outcome)
    assert page.locator("canvas").screenshot() != blank

    page.goto(f"{club.url}/play?bot=alphabeta")
    page.get_by_role("button", name="New game").press("Enter")
    page.locator(".screen img").click()  # The middle square.
    expect(page.locator(".moves button")).to_have_count(7)
    assert page.locator(".moves button[value='4']").count() == 0
    caption, move = page.locator(".caption"), 3
    while "to move" in caption.inner_text():
        page.locator(".moves button").first.press("Enter")
        move += 2
        expect(caption).to_have_text(re.compile(f"Move {move}: you|won|Drawn"))
    assert "you won" not in caption.inner_text()
    assert fits_a_phone(page)


def test_the_organiser_invites_sets_a_deadline_and_presents_a_final(club, person):
    page = person(club.organiser_link, timezone_id="America/New_York")
    page.get_by_label("One name a line").fill("ann\t101\n\nbob\t102\nann\t101")
    page.get_by_role("button", name="Make their links").click()
    expect(page.get_by_role("alert")).to_contain_text("listed twice")
    expect(page.get_by_label("One name a line")).to_have_value(re.compile("bob"))
    page.get_by_label("One name a line").fill("ann\t101\n\nbob\t102")
    page.get_by_role("button", name="Make their links").click()
    ann, bob = map(club.visitor, re.findall(r"http\S+", page.locator("#links").inner_text()))
    ann.enter(CAREFUL)
    page.get_by_role("button", name="Renew link: bob").click()
    expect(page.locator("#links")).not_to_contain_text("ann")
    assert bob.get("/me").status_code == 403
    page.get_by_role("button", name="Remove: bob").click()
    expect(page.get_by_role("button", name="Restore: bob")).to_be_visible()

    page.get_by_label("Installed agent").select_option("random-static")
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_label("Or your own, named").fill("teacher")
    upload(page, "mine.py", CAREFUL)
    for name in ("ann", "teacher", "random-static"):
        expect(page.locator(f".accounts li[data-name^='{name} ']")).to_contain_text("Rank")
    page.get_by_label("No uploads after").fill("2020-07-01T23:59")
    page.get_by_role("button", name="Save").click()
    expect(page).to_have_url(re.compile("#rules"))
    expect(page.get_by_label("No uploads after")).to_have_value("2020-07-01T23:59")
    assert club.says("2020-07-02T03:59:00+00:00")
    assert b",ann,101,ann,1," in downloaded(page, "Download the marks")
    assert b"ann/bot.py" in downloaded(page, "Download the entries")
    assert fits_a_phone(page)

    page.set_viewport_size({"width": 1280, "height": 720})
    page.get_by_label("Finalists").fill("3")
    page.get_by_label("With house bots").check()
    page.get_by_role("button", name="Run the knockout").click()
    page.get_by_label("Go on by itself").uncheck()
    for result in ("goes through", "is the champion"):
        page.locator("#next").click()
        expect(page.locator("#tie .caption")).to_have_text(
            re.compile("won|Drawn")
        )  # It played out.
        expect(page.locator(".match.current > div > a:not(.agent)").first).to_be_hidden()
        page.keyboard.press("PageDown")
        expect(page.locator("#headline")).to_contain_text(result)
        expect(page.locator(".match.current > div > a:not(.agent)").first).to_be_visible()
    champion = page.locator("#headline").inner_text().partition(" is ")[0]
    assert f"{champion} is the champion." in club.run("show", "club-final-1")
    assert page.evaluate("document.documentElement.scrollHeight") <= 720
