"""Running a command again under the same `--name`, with something changed."""

import dataclasses
import shlex

import pytest

import arena
from arena.loading.config import find_project
from arena.loading.games import find_game
from arena.store.models import load_model
from tournament.watching import outcome

RANDOM_BOT = "def choose(turn):\n    return turn.rng.choice(turn.legal)\n"
HELPED_BOT = "import rule\n\ndef choose(turn):\n    return rule.TAKE\n"
CLASS = {"games": 10, "name": "class", "move_time": "1m", "jobs": 1}
TRIO = ["ann=random", "bob=random", "cy=random-static"]


def pairings(games):
    return {" ".join(sorted(game["players"])) for game in games}


@pytest.fixture
def bots(folder):
    (folder / "bots").mkdir()
    for name, text in {"ann": RANDOM_BOT, "bob": HELPED_BOT, "rule": "TAKE = 0\n"}.items():
        (folder / "bots" / f"{name}.py").write_text(text)
    return folder / "bots"


def test_a_late_entrant_plays_only_its_own_games(bots, heard, capsys):
    arena.league("pile", ["bots"], **CLASS)
    heard()
    (bots / "abe.py").write_text(RANDOM_BOT)
    arena.league("pile", ["bots"], name="class")
    assert pairings(heard()) == {"abe ann", "abe bob"}
    assert "Joining 'class': abe." in capsys.readouterr().err
    arena.league("pile", ["bots"], **CLASS | {"name": "fresh"})
    assert outcome("class") == outcome("fresh")


def test_an_edited_helper_replays_only_its_bot(bots, heard, capsys):
    agents = ["bots", "random"]
    arena.league("pile", agents, **CLASS)
    first = outcome("class")
    heard()
    (bots / "rule.py").write_text("TAKE = 2\n")
    arena.league("pile", agents, **CLASS)
    assert pairings(heard()) == {"ann bob", "bob random"}
    assert "playing again: bob." in capsys.readouterr().err
    assert outcome("class") != first
    assert arena.show().games == 30

    (bots / "rule.py").write_text("TAKE = 0\n")
    bots.rename("moved")
    arena.league("pile", ["moved", "random"], **CLASS)
    assert heard() == []
    assert outcome("class") == first


def test_a_retrained_model_replays_only_its_own_games(heard, model_of):
    path = model_of("pile")
    agents = ["mine", *TRIO[:2]]
    arena.league("pile", agents, **CLASS)
    heard()
    arena.league("pile", agents, **CLASS)
    assert heard() == []
    model = load_model(path)
    weights = {name: array + 1 for name, array in model.weights.items()}
    dataclasses.replace(model, weights=weights).save(path)
    arena.league("pile", agents, **CLASS)
    assert pairings(heard()) == {"ann mine", "bob mine"}


def test_more_games_extend_a_run_and_fewer_lose_nothing(heard, capsys):
    arena.league("pile", TRIO, **CLASS)
    arena.league("pile", TRIO, games=30, name="class")
    assert len(heard()) == 90
    whole = outcome("class")
    assert arena.league("pile", TRIO[:2], games=4, name="class").games == 4
    notices = capsys.readouterr().err
    assert "--games 30 brings the rest back" in notices
    assert "with their games kept: cy." in notices
    arena.league("pile", TRIO, games=30, name="class")
    assert heard() == []
    assert outcome("class") == whole


@pytest.mark.parametrize(
    ("game", "flags", "difference"),
    [
        ("pile", {"seed": 5}, "--seed was 0 and is now 5"),
        ("pile:stones=9", {}, "the option stones was 21 and is now 9"),
        ("pile", {"opening_plies": 2}, "--opening-plies was 0 and is now 2"),
        ("pile", {"move_time": "2s"}, "--move-time was 60.0 and is now 2.0"),
        ("dice", {}, "the game was pile and is now dice"),
    ],
)
def test_a_changed_setting_is_refused_by_name(game, flags, difference, folder):
    arena.league("pile", TRIO, **CLASS)
    before = (folder / "home/results.sqlite").read_bytes()
    with pytest.raises(arena.InputError, match=difference):
        arena.league(game, TRIO, name="class", **flags)
    assert (folder / "home/results.sqlite").read_bytes() == before


OPEN_GAME = """\
from toy_games import coin

def game(**options):
    return coin()
"""


@pytest.mark.parametrize(
    ("before", "now", "change"), [("", "g=1", "g was unset.* 1"), ("g=1", "", "g was 1.* unset")]
)
def test_adding_or_dropping_a_passed_on_option_is_refused(folder, before, now, change):
    (folder / "open.py").write_text(OPEN_GAME)
    arena.match(f"open.py:{before}", "random", **CLASS)
    with pytest.raises(arena.InputError, match=change):
        arena.match(f"open.py:{now}", "random", **CLASS)
    model = arena.train(f"open.py:{before}", "rl-mlp", steps=1)
    with pytest.raises(arena.InputError, match=change):
        arena.train(f"open.py:{now}", model, resume=True, steps=1)


def test_an_option_that_a_game_has_gained_differs_only_from_its_default():
    assert find_game("pile", find_project()).changed_options({}) == {}
    assert find_game("pile:stones=9", find_project()).changed_options({}) == {"stones": (21, 9)}


def test_the_stored_command_repeats_a_run_whose_bots_have_dots_in_their_names(folder, cli):
    (folder / "ann.v2.py").write_text(RANDOM_BOT)
    arena.match("tictactoe", "ann.v2.py", "bob=random", games=2, name="first")
    cli(*shlex.split(arena.listing("runs")[0]["command"])[1:])
    assert list(arena.export("tictactoe-1")) == list(arena.export("first"))


def test_a_gauntlet_is_part_of_the_round_robin(heard):
    arena.league("pile", TRIO, gauntlet="bob", **CLASS)
    assert pairings(heard()) == {"ann bob", "bob cy"}
    arena.league("pile", TRIO, **CLASS)
    assert pairings(heard()) == {"ann cy"}


@pytest.mark.parametrize(
    ("challenger", "played"),
    [("bots/ann.py", {"ann bob"}), ("random", {"ann random", "bob random"})],
)
def test_a_challenger_may_be_a_path_or_a_newcomer(challenger, played, bots, heard):
    arena.league("pile", ["bots"], gauntlet=challenger, **CLASS)
    assert pairings(heard()) == played


def test_a_mistyped_challenger_gets_the_nearest_entrant():
    with pytest.raises(arena.InputError, match="did you mean 'ann'"):
        arena.league("pile", TRIO, gauntlet="anne")
