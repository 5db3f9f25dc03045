"""Tables for games of chance and of points, and for entrants that cannot play."""

from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import arena
from arena.results.stats.means import MeanScores
from toy_games import toy


def hit_below_17(turn):
    return int(turn.observation[:32].argmax() < 17)


def lowest(turn):
    return turn.legal[0]


def highest(turn):
    return turn.legal[-1]


def wager():
    """Each player stakes nothing (0), or (1) gains 9 one time in four and else loses 1."""

    def step(state, action):
        if action:
            gain = 9 if arena.random_int(state, 4) == 0 else -1
            state["score"][state["player"]] += gain
            state["score"][1 - state["player"]] -= gain
        state["done"], state["player"] = state["player"] == 1, 1

    return arena.Rules(
        players=2,
        actions=Discrete(2),
        observation=Box(0, 1, (1,)),
        start=lambda state: None,
        step=step,
        observe=lambda state, out: None,
        rank="score",
    )


WAGER = f"{__file__}:wager"
PAIR = {"bold": highest, "timid": lowest}


def order(result):
    return [each.agent for each in result.standings]


def test_equal_moves_under_different_deals_are_not_repeats():
    result = arena.match("gym:Blackjack-v1", hit_below_17, games=3000, jobs=1)
    (standing,) = result.standings
    scores = [game["scores"][0] for game in arena.export()]
    error = 1.96 * np.std(scores) / np.sqrt(3000)
    assert result.distinct_rounds == 3000
    assert standing.score_low == pytest.approx(np.mean(scores) - error, abs=0.003)
    assert standing.score_high == pytest.approx(np.mean(scores) + error, abs=0.003)


@pytest.mark.parametrize(
    ("game", "better"), [("gym:Blackjack-v1", hit_below_17), ("openspiel:kuhn_poker", highest)]
)
def test_a_comparison_in_a_game_of_few_moves_and_many_deals_is_decided(game, better):
    assert arena.compare(game, better, lowest, margin=0.1, jobs=1).verdict == "stronger"


def test_a_foreign_game_without_chance_still_has_repeats():
    result = arena.league("pettingzoo:classic/tictactoe_v3", PAIR, games=40, jobs=1)
    assert result.distinct_rounds == 1
    assert result.standings[0].clear_of_next is False


def test_a_game_of_points_is_ranked_by_score_and_shows_no_elo():
    result = arena.league(WAGER, PAIR, games=400, jobs=1)
    bold, _ = result.standings
    assert (order(result), result.rank) == (["bold", "timid"], "score")
    assert bold.wins < bold.losses
    assert bold.score_low < 1.5 < bold.score_high
    assert bold.clear_of_next
    assert "Mean score" in str(result)
    assert "Rating" not in str(result)


def test_rank_overrides_the_game_and_is_kept_with_the_run(cli):
    arena.league(WAGER, PAIR, games=400, jobs=1, name="run")
    games = list(arena.export())
    assert order(arena.league(WAGER, PAIR, name="run", rank="wins")) == ["timid", "bold"]
    assert order(arena.league(WAGER, PAIR, name="run")) == ["timid", "bold"]
    assert list(arena.export()) == games
    assert cli.json("match", toy("nim"), "random", "--rank", "score")["rank"] == "score"


@pytest.mark.parametrize(("rank", "verdict"), [(None, "stronger"), ("wins", "not stronger")])
def test_a_comparison_follows_the_ranking(rank, verdict):
    assert arena.compare(WAGER, highest, lowest, rank=rank, jobs=1).verdict == verdict


def test_forfeiting_is_no_way_to_cut_a_loss():
    agents = {"quitter": lambda turn: 99 if turn.player else 0, **PAIR}
    result = arena.league(WAGER, agents, games=200, jobs=1)
    assert order(result)[-1] == "quitter"
    assert result.standings[-1].mean_score < -4
    assert "a forfeit counts as the run's lowest score, and gives the rival" in str(result)


@pytest.mark.parametrize(
    ("game", "rank"),
    [
        ("openspiel:leduc_poker", "score"),
        ("openspiel:tic_tac_toe", "wins"),
        ("pettingzoo:classic/leduc_holdem_v4", "score"),
        ("pettingzoo:classic/tictactoe_v3", "wins"),
    ],
)
def test_the_bridges_rank_by_score_where_returns_are_not_just_results(game, rank):
    assert arena.match(game, "random", games=2, jobs=1).rank == rank


def test_luck_that_two_agents_share_cancels_in_their_difference():
    rng, means = np.random.default_rng(0), MeanScores(2)
    scores = 100 * rng.normal(size=500) + rng.normal(size=(2, 500)) + [[1], [0]]
    means.add(rng.integers(2**62, size=500), scores, np.ones((2, 500)))
    low, high = means.difference(0, 1, scores.min(), scores.max())
    assert 0.7 < low < 1 < high < 1.3


def test_an_entrant_that_never_made_a_legal_move_is_marked_and_last():
    Path("bots").mkdir()
    for name in "abc":
        Path(f"bots/{name}.py").write_text("def choose(turn)")
    Path("bots/illegal.py").write_text("def choose(turn): return 99")
    Path("bots/once.py").write_text("def choose(turn): return 99 * (turn.observation.sum() > 5)")
    result = arena.league("connect4", "bots", games=10, jobs=1, opening_plies=0)
    assert order(result)[0] == "once"
    assert [each.never_moved for each in result.standings] == [False, True, True, True, True]
    assert str(result).count("no legal move") == 4
    assert [line[0] for line in str(result).splitlines() if "no legal move" in line] == ["2"] * 4


@pytest.mark.parametrize(("games", "has_interval"), [(9, False), (10, True)])
def test_a_few_scores_get_no_interval(games, has_interval):
    text = str(arena.match(toy("aim"), "random", games=games))
    assert ("too few games" not in text) == has_interval


def test_a_capped_score_is_called_so_with_a_way_to_watch(uncompiled):
    text = str(arena.match("flappy:max_pipes=3", "es-agent", games=20, name="my run", jobs=1))
    assert "Every episode reached the game's limit, which caps it at 3." in text
    assert "To watch one: arena replay " in text
    assert "median" not in text


def test_no_two_headings_of_a_one_player_table_look_alike(uncompiled):
    text = str(arena.league("zelda:max_steps=20", ["a=random", "b=random"], games=10, jobs=1))
    heading = next(line for line in text.splitlines() if "Mean score" in line).lower()
    assert (heading.count("won"), heading.count("95% interval")) == (1, 1)
