"""What `arena analyse` adds to a report."""

import json
import re

import pytest

import arena


def script_data(path):
    text = path.read_text("utf-8")
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', text, re.DOTALL)[1])


def rates(path):
    section = re.search(r'<section id="mistakes".*?</section>', path.read_text("utf-8"), re.DOTALL)
    return section and sorted(re.findall(r"<td>([\d.]+%)</td>", section[0]))


def test_each_kind_of_page_has_the_rates_and_the_mistakes_of_its_own_games(play_sticks):
    play_sticks("board", games=6)
    assert rates(arena.report()) is None
    result = arena.analyse()
    expected = sorted(f"{count.rate:.2%}" for count in result.agents.values())
    assert len(set(expected)) == 3
    plain, public, private = (
        arena.report(**form) for form in ({}, {"public": True}, {"agent": "expert"})
    )
    assert rates(plain) == rates(public) == rates(private) == expected
    moves = {game.id: [each.ply + 1 for each in game.mistakes] for game in result.games}
    marked = {
        id_: [mark[0] for mark in all_] for id_, all_ in script_data(plain)["mistakes"].items()
    }
    assert marked == {id_: found for id_, found in moves.items() if found}
    assert sorted(script_data(public)["mistakes"].values()) == sorted(
        script_data(plain)["mistakes"].values()
    )
    own = [game for game in result.games if game.mistakes and "expert" in game.players]
    assert len(script_data(private)["mistakes"]) == len(own) < len(marked)


@pytest.mark.parametrize("looks", ["board", "text"])
def test_a_replay_leads_to_its_losing_move(play_sticks, visit, looks):
    expect = pytest.importorskip("playwright.sync_api").expect
    play_sticks(looks, games=6)
    result, path = arena.analyse(), arena.report()
    held = script_data(path)["mistakes"]
    game = next(g for g in result.games if g.id in held and g.mistakes[-1].losing)
    losing = game.mistakes[-1]
    text = (
        f"Move {losing.ply + 1} by {game.players[losing.seat]}: "
        f"{losing.action} was the losing move; {losing.better} would have won"
    )
    page = visit(path, f"#game/{game.id}")
    expect(page.locator(".mistakes button")).to_have_count(len(game.mistakes))
    page.get_by_role("button", name=text).click()
    expect(page.locator("dialog .caption")).to_have_text(text)
    expect(page.get_by_role("slider")).to_have_value(str(losing.ply + 1))
