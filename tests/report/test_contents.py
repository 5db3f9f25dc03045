"""What a report holds, read from its file."""

import dataclasses
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.store.run import EntrantVersion
from arena.store.runs import Store
from arena.tournament.schedules import RoundRobin
from arena.views.report.charts import Bins, Distribution
from arena.views.report.paths import PathShortener


def replays_in(path):
    data = re.search(r'<script id="data"[^>]*>(.*?)</script>', path.read_text("utf-8"))[1]
    numbers = {line["id"]: line["number"] for line in arena.export()}
    return {numbers[id_]: replay for id_, replay in json.loads(data)["replays"].items()}


def words(path, section):
    html = re.search(rf'id="{section}".*?</section>', path.read_text("utf-8"), re.DOTALL)[0]
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def test_the_command_writes_the_latest_run(play_sticks, cli, folder):
    play_sticks()
    assert "Wrote out/page.html" in cli("report", "--out", "out/page.html", "--replays", 5).stderr
    assert len(replays_in(folder / "out/page.html")) == 5
    assert "--seed 0 --opening-plies 0 --games 20" in words(folder / "out/page.html", "reproduce")
    assert f"numpy {np.__version__}" in words(folder / "out/page.html", "reproduce")


def test_a_few_replays_cover_upsets_forfeits_and_every_pairing(play_sticks):
    result = play_sticks(games=200)
    lines, replays = list(arena.export()), replays_in(arena.report(replays=7))
    rating = {standing.agent: standing.rating for standing in result.standings}
    by_kind = {replay["why"].split()[0]: lines[number] for number, replay in replays.items()}

    assert by_kind["Forfeit"]["ending"] == "error"
    upset = by_kind["Upset"]
    loser, winner = (upset["players"][seat] for seat in np.argsort(upset["scores"]))
    assert upset["ending"] == "finished"
    assert rating[loser] - rating[winner] > 150
    assert len(by_kind["Longest"]["actions"]) == max(len(line["actions"]) for line in lines)
    assert len({frozenset(replay["players"]) for replay in replays.values()}) == 3
    assert all(len(replays[n]["frames"]) == len(lines[n]["actions"]) + 1 for n in replays)


def test_seats_lengths_and_forfeits_agree_with_the_export(play_sticks):
    result, lines, path = play_sticks(), list(arena.export()), arena.report(replays=0)
    lengths, first = [len(line["actions"]) for line in lines], result.by_seat[0]
    statistics = words(path, "statistics")
    assert f"First seat {first.wins} won, 0 drawn, {first.losses} lost" in statistics
    assert f"{np.median(lengths):g} moves, and the range {min(lengths)} to" in statistics
    forfeits = sum(line["culprit"] is not None for line in lines)
    assert f"{forfeits} error ValueError: seven is &lt;b&gt;unlucky" in words(path, "forfeits")

    panel = re.search(r'id="agent-1-panel".*?</template>', path.read_text("utf-8"), re.DOTALL)[0]
    seated = [line for line in lines if line["players"][1] == result.standings[0].agent]
    wins = sum(line["scores"][1] > 0 for line in seated)
    assert re.findall(r'"win" style="flex:(\d+)', panel)[1] == str(wins)


def test_ranks_that_cannot_be_separated_are_marked():
    agents = {"a": "random", "b": "random", "c": "random", "never": lambda turn: 9}
    result = arena.league("toys.py", agents, games=20, jobs=1)
    assert [each.clear_of_next for each in result.standings] == [False, False, True, None]
    standings = words(arena.report(replays=0), "standings")
    assert re.findall(r"(\d) , not separated", standings) == ["1", "2"]
    assert re.findall(r"could be (\d).(\d)", standings) == [("1", "3")] * 3


@pytest.mark.parametrize(("games", "firm"), [(20, True), (2, False)])
def test_a_cycle_is_found_and_a_slim_one_is_called_chance(games, firm):
    hands = {"rock": lambda turn: 0, "paper": lambda turn: 1, "scissors": lambda turn: 2}
    arena.league("toys.py:hands", hands, games=games, jobs=1)
    cycles = words(arena.report(replays=0), "cycles")
    beaten = dict(re.findall(r"(\w+) beats \d+.0 (?=(\w+))", cycles))
    assert beaten == {"rock": "scissors", "scissors": "paper", "paper": "rock"}
    assert ("chance" not in cycles) == firm


def test_a_plain_order_has_no_cycle():
    hands = {"rock": lambda turn: 0, "stone": lambda turn: 0, "paper": lambda turn: 1}
    arena.league("toys.py:hands", hands, games=4, jobs=1)
    assert "There is no cycle" in words(arena.report(), "crosstable")


@pytest.mark.parametrize("noise_from", [0, 1000])
def test_long_games_lose_their_middle_and_the_file_stays_small(noise_from, capsys):
    arena.match(f"toys.py:dice,rolls=1500,noise_from={noise_from}", "random", games=8, jobs=1)
    path = arena.report()
    replays, lines = replays_in(path), list(arena.export())
    assert path.stat().st_size < 7e6
    assert f"so {len(replays)} replays fit" in capsys.readouterr().err
    assert [replay["why"] for replay in replays.values()][:2] == ["Best episode", "Worst episode"]
    for number, replay in replays.items():
        *steps, last = (frame["caption"] for frame in replay["frames"])
        shown = [int(caption.split()[1].replace(",", "")) for caption in steps]
        gaps = [map(int, gap.replace(",", "").split(" to ")) for gap in replay["gaps"]]
        left_out = [step for first, final in gaps for step in range(first, final + 1)]
        assert left_out
        assert sorted(shown + left_out) == list(range(1500))
        assert f"scored {lines[number]['scores'][0]:,} in 1,500 steps" in last


