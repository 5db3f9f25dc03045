"""Games that are judged whole."""

import pytest

import arena
from json_games import json_game

SHOUTING = json_game("shouting")


@pytest.fixture(autouse=True)
def bots(folder, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(folder / "cache"))
    (folder / "bots").mkdir()
    (folder / "bots/Zoë's bot (2).py").write_text("print(open('loud' + '.txt').read())")
    (folder / "bots/loud.txt").write_text("7")
    (folder / "bots/mute.py").write_text("raise SystemExit")
    (folder / "bots/broken.c").write_text("int main( {")


def test_commands_and_files_are_judged_and_the_output_is_kept(capsys):
    result = arena.league(SHOUTING, ["bots", "three=exe:echo 3"], games=2, jobs=1)
    assert [(each.agent, each.wins, each.forfeits) for each in result.standings] == [
        *(("Zoë's bot (2)", 6, 0), ("three", 4, 0), ("mute", 2, 4), ("broken", 0, 6))
    ]
    assert "gcc failed: ./broken.c:1" in capsys.readouterr().err
    line = next(line for line in arena.export() if line["players"] == ["three", "Zoë's bot (2)"])
    assert (line["scores"], line["actions"], line["stats"]) == ([3, 7], [], {"size": 3})
    assert line["output"].startswith("3\n7\n...")
    assert line["output"].endswith("...end")
    assert len(line["output"]) < 17_000
    arena.replay(number=line["id"])
    assert capsys.readouterr().out == line["output"] + "\n"
    assert "three" in arena.report().read_text()


def test_with_three_seats_the_others_play_on_without_one_that_cannot_start():
    agents = ["bots/broken.c", "exe:echo 3", "exe:echo 5"]
    arena.match(json_game("shouting", "players=3"), agents, games=3, jobs=1)
    for line in arena.export():
        scores = dict(zip(line["players"], line["scores"], strict=True))
        assert scores == {"broken": -1, "exe:echo 3": 3, "exe:echo 5": 5}
        assert "gcc failed" in line["detail"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: arena.match(SHOUTING, "random"), "runs only commands and files"),
        (lambda: arena.match(SHOUTING, lambda turn: 0), "runs commands and files"),
        (lambda: arena.watch(SHOUTING, "exe:echo 1", text=True), "nothing to watch"),
        (lambda: arena.verify(arena.match(SHOUTING, "exe:echo 1", games=2).run), "no moves"),
    ],
)
def test_what_needs_the_moves_is_refused(call, message):
    with pytest.raises(arena.InputError, match=message):
        call()
