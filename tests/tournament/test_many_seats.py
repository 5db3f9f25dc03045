"""Runs of games with three or more seats, and of team games."""

import itertools
from collections import Counter, defaultdict

import numpy as np
import pytest

import arena
from party_games import party


def field(count):
    return [f"r{index}=random" for index in range(count)]


def high(turn):
    return 2


def low(turn):
    return 0


def careless(turn):
    if turn.rng.random() < 0.2:
        raise ValueError("oops")
    return 2 if turn.rng.random() < 0.8 else 7


def never_legal(turn):
    return None


def counted_from_export():
    """The standings' counts, worked out the slow way."""
    counts, by_seat = defaultdict(Counter), defaultdict(Counter)
    for line in arena.export():
        seats = list(enumerate(zip(line["players"], line["scores"], strict=True)))
        for label in set(line["players"]):
            own = [score for _, (each, score) in seats if each == label]
            others = [score for _, (each, score) in seats if each != label]
            counts[label].update(games=1, first_places=max(own) > max(others), seats=len(own))
            counts[label]["forfeits"] += label in [line["players"][s] for s in line["culprits"]]
            counts[label]["score"] += sum(own)
        for (seat, (label, score)), (_, (rival, theirs)) in itertools.permutations(seats, 2):
            counts[label]["behind"] += (theirs > score) + (theirs == score) / 2
            if label != rival:
                result = "wins" if score > theirs else "losses" if score < theirs else "draws"
                counts[label][result] += 1
                by_seat[seat][result] += 1
    return counts, by_seat


@pytest.mark.parametrize(("seats", "others"), [(3, 1), (3, 6), (4, 1), (4, 3), (8, 2), (8, 10)])
def test_the_table_is_what_the_exported_games_add_up_to(seats, others):
    game = party("dice", f"players={seats}")
    result = arena.league(game, [careless, *field(others)], games=3 * seats, jobs=1)
    counts, by_seat = counted_from_export()
    for standing in result.standings:
        own = counts[standing.agent]
        for name in ("games", "wins", "draws", "losses", "first_places", "forfeits"):
            assert getattr(standing, name) == own[name], name
        assert standing.mean_place == pytest.approx(1 + own["behind"] / own["seats"])
        assert standing.mean_score == pytest.approx(own["score"] / own["seats"])
    assert [Counter(vars(each)) for each in result.by_seat] == [by_seat[s] for s in range(seats)]
    assert len({line["id"] for line in arena.export()}) == result.games == result.planned_games
    assert arena.verify()


