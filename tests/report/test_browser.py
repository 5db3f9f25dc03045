"""Reports in a real browser."""

import itertools
import re

import pytest

import arena
from party_games import party
from tournament.watching import PATIENCE

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=PATIENCE * 1000)

COUNT_STICKS = """canvas => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const row = copy.getImageData(0, 30, canvas.width, 1).data;
    return Array.from({length: 10}).filter((_, stick) => row[4 * (15 + 20 * stick)] > 200).length;
}"""


def top_panel(page):
    return page.locator("dialog[open]").last


def expect_sticks(page, count):
    page.wait_for_function(
        f"count => ({COUNT_STICKS})(document.querySelector('canvas')) === count", arg=count
    )


def sticks_left(line):
    return [10 - sum(line["actions"][:n]) - n for n in range(len(line["actions"]) + 1)]


def cells(rows):
    return [[cell.strip() for cell in row.split("\t")] for row in rows.all_inner_texts()]


def listed_ids(page):
    links = top_panel(page).locator("tbody td:last-child > *")
    return links.evaluate_all("all => all.map(each => each.hash?.slice(6) ?? each.textContent)")


def test_a_cell_opens_its_games_and_one_can_be_stepped_through(play_sticks, visit):
    result = play_sticks()
    lines = {line["id"]: line for line in arena.export()}
    best, second = (standing.agent for standing in result.standings[:2])
    page = visit(arena.report(replays=12))

    page.locator(f".crosstable a[href='#pairing/{second}/{best}']").click()
    expect(top_panel(page).locator("h2")).to_have_text(f"{second} v {best}")
    rows = cells(top_panel(page).locator("tbody tr"))
    ids = listed_ids(page)
    assert {*ids} == {id_ for id_, line in lines.items() if {*line["players"]} == {best, second}}
    for id_, (round_, outcome, seat, moves, _) in zip(ids, rows, strict=True):
        line = lines[id_]
        assert round_ == id_.split("-")[1]
        place = line["players"].index(second)
        assert outcome.split()[0] == ("Won" if line["scores"][place] > 0 else "Lost")
        assert (seat, int(moves)) == (("First", "Second")[place], len(line["actions"]))

    top_panel(page).get_by_text("Watch").first.click()
    positions = sticks_left(lines[ids[0]])
    for count in positions:
        expect_sticks(page, count)
        page.get_by_label("Step forward").click()
    page.get_by_label("Step back").click()
    expect_sticks(page, positions[-2])
    page.get_by_role("slider").fill("1")
    expect_sticks(page, positions[1])
    page.get_by_label("Speed").select_option("8")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".caption")).to_contain_text(re.compile("won in|forfeited"))
    expect_sticks(page, positions[-1])

    page.go_back()
    expect(top_panel(page).locator("tbody tr").last.locator("a")).to_have_count(0)
    page.goto(f"{page.url.partition('#')[0]}#game/{ids[-1]}")
    expect(top_panel(page)).to_contain_text("Dead link")
    expect(top_panel(page).locator("code")).to_have_text(f"arena replay club {ids[-1]}")


def test_the_keyboard_alone_reaches_a_replay_and_comes_back(play_sticks, visit):
    names = [standing.agent for standing in play_sticks("text", games=4).standings]
    page = visit(arena.report())
    focused = page.locator(":focus")
    page.locator("#standings a").last.focus()
    for key, row, column in [("Tab", 0, 1), ("ArrowDown", 2, 1), ("ArrowLeft", 2, 0)]:
        address = f"#pairing/{names[row]}/{names[column]}"
        page.keyboard.press(key)
        expect(focused).to_have_attribute("href", address)
    page.keyboard.press("Enter")
    expect(focused).to_have_attribute("aria-label", "Close")
    for key in ("Tab", "Tab", "Tab", "Enter"):  # Past the two agents' names.
        page.keyboard.press(key)

    screen = page.locator(".screen pre")
    expect(screen).to_have_text("<i>" + "|" * 10)
    positions = sticks_left(next(each for each in arena.export() if page.url.endswith(each["id"])))
    for key, count in [("ArrowRight", positions[1]), ("End", positions[-1]), ("Home", 10)]:
        page.keyboard.press(key)
        expect(screen).to_have_text("<i>" + "|" * count)

    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile(f"{address}$"))
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(focused).to_have_attribute("href", address)


def test_names_output_and_tracebacks_stay_text(folder, visit):
    name, markup = "<script>alert(1)</script>", "</pre></template><img src=x onerror=alert(2)>"
    (folder / "loud.py").write_text(
        f"def choose(turn):\n    print({markup!r})\n"
        f"    raise ValueError('<!--<script>' + {markup!r})"
    )
    agents = {name: "loud.py", '"><svg onload=alert(3)>{{ 7 * 7 }}': "random"}
    arena.league("toys.py", agents, games=2, jobs=1)
    page = visit(arena.report())

    assert page.locator("#standings .agent").all_inner_texts() == [*reversed(agents)]
    expect(page.locator("#forfeits samp")).to_contain_text(markup)
    page.locator("#forfeits .agent").click()
    expect(top_panel(page).locator("h2")).to_have_text(name)
    expect(top_panel(page).locator("pre")).to_contain_text([markup, markup])
    top_panel(page).locator("[data-slot=opponents] a").click()
    expect(top_panel(page).locator("h2")).to_contain_text(f"{name} v ")
    top_panel(page).get_by_text("Watch").first.click()
    expect(top_panel(page).locator(".players")).to_contain_text(name)
    expect(top_panel(page).locator("[data-slot=detail]")).to_contain_text(markup)
    assert page.locator("[onerror], [onload]").count() == 0
    assert page.locator("script").count() == 3


