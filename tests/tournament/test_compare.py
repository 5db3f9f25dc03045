import json

import numpy as np
import pytest

import arena
from arena.results.stats.sequential import PairedGamesTest, PairedScoresTest
from tournament.watching import outcome, stored, wait_for

EXPERT = "def choose(turn):\n    return (int(turn.observation[0]) - 1) % 4 % 3\n"


def expert(turn):
    return (int(turn.observation[0]) - 1) % 4 % 3


def timid(turn):
    return 0


def bold(turn):
    return 9


def quitter(turn):
    raise RuntimeError("no")


def test_exit_codes_and_sentences(cli, folder):
    (folder / "expert.py").write_text(EXPERT)
    won = cli("compare", "pile", "expert.py", "random", "--name", "won").stdout
    assert won.splitlines()[-1].startswith("expert is stronger than random, after ")
    assert str(arena.show("won")) == won.rstrip("\n")

    lost = json.loads(cli("compare", "pile", "random", "expert.py", "--json", code=4).stdout)
    assert (lost["verdict"], lost["margin"], lost["margin_unit"]) == ("not stronger", 20, "Elo")
    assert lost["llr"] <= lost["llr_bounds"][0]
    assert "random is not stronger than expert by 20 Elo" in lost["sentence"]

    capped = cli("compare", "pile", "random", "random", "--games", 20, code=3).stdout
    assert "undecided after 20 games; more games may settle it" in capped


def test_two_players_stop_at_the_first_deciding_round():
    result = arena.compare("pile:stones=61", expert, "random", margin=50, alpha=0.01, beta=0.2)
    games = list(arena.export())
    points = [(game["scores"][game["players"].index("expert")] + 1) / 2 for game in games]
    test = PairedGamesTest(50, 0.01, 0.2)
    test.add(np.reshape(points, (-1, 2)).sum(axis=1))
    assert (result.verdict, result.games) == (test.verdict, 2 * test.rounds)
    assert result.games == result.planned_games == len(games)


def test_one_player_stops_at_the_first_deciding_round():
    result = arena.compare("dice", "random", timid)
    scores = np.reshape([game["scores"] for game in arena.export()], (2, -1))
    test = PairedScoresTest(0.2, 0.05, 0.05)
    test.add(scores[0] - scores[1])
    assert (result.verdict, result.rounds) == ("stronger", test.rounds)


def test_two_players_by_score_need_forty_rounds_to_be_stronger():
    result = arena.compare("pile:stones=61", expert, "random", rank="score", margin=0.5)
    assert (result.verdict, result.rounds) == ("stronger", 40)


def test_the_default_cap_decides_between_equals():
    assert arena.compare("pile", "random", "random", margin=40, jobs=1).verdict != "undecided"


def test_a_forfeit_ranks_below_any_score():
    # The quitter's score stays at 0, which is above every real score.
    assert arena.compare("dice", timid, quitter).verdict == "stronger"
    assert arena.compare("dice", quitter, bold).verdict == "not stronger"


def test_repeats_alone_give_no_verdict():
    result = arena.compare("pile:stones=20", expert, timid)
    assert (result.verdict, result.distinct_rounds) == ("undecided", 1)
    assert result.standings[0].losses == 0
    assert "keep repeating" in result.sentence
    assert result.games < 1000


def test_a_handful_of_openings_give_no_verdict():
    result = arena.compare("tictactoe", "random-static", quitter, opening_plies=1)
    assert (result.verdict, result.distinct_rounds) == ("undecided", 9)


def test_all_draws_stop_with_a_finite_ratio():
    result = arena.compare("dice", timid, timid)
    assert result.verdict == "not stronger"
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("game", ["pile", "dice"])
def test_the_stored_run_is_the_same_on_workers(game, signals):
    agents = game, signals.agent, "random"
    arena.compare(*agents, margin=0.1 if game == "dice" else 30, name="one", jobs=1)
    signals.set("meet", 2)
    arena.compare(*agents, margin=0.1 if game == "dice" else 30, name="two", jobs=2)
    assert len(signals.process_ids()) == 3
    assert outcome("two") == outcome("one")


def test_resumes_after_a_kill_with_its_options(signals, start, heard):
    agents = "pile", signals.agent, "random"
    unbroken = arena.compare(*agents, margin=30, name="unbroken", jobs=1)
    signals.set("pause", 0.01)
    process = start("compare", *agents, "--margin", 30, "--name", "broken", "--jobs", 1)
    wait_for(lambda: stored("broken"), process)
    process.kill()
    process.wait()
    assert stored("broken") < unbroken.games
    signals.set("pause", 0)
    arena.compare(*agents, name="broken", jobs=1)
    assert outcome("broken") == outcome("unbroken")

    heard()
    arena.compare(*agents, name="broken")
    assert heard() == []
    assert outcome("broken") == outcome("unbroken")


def test_a_higher_cap_carries_on():
    assert arena.compare("dice", bold, "random", games=5, name="c").verdict == "undecided"
    assert arena.compare("dice", bold, "random", name="c").rounds == 5
    assert arena.compare("dice", bold, "random", games=500, name="c").verdict == "stronger"


def test_a_league_is_not_cut_short_by_a_comparison():
    arena.league("dice", [bold, timid], name="class")
    with pytest.raises(arena.InputError, match="the command was league and is now compare"):
        arena.compare("dice", bold, timid, name="class")


@pytest.mark.parametrize(
    ("option", "value"), [("margin", 0), ("margin", float("nan")), ("alpha", 0.6), ("beta", 0)]
)
def test_bad_options_are_named(option, value):
    with pytest.raises(arena.InputError, match=f"^--{option} should be"):
        arena.compare("pile", "random", "random", **{option: value})
