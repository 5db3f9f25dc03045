"""`mcts` with many seats, teams, simultaneous moves and hidden cards."""

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import arena
from arena.checks.playthrough import interpreted
from arena.testing import batch_after
from arena_plugins.search.mcts import Mcts
from party_games import bids, guess


def choices(rules, *moves, games=12, **options):
    game = arena.Game(rules)
    return Mcts(game, **options).act(batch_after(game, *[moves] * games)).tolist()


def payoffs(table, players, **more):
    """Each seat moves once, and `table` gives the scores of their moves."""

    def in_turn(state, action):
        state["moves"].append(action)
        state["player"] = len(state["moves"]) % players
        if not state["player"]:
            at_once(state, state["moves"])

    def at_once(state, actions):
        state["score"][:], state["done"] = table(*actions), True

    return arena.Rules(
        players=players,
        actions=Discrete(3),
        observation=Box(0, 1, (1,)),
        start=lambda state: state.update(moves=[]),
        step=at_once if more.get("simultaneous") else in_turn,
        observe=lambda state, out: None,
        **more,
    )


def test_each_of_three_seats_is_expected_to_serve_itself():
    def table(first, _, third):
        if first == 0:  # Seat 2 gains by putting seat 0 first, but seldom would by chance.
            return (2, 0, 1) if third == 0 else (0, 2, -1)
        return 1, 2, 0

    assert set(choices(payoffs(table, 3), games=4, simulations=400)) == {0}


@pytest.mark.parametrize(("rank", "best"), [("wins", 0), ("score", 1)])
def test_it_aims_at_what_the_game_is_ranked_by(rank, best):
    rules = payoffs(lambda first, *_: [(1, 0, 0), (5, 9, 9), (0, 0, 0)][first], 3, rank=rank)
    assert set(choices(rules, games=4, simulations=60)) == {best}


def test_a_team_of_eight_aims_at_its_shared_score():
    assert choices(bids(8, 1, team=True), 2, 0, games=5, simulations=500) == [2] * 5


def test_a_rival_in_a_simulation_does_not_see_the_choice_just_made():
    def table(first, second):
        """Pennies pay well, unless the rival sees the coin; then it is best to stay out."""
        return (0, 0) if first == 2 else (-1, 1) if first == second else (5, -5)

    assert 2 not in choices(payoffs(table, 2, simultaneous=True, rank="score"))


@pytest.mark.parametrize(("shown", "best"), [(False, 0), (True, 1)])
def test_its_own_later_moves_depend_on_a_card_only_once_it_is_shown(shown, best):
    def deal(state):
        state["card"] = arena.random_int(state, 3)

    def step(state, action):
        """Take 0.55 at once, or go on to name the card for 1."""
        if state["steps"] or action != 1:
            state["score"][0] = action == state["card"] if state["steps"] else 0.55 * (action == 0)
            state["done"] = True

    def observe(state, out):
        out[state["card"]] = shown and state["steps"]

    spaces = {"actions": Discrete(3), "observation": Box(0, 1, (3,))}
    rules = arena.Rules(players=1, start=deal, resample=deal, step=step, observe=observe, **spaces)
    assert set(choices(rules, games=4, simulations=600)) == {best}


def test_its_choice_is_the_same_whatever_choice_is_held():
    rules = payoffs(lambda first, second: (0, (second - first) % 3 - 1), 2, simultaneous=True)
    answers = [choices(rules, held, simulations=30) for held in range(3)]
    assert np.mean([np.array(answers[held]) == (held + 2) % 3 for held in range(3)]) < 0.6


def test_it_cannot_name_a_hidden_card_and_plays_alike_compiled_or_not():
    game = arena.Game(guess(compiled=True))
    batch = batch_after(game, *[[]] * 60)
    named = Mcts(game, 30).act(batch)
    assert named.tolist() == Mcts(interpreted(game), 30).act(batch).tolist()
    assert np.mean(named == batch._live.states["cards"][:, 1]) < 0.3