def test_one_player_pairings_compare_episodes_seed_by_seed(visit):
    agents = {"bold": lambda turn: 2, "mild": lambda turn: 1}
    result = arena.league("toys.py:dice", agents, games=60, jobs=1)
    scores = [line["scores"][0] for line in arena.export()]
    page = visit(arena.report(replays=4), "#pairing/mild/bold")

    top_panel(page).get_by_text("Show more").click()
    expect(top_panel(page).locator("tbody tr").nth(50)).to_be_focused()
    rows = cells(top_panel(page).locator("tbody tr"))
    assert len(rows) == 60
    for round_, outcome, mild, bold in rows:
        expected = scores[60 + int(round_)], scores[int(round_)]
        assert tuple(int(re.match(r"\d+", cell)[0]) for cell in (mild, bold)) == expected
        assert outcome == ("Lost" if expected[1] else "Drawn")
    page.keyboard.press("Escape")

    expect(page.locator("#scores")).to_contain_text(f"to {max(scores)}")
    half = result.standings[0].stats["half"]
    expect(page.locator("#scores .value").first).to_have_text(f"{half:.4g}")
    expect(page.locator(".gallery a").first).to_contain_text(f"bold scored {max(scores)} in")


def test_a_phone_needs_no_sideways_scrolling_and_has_both_themes(visit):
    agents = {f"{'a_very_long_name_' * 4}{number}": "random" for number in range(12)}
    arena.league("toys.py", agents, games=2, jobs=1)
    page = visit(arena.report(replays=3), f"#agent/{min(agents)}", width=360)
    assert top_panel(page).evaluate("panel => panel.scrollWidth") <= 360
    page.get_by_label("Close").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.get_by_label("light and dark").click()
    assert brightness() > 200


def test_training_is_drawn_for_a_model_and_for_its_snapshots(visit):
    trained = arena.train("toys.py", "rl-mlp:hidden=4", steps=3000, save="mine", jobs=1)
    page = visit(arena.report(trained))
    assert page.locator(".plot circle").count() == len(trained.info.curve) > 1
    expect(page.locator("circle.kept")).to_contain_text(f"after {trained.info.steps:,} steps")
    expect(page.locator(".command code")).to_have_text(trained.info.command)

    result = arena.league("toys.py", ["mine@all", "mine"], games=2, jobs=1)
    page = visit(arena.report(replays=0))
    ratings = {each.agent: round(each.rating) for each in result.standings if "@" in each.agent}
    in_order = sorted(ratings, key=lambda label: int(label.partition("@")[2]))
    titles = page.locator(".snapshots circle title").all_text_contents()
    dots = [title.replace("\N{MINUS SIGN}", "-").split(": ") for title in titles]
    assert [(label, int(rating)) for label, rating in dots] == [(a, ratings[a]) for a in in_order]
    page.locator("#training .agent").click()
    expect(top_panel(page)).to_contain_text(trained.info.command)


def test_a_bracket_shows_each_match_and_opens_its_games(visit):
    agents = ["a=random", "b=random", "c=random"]
    result = arena.league("toys.py", agents, schedule="knockout", games=4, jobs=1)
    page = visit(arena.report(replays=2), width=390)
    expect(page.locator(".lead")).to_have_text(f"{result.champion} is the champion.")
    winners = [match.winner for stage in result.bracket for match in stage]
    expect(page.locator(".match .through .agent")).to_have_text(winners)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator(".match").last.get_by_title("Their games").first.click()
    expect(top_panel(page).locator("tbody tr")).to_have_count(result.bracket[-1][0].games)


def test_with_many_seats_a_cell_lists_its_comparisons_and_a_replay_steps_by_ticks(visit):
    agents = ["a=random", "b=random", "c=random"]
    result = arena.league(party("bids", "players=4"), agents, games=12, jobs=1)
    first, second = (standing.agent for standing in result.standings[:2])
    page = visit(arena.report(), f"#pairing/{first}/{second}")
    expected = [
        (line["id"], "Won" if a > b else "Lost" if a < b else "Drawn")
        for line in arena.export()
        for (one, a), (other, b) in itertools.permutations(
            zip(line["players"], line["scores"], strict=True), 2
        )
        if (one, other) == (first, second)
    ]
    rows = cells(top_panel(page).locator("tbody tr"))
    assert sorted(zip(listed_ids(page), (row[1] for row in rows), strict=True)) == sorted(expected)
    top_panel(page).get_by_text("Watch").first.click()
    expect(page.locator(".players > span")).to_have_count(4)
    expect(page.get_by_role("slider")).to_have_attribute("max", "3")
    places = [f"{standing.mean_place:.2f}" for standing in result.standings]
    expect(page.locator(".places b")).to_have_text(places)
