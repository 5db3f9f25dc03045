"""Swiss, knockout and adaptive leagues."""

import itertools
import random
import time
from collections import Counter

import pytest

import arena
from arena.results.bracket import TIE_BREAK_ROUNDS
from party_games import party
from tournament.watching import outcome, stored, wait_for

DUEL = party("dice", "players=2,turns=6")


def of_skill(skill):
    """The higher its skill, from 0 to 1, the more often it takes the most."""
    return lambda turn: 2 if turn.rng.random() < skill else 0


def ladder(count):
    return {f"s{rank}": of_skill(1 - rank / (count - 1)) for rank in range(count)}


def equals(count):
    return {f"e{index}": of_skill(1) for index in range(count)}


def pairings():
    return Counter(frozenset(line["players"]) for line in arena.export())


@pytest.mark.parametrize("agents", [2, 7, 16])
def test_swiss_has_no_rematch_and_shares_out_the_byes(agents):
    result = arena.league(DUEL, ladder(agents), schedule="swiss", games=4, jobs=1)
    stages = {2: 1, 7: 4, 16: 6}[agents]
    assert list(pairings().values()) == [4] * (stages * (agents // 2))
    assert {each.games // 4 for each in result.standings} == {stages, stages - agents % 2}


def test_swiss_pairs_winners_with_winners():
    def winners(**flags):
        result = arena.league(DUEL, ladder(8), schedule="swiss", name="club", jobs=1, **flags)
        assert all(each.wins != each.losses for each in result.pairings)
        return {each.a if each.wins > each.losses else each.b for each in result.pairings}

    first, before = winners(stages=1, games=200), pairings()
    winners(budget=1700)
    second = pairings() - before
    assert sorted(len(pair & first) for pair in second) == [0, 0, 2, 2]


def test_a_knockout_gives_byes_to_the_top_seeds_who_meet_last():
    result = arena.league(DUEL, ladder(5), schedule="knockout", games=100, jobs=1)
    bracket = result.to_dict()["bracket"]
    assert [[(each["a"], each["b"], each["winner"]) for each in stage] for stage in bracket] == [
        [("s0", None, "s0"), ("s3", "s4", "s3"), ("s1", None, "s1"), ("s2", None, "s2")],
        [("s0", "s3", "s0"), ("s1", "s2", "s1")],
        [("s0", "s1", "s0")],
    ]
    assert (result.champion, result.games) == ("s0", 400)
    assert arena.show().to_dict() == result.to_dict()
    assert "s0 is the champion." in str(result)


def test_a_knockout_is_seeded_by_a_run_and_keeps_its_draw(heard):
    agents = dict(reversed(ladder(4).items()))
    arena.league(DUEL, agents, games=40, name="table", jobs=1)
    agents["new"] = of_skill(0.5)
    result = arena.league(DUEL, agents, schedule="knockout", seeding="table", name="cup", jobs=1)
    assert [(each.a, each.b) for each in result.bracket[0]] == [
        *(("s0", None), ("s3", "new"), ("s1", None), ("s2", None))
    ]
    arena.remove("table")
    heard()
    assert arena.league(DUEL, agents, name="cup", jobs=1).bracket == result.bracket
    assert heard() == []


def test_a_level_match_plays_on_until_one_leads_or_the_bound_is_reached():
    result = arena.league(party("bids", "players=2"), equals(2), schedule="knockout", games=2)
    ((final,),) = result.bracket
    assert (final.winner, final.on_seeding, final.games) == ("e0", True, 2 + 2 * TIE_BREAK_ROUNDS)

    result = arena.league(DUEL, ladder(16), schedule="knockout", games=2, jobs=1)
    matches = list(itertools.chain(*result.bracket))
    assert any(each.games > 2 for each in matches)
    for each in matches:
        assert 0 < abs(each.a_points - each.b_points) <= 2
        assert each.winner == (each.a if each.a_points > each.b_points else each.b)
    assert result.standings[0].agent == result.champion


def test_a_knockout_by_score_goes_to_the_higher_total():
    agents = {"bold": of_skill(1), "shy": of_skill(0)}
    result = arena.league(DUEL, agents, schedule="knockout", rank="score", games=10, jobs=1)
    ((final,),) = result.bracket
    totals = [10 * each.mean_score for each in result.standings]
    assert [final.a_points, final.b_points] == pytest.approx(totals)


def test_a_knockout_by_score_is_never_won_by_giving_up():
    def quitter(turn):
        return None if turn.rng.random() < 0.02 else 2

    agents = {"quitter": quitter, "shy": of_skill(0)}
    result = arena.league(DUEL, agents, schedule="knockout", rank="score", games=40, jobs=1)
    ((final,),) = result.bracket
    totals = {each.agent: 40 * each.mean_score for each in result.standings}
    assert [final.a_points, final.b_points] == pytest.approx([totals["quitter"], totals["shy"]])
    assert final.a_points > final.b_points
    assert (final.winner, final.on_forfeits) == ("shy", True)


@pytest.mark.parametrize("game", [DUEL, party("dice", "players=4,turns=6")])
def test_adaptive_spends_its_budget_on_near_rivals_and_starves_nobody(game):
    agents = ladder(10) | {"broken": lambda turn: None}
    result = arena.league(game, agents, schedule="adaptive", budget=1200, jobs=1)
    games = [each.games for each in result.standings]
    assert result.games == result.planned_games == 1200
    assert min(games) >= 0.4 * sum(games) / len(games)
    met = {(p.a, p.b): p.wins + p.draws + p.losses for p in result.pairings}
    near = [met[f"s{rank}", f"s{rank + 1}"] for rank in range(9)]
    far = [met.get((f"s{rank}", f"s{rank + 6}"), 0) for rank in range(4)]
    assert sum(near) / 9 > 1.5 * sum(far) / 4


def test_adaptive_keeps_its_games_and_gives_a_newcomer_the_next_ones(heard):
    arena.league(DUEL, ladder(8), schedule="adaptive", budget=400, name="ladder", jobs=1)
    before, _ = {line["id"] for line in arena.export()}, heard()
    agents = ladder(8) | {"new": of_skill(0.5)}
    with pytest.raises(arena.InputError, match="--budget must be at least 402"):
        arena.league(DUEL, agents, name="ladder")
    arena.league(DUEL, agents, budget=440, name="ladder", jobs=1)
    assert [("new" in line["players"]) for line in heard()] == [True] * 40
    assert before < {line["id"] for line in arena.export()}


@pytest.mark.parametrize(
    ("game", "schedule"),
    [("pile", "swiss"), ("pile", "knockout"), ("pile", "adaptive"), (party("dice"), "round-robin")],
)
def test_a_killed_run_resumes_on_workers_to_the_same_end(game, schedule, signals, start):
    agents = [f"p{index}={signals.agent.partition('=')[2]}" for index in range(5)]
    flags = {"schedule": schedule, "games": 60}
    arena.league(game, agents, name="unbroken", jobs=1, **flags)
    signals.set("pause", 0.003)
    moments = random.Random(1)
    for _ in range(2):
        before = stored("killed")
        command = "league", game, *agents, "--schedule", schedule, "--games", 60
        process = start(*command, "--name", "killed", "--jobs", 2)
        wait_for(lambda before=before: stored("killed") > before, process)
        time.sleep(moments.uniform(0, 0.3))
        process.kill()
        process.wait()
    unfinished = arena.show("killed")
    assert unfinished.games < unfinished.planned_games
    assert getattr(unfinished, "champion", None) is None
    arena.league(game, agents, name="killed", jobs=2)
    assert outcome("killed") == outcome("unbroken")


def test_a_league_in_arena_toml_has_a_schedule(folder):
    (folder / "arena.toml").write_text(
        '[leagues.club]\ngame = "pile"\nroster = ["a=random", "b=random", "c=random"]\n'
        'schedule = "adaptive"\nbudget = 30\n'
    )
    assert arena.league("club").games == 30
    assert arena.league("club", schedule="round-robin", games=2).games == 6


@pytest.mark.parametrize(
    ("game", "flags", "message"),
    [
        ("dice", {"schedule": "swiss"}, "no agents meet"),
        (party("bids", "team=true"), {"schedule": "adaptive"}, "no agents meet"),
        (party("dice"), {"schedule": "knockout"}, "two rivals"),
        (party("dice", "players=8"), {"schedule": "swiss"}, "each of the 8 seats"),
        ("pile", {"schedule": "adaptive", "rank": "score"}, "cannot be compared"),
        ("pile", {"schedule": "adaptive", "budget": 3}, "at least 4"),
        ("pile", {"schedule": "swiss", "budget": 100}, "one Swiss stage is 200 games"),
        ("pile", {"schedule": "swiss", "gauntlet": "e0"}, "cannot go with swiss"),
        ("pile", {"schedule": "knockout", "seeding": "nope"}, "unknown run"),
        ("pile", {"schedule": "swis"}, "should be 'round-robin', 'swiss'"),
        ("pile", {"budget": 100}, "--budget needs --schedule adaptive or swiss"),
    ],
)
def test_a_schedule_that_does_not_suit_is_refused_with_nothing_stored(game, flags, message):
    with pytest.raises(arena.InputError, match=message):
        arena.league(game, equals(4), **flags)
    assert arena.listing("runs") == []


def test_a_run_keeps_its_schedule():
    arena.league("pile", equals(4), schedule="swiss", games=2, name="club")
    with pytest.raises(arena.InputError, match="--schedule was swiss and is now knockout"):
        arena.league("pile", equals(4), schedule="knockout", name="club")
