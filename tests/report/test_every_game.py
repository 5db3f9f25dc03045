"""Which games a page holds, and how it explains what would puzzle a reader."""

import base64
import json
import re
import zlib

import numpy as np
import pytest

import arena
from arena.engine.agent import as_forfeit, cause_of
from arena.store.models import Interval, ModelInfo
from arena.testing import load_game
from arena.views import captions
from arena.views.moments import stored_moments
from arena.views.report.page import render
from party_games import party


def embedded(path, name="data"):
    return json.loads(re.search(rf'<script id="{name}"[^>]*>(.*?)</', path.read_text("utf-8"))[1])


def slots_in(path):
    return {
        f"{listing['id']}-{row[0]}-{index % len(listing['seats'])}": slot
        for listing in embedded(path)["listings"]
        for index, (row, slot) in enumerate(zip(listing["rows"], listing["slots"], strict=False))
        if slot is not None
    }


def captions_in(path):
    """By slot."""
    table, games = embedded(path)["board"]["captions"], []
    for batch in embedded(path, "boards"):
        frames, said = (
            np.frombuffer(zlib.decompress(base64.b64decode(text)), f"<u{width}")
            for width, text in (batch["frames"], batch["captions"])
        )
        games += [[table[n] for n in each] for each in np.split(said, np.cumsum(frames)[:-1])]
    return games


@pytest.mark.parametrize("name", ["toys.py:looks=board", "tictactoe"])
def test_every_game_of_a_board_game_is_held_with_its_own_captions(name, monkeypatch, capsys):
    monkeypatch.setattr("arena.views.report.boards._BATCH_POSITIONS", 200)
    monkeypatch.setattr("arena.views.report.replays._USUAL_PICKS", 3)
    agents = {"a": "random", "{1}": "random", "stubborn": lambda turn: 2}
    arena.league(name, agents, games=8, jobs=1)
    path, game = arena.report(), load_game(name)
    assert "is not used" not in capsys.readouterr().err
    slots, held = slots_in(path), captions_in(path)
    assert len(slots) == 24
    for line in arena.export():
        said, moments = held[slots[line["id"]]], stored_moments(game, line)
        expected = {
            moment.steps: (captions.status(moment), [*map(captions.score_text, moment.scores)])
            for moment in moments
        }
        found = [(each["text"].format(*line["players"]), each["scores"]) for each in said]
        assert found == [*expected.values()]
        assert said[-1]["detail"] == line["detail"]
    assert len(embedded(arena.report(replays=2))["replays"]) == 2
    assert slots_in(path) == {}


def test_past_the_size_limit_each_pairing_keeps_its_first_games(play_sticks, monkeypatch, capsys):
    monkeypatch.setattr("arena.views.report.boards._BATCH_POSITIONS", 300)
    monkeypatch.setattr("arena.views.report.boards.MOST_BYTES", 4000)
    play_sticks("board", games=200)
    path = arena.report()
    held = slots_in(path)
    assert 60 < len(held) < 600
    assert f"{len(held)} of the 600 games fit" in capsys.readouterr().err
    assert f"holds {len(held)} of the 600 games" in path.read_text("utf-8")
    assert all(line["id"] in held for line in arena.export() if line["number"] % 200 < 15)


@pytest.mark.parametrize(
    ("looks", "cause"),
    [("blind", "two pictures"), ("narrow", "outside its cells"), ("wide", "not within")],
)
def test_a_board_that_misdescribes_its_game_is_not_used(looks, cause, play_sticks, capsys):
    play_sticks(looks, games=2)
    data = embedded(arena.report())
    assert cause in capsys.readouterr().err
    assert data["board"] is None
    assert all(replay["frames"] for replay in data["replays"].values())


@pytest.mark.parametrize("game", ["toys.py:looks=text", party("bids", "players=4")])
def test_other_games_hold_a_win_and_a_loss_of_each_and_no_dead_link(game, monkeypatch):
    monkeypatch.setattr("arena.views.report.replays._USUAL_PICKS", 1)
    agents = dict.fromkeys("abcdef", "random") | {"cheat": lambda turn: 99}
    arena.league(game, agents, games=8, jobs=1)
    path, lines = arena.report(), list(arena.export())
    held = embedded(path)["replays"]

    def outcomes(lines):
        seats = [list(zip(line["players"], line["scores"], strict=True)) for line in lines]
        return {(a, x > y) for each in seats for a, x in each for _, y in each if x != y}

    assert outcomes(line for line in lines if line["id"] in held) == outcomes(lines)
    assert len(held) <= 2 * len(agents) + 1 < len(lines)
    assert {*re.findall(r'href="#game/([^"]*)', path.read_text("utf-8"))} == held.keys()


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (
            AttributeError("no `int`.\nSee:\n    https://numpy.org/x"),
            "AttributeError: no `int`.",
        ),
        (ImportError("\n\nRead this\nand this"), "ImportError: Read this"),
        (KeyError(3), "KeyError: 3"),
    ],
)
def test_an_error_is_named_by_its_type_and_first_line(error, cause):
    assert as_forfeit(error).cause == cause
    with pytest.raises(type(error)) as raised:
        raise error
    assert as_forfeit(raised.value).cause == cause
    assert cause_of("a.c:1: error: expected ';'\ngcc failed: a.c") == "gcc failed: a.c"


def test_an_agent_that_forfeited_every_episode_is_given_no_score(folder):
    (folder / "old.py").write_text(
        "def choose(turn):\n    turn.memory['n'] = n = turn.memory.get('n', 0) + 1\n"
        "    if n > 1:\n        raise ValueError('first line\\nhttps://example.org')\n    return 0"
    )
    arena.match("toys.py:dice", "old.py", games=12, jobs=1)
    html = arena.report().read_text("utf-8")
    assert "forfeited every episode, so it has no score" in html
    assert "on average" not in html
    assert "<samp>ValueError: first line</samp>" in html


def test_an_undecided_comparison_says_why_its_table_has_a_leader():
    result = arena.compare("toys.py", "a=random", "b=random", games=20, jobs=1)
    assert result.verdict == "undecided"
    assert "has not seen enough to say either" in arena.report(replays=0).read_text("utf-8")


@pytest.mark.parametrize(("kept", "explained"), [(1, False), (2, True)])
def test_a_kept_point_below_the_highest_is_explained(kept, explained):
    curve = [
        Interval(steps=n, seconds=n, score=1 / n, best=True, results=(1, 0, 0)) for n in (1, 2)
    ]
    names = dict.fromkeys(("agent", "game", "game_label", "game_version", "spaces", "command"), "x")
    info = ModelInfo(
        **names, options={}, game_options={}, opponent=None, seed=0, steps=kept, curve=curve
    )
    html = render("model.html", str, name="mine", info=info)
    assert ("not the highest point" in html) == explained