def test_a_huge_league_keeps_every_agent_but_only_the_top_of_the_crosstable():
    arena.league("toys.py:dice", ["random"] * 62, games=2, jobs=1)
    path = arena.report(replays=0)
    html = path.read_text("utf-8")
    assert "These are the top 60" in words(path, "crosstable")
    assert html.count('<a href="#pairing/') == 60 * 59
    assert 'id="agent-62-panel"' in html


def test_a_fast_game_is_shown_at_a_lower_rate_but_its_own_speed():
    arena.match("toys.py:dice,rolls=200,fps=60", "random", games=1, jobs=1)
    ((_, replay),) = replays_in(arena.report()).items()
    assert [frame["caption"] for frame in replay["frames"][:2]] == ["Step 0", "Step 4"]
    assert replay["secondsPerFrame"] == pytest.approx(4 / 60)


@pytest.mark.parametrize(("looks", "cause"), [("broken", "ZeroDivision"), ("draw", "another vers")])
def test_a_game_that_fails_or_has_changed_costs_only_the_replays(
    looks, cause, play_sticks, toys, capsys
):
    play_sticks(looks, games=2)
    if looks == "draw":
        toys.write_text(toys.read_text() + "# Edited.\n")
    path = arena.report()
    assert cause in capsys.readouterr().err
    assert cause in words(path, "replays")
    assert "expert" in words(path, "standings")
    assert str(toys.parent) not in path.read_text("utf-8")


@pytest.mark.parametrize("game", ["toys.py", "toys.py:dice"])
def test_an_unfinished_run_says_so(game, folder):
    arena.league(game, {"a": "random", "b": "random"}, games=4, jobs=1)
    with Store(folder / "home") as store:
        run = store.run()
        late = EntrantVersion(label="late", spec="x", content_hash="0")
        run = dataclasses.replace(run, entrants=[*run.entrants, late], waves=[])
        store.save(RoundRobin(store).advance(run))
    assert "This run is unfinished" in arena.report().read_text("utf-8")


def test_a_comparison_leads_with_its_verdict_and_takes_an_anchor():
    result = arena.compare("toys.py", "random", lambda turn: 9, jobs=1)
    html = arena.report(anchor="random", replays=0).read_text("utf-8")
    assert result.sentence.replace("<", "&lt;").replace(">", "&gt;") in html
    assert "with random at 0" in html


def test_the_page_has_no_absolute_paths(folder, monkeypatch):
    for name in ("bots", "work"):
        (folder / name).mkdir()
    monkeypatch.chdir(folder / "work")
    shutil.copy(folder / "toys.py", "toys.py")
    (folder / "bots/ann.py").write_text("def choose(turn):\n    open(__file__ + '.txt')")
    arena.match(str(folder / "work/toys.py"), folder / "bots/ann.py", "random", games=2, jobs=1)
    html = arena.report().read_text("utf-8")
    assert "arena match toys.py ann=../bots/ann.py random" in html
    assert "ann.py.txt" in html
    assert str(folder) not in html


def test_only_whole_folders_are_shortened(folder, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    shorten = PathShortener(Path("/"))
    assert shorten(f"'{folder}/a.py' /home/ann/b.py") == "'a.py' ~/b.py"
    untouched = f"/home/anne/b.py /srv/home/ann/c.py {folder}2/d.py 1/2"
    assert shorten(untouched) == untouched


def test_only_a_report_is_replaced(play_sticks, folder):
    play_sticks(games=2)
    assert len(replays_in(arena.report(replays=1))) == 1
    assert len(replays_in(arena.report(replays=2))) == 2
    (folder / "index.html").write_text("<!doctype html>Mine")
    with pytest.raises(arena.InputError, match=r"index\.html exists and is not a report"):
        arena.report(out="index.html")
    assert (folder / "index.html").read_text() == "<!doctype html>Mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"run": "clubb"}, "did you mean 'club'"),
        ({"run": "gone.safetensors"}, "gone.safetensors"),
        ({"replays": -1}, "--replays should be greater than or equal to 0"),
        ({"anchor": "exprt"}, "did you mean 'expert'"),
        ({"kind": "model"}, "needs the model's name"),
        ({"out": "home"}, "cannot write home"),
    ],
)
def test_bad_input_is_named(arguments, message, play_sticks, folder):
    play_sticks(games=2)
    with pytest.raises(arena.InputError, match=message):
        arena.report(**arguments)
    assert not list(folder.glob("*.html"))


scores = st.integers(-(10**9), 10**9) | st.floats(-(2**40), 2**40, width=32)


@given(st.lists(scores, min_size=1, max_size=20))
def test_a_histogram_holds_every_value_on_its_axis(values):
    bins = Bins.covering(values)
    distribution = Distribution.of(np.array(values), bins)
    assert sum(count for _, count in distribution.bars) == len(values)
    assert len(distribution.bars) == bins.count <= 46
    assert bins.axis.low <= min(values) <= max(values) <= bins.axis.high
    assert distribution.median == pytest.approx(np.median(values))
    assert 1 <= len(bins.axis.ticks()) <= 7