@pytest.mark.parametrize(("seats", "agents"), [(3, 7), (4, 4), (4, 10), (8, 12), (4, 2), (4, 3)])
def test_groups_are_balanced(seats, agents):
    game = party("dice", f"players={seats},turns=1")
    result = arena.league(game, field(agents), games=60 * seats, jobs=1)
    seated = [line["players"] for line in arena.export()]
    places = Counter(itertools.chain.from_iterable(map(enumerate, seated)))
    meetings = Counter(p for each in seated for p in itertools.combinations(sorted({*each}), 2))
    neighbours = Counter((each[0], each[1]) for each in seated if each[0] != each[1])
    assert all(60 * seats <= each.games <= 64 * seats for each in result.standings)
    for counts, size, spread in (
        (places, seats * agents, 0.1),
        (meetings, agents * (agents - 1) // 2, 0.35),
        (neighbours, agents * (agents - 1), 1.3),
    ):
        values = np.array(list(counts.values()))
        assert len(values) == size
        assert np.ptp(values) <= spread * values.mean()


@pytest.mark.parametrize("game", [party("dice"), party("bids"), party("bids", "eliminates=true")])
def test_a_seat_that_forfeits_comes_last_and_the_rest_play_on(game):
    arena.match(game, [high, careless, never_legal], games=30, jobs=1)
    for line in arena.export():
        scores = dict(zip(line["players"], line["scores"], strict=True))
        guilty = [line["players"][seat] for seat in line["culprits"]]
        assert line["culprit"] == line["culprits"][0] == line["forfeits"][0]["seat"]
        assert "never_legal" in guilty
        assert scores["high"] >= 4
        assert {label for label in scores if scores[label] == min(line["scores"])} == set(guilty)
        assert (len(line["actions"]) in (6, 9) and "eliminates" not in game) or not any(
            each["random_moves"] for each in line["forfeits"]
        )
    standings = arena.show().standings
    assert [each.never_moved for each in standings] == [False, False, True]
    assert {each.reason for each in arena.show(agent="careless").failures} == {"error", "illegal"}
    assert arena.verify()


def test_by_score_a_forfeit_counts_as_the_lowest_score_of_the_run():
    result = arena.match(party("dice", "by_score=true"), [high, low, careless], games=60, jobs=1)
    lines = list(arena.export())
    lowest = min(min(line["scores"]) for line in lines)
    for standing in result.standings:
        seats = [(line, line["players"].index(standing.agent)) for line in lines]
        scores = [lowest if s in line["culprits"] else line["scores"][s] for line, s in seats]
        assert standing.mean_score == pytest.approx(np.mean(scores))
    assert [each.agent for each in result.standings] == ["high", "low", "careless"]


def test_repeated_games_are_no_evidence_whoever_else_plays():
    game = party("dice", "luck=1")
    agents = {f"a{index}": high if index < 2 else low for index in range(5)}
    few, many = (arena.league(game, agents, games=games, jobs=1) for games in (120, 1200))
    assert few.distinct_rounds <= many.distinct_rounds <= 20
    widths = [each.standings[0].rating - each.standings[0].rating_low for each in (few, many)]
    assert widths[1] > 0.8 * widths[0]


@pytest.mark.parametrize("game", [party("bids", "players=2,ticks=1"), "openspiel:matrix_rps"])
def test_equal_draws_from_a_mixed_strategy_are_evidence(game):
    agents = {"steady": lambda turn: 1, "mixed": lambda turn: int(turn.rng.random() < 0.5)}
    result = arena.league(game, agents, games=200, jobs=1)
    assert (result.standings[0].agent, result.standings[0].clear_of_next) == ("steady", True)


def test_a_run_is_the_same_in_any_order_and_grows_by_further_rounds(heard):
    game = party("dice", "players=4")
    arena.league(game, field(6), games=200, name="whole", jobs=1)
    arena.league(game, field(6)[::-1], games=76, name="grown", jobs=1)
    before, _ = arena.show("grown").games, heard()
    arena.league(game, field(6)[::-1], games=200, name="grown", jobs=1)
    assert len(heard()) == arena.show("whole").games - before
    assert list(arena.export("grown")) == list(arena.export("whole"))


def test_an_edited_entrant_plays_only_its_own_games(heard):
    arena.league(party("dice"), [*field(5), "own=random"], games=30, name="class", jobs=1)
    heard()
    arena.league(party("dice"), [*field(5), "own=random-static"], name="class", jobs=1)
    assert [("own" in line["players"]) for line in heard()] == [True] * 30


def test_the_table_does_not_depend_on_who_entered_when(heard):
    game = party("dice")
    arena.league(game, field(6), games=30, name="fresh", jobs=1)
    for agents, games in ((4, 30), (6, 30), (6, 9), (5, 30)):
        arena.league(game, field(agents), games=games, name="class", jobs=1)
    heard()
    arena.league(game, field(6), games=30, name="class", jobs=1)
    assert heard() == []
    assert list(arena.export("class")) == list(arena.export("fresh"))


def test_by_score_a_challenger_is_never_clear_of_those_who_met_only_it():
    agents = {"same": high, "low": low, "lower": low, "yardstick": high}
    game = party("dice", "players=2")
    result = arena.league(game, agents, gauntlet="yardstick", rank="score", games=200, jobs=1)
    clear = {each.agent: each.clear_of_next for each in result.standings}
    order = list(clear)
    assert not clear["yardstick"]
    assert not clear[order[order.index("yardstick") - 1]]
    assert "met other rivals" in " ".join(str(result).split())


def test_a_gauntlets_every_game_has_the_challenger():
    result = arena.league(party("dice"), field(6), gauntlet="r3", games=30, jobs=1)
    assert all("r3" in line["players"] for line in arena.export())
    assert sorted(each.games for each in result.standings) == [12] * 5 + [30]


def test_each_seat_of_one_bot_has_a_process_of_its_own(folder):
    (folder / "ann.py").write_text(
        "game = None\n"
        "def choose(turn):\n"
        "    global game\n"
        "    if not turn.memory:\n"
        "        game = turn.memory['game'] = object()\n"
        "    assert turn.memory['game'] is game\n"
        "    return 2\n"
    )
    result = arena.match(party("dice", "players=4"), "ann.py", "random", games=4, jobs=1)
    assert [each.forfeits for each in result.standings] == [0, 0]


def test_compare_sets_both_among_the_same_rivals_on_the_same_seeds():
    game = party("dice", "players=4")
    result = arena.compare(game, high, "random", against=[low, "x=random"], jobs=1)
    assert (result.verdict, result.margin_unit) == ("stronger", "standard deviations")
    seats = defaultdict(list)
    for line in arena.export():
        (own,) = {"high", "random"}.intersection(line["players"])
        seats[own].append((line["seed"], [each.replace(own, "") for each in line["players"]]))
    assert sorted(seats["high"]) == sorted(seats["random"])
    assert arena.compare(game, low, "random", jobs=1).verdict == "not stronger"


def test_teams_are_ranked_as_lone_players_are():
    result = arena.league(party("bids", "team=true"), [low, high, careless], games=12, jobs=1)
    assert (result.games, result.rank, result.by_seat) == (36, "score", [])
    assert (result.standings[0].agent, result.standings[0].mean_score) == ("high", 18)
    (forfeiter,) = (each for each in result.standings if each.agent == "careless")
    assert forfeiter.mean_score == pytest.approx(18 * (1 - forfeiter.forfeits / 12))
    line = next(line for line in arena.export() if "high" in line["players"])
    assert (line["players"], line["scores"]) == (["high"] * 3, [18] * 3)
    assert arena.verify()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: arena.league(party("dice", "players=9"), field(9)), "past the limit of 8"),
        (lambda: arena.match(party("dice"), field(4)), "up to 3 agents"),
        (lambda: arena.league(party("dice"), field(1)), "at least 2"),
        (lambda: arena.compare("pile", *field(2), against="random"), "three or more"),
        (lambda: arena.compare(party("dice"), high, low, against=field(3)), "2 other seats"),
    ],
)
def test_what_cannot_be_seated_is_refused_with_nothing_stored(call, message):
    with pytest.raises(arena.InputError, match=message):
        call()
    assert arena.listing("runs") == []
