from dataclasses import replace

import numpy as np
import pytest
from gymnasium.spaces import Box

import arena
from arena.training.validation import Validation
from arena_plugins.networks.centred import Surroundings
from party_games import bids, dice, guess, party

RL = "rl-mlp:hidden=8,learning_rate=0.02,batch_size=32,reuse=1"
ES = "es-agent:hidden=4,population=16,episodes=4"


class Bids(arena.Agent):
    def __init__(self, bid):
        self.bid = bid

    def act(self, batch):
        return np.full(len(batch), self.bid)


def environments(rules, opponent=None):
    return arena.Training(arena.Game(rules), 0, 1, opponent).environments(60)


@pytest.mark.parametrize(
    ("rules", "reward", "outcome"),
    [
        (bids(players=4), 2 - 5 / 4, 1),
        (bids(players=2), 2 - 3 / 2, 1),
        (replace(bids(players=4), rank="score"), 2, 1),
        (bids(players=4, team=True), 5, 0),
    ],
)
def test_rewards_are_the_lead_or_the_score(rules, reward, outcome):
    games = environments(rules, Bids(1))
    assert set(games.batch.players) == set(range(rules.players))
    for tick in range(3):
        after = games.step(np.full(60, 2))
        assert (after.rewards == reward).all()
        assert (after.terminated == (tick == 2)).all()
        assert (after.outcomes == outcome * (tick == 2)).all()


@pytest.mark.parametrize("rules", [dice(), bids(players=2), bids(players=2, team=True), guess()])
def test_in_self_play_the_learner_keeps_to_one_seat(rules):
    def observe(state, out):
        out[:] = state["player"]

    games = environments(replace(rules, observe=observe, max_steps=4))
    for _ in range(4):
        seats = games.batch.players
        after = games.step(games.batch.random_actions())
        assert not after.mover_changed.any()
        assert (after.observations[:, 0] == seats).all()


def test_a_limit_ends_the_game_for_a_seat_that_is_out():
    def step(state, actions):
        state["acting"][0] = False

    games = environments(replace(bids(), step=step, max_steps=5), Bids(0))
    out = games.batch.players == 0
    after = games.step(np.zeros(60, int))
    assert (after.terminated == out).all()
    assert not after.truncated.any()
    assert games.step(np.zeros(60, int)).truncated[~out].all()


@pytest.mark.parametrize(
    ("rules", "score", "results"),
    [
        (bids(players=5), 1, (160, 0, 0)),
        (replace(bids(players=5), rank="score"), 6, None),
        (bids(players=5, team=True), 30, None),
    ],
)
def test_validation_follows_the_model_through_every_seat(rules, score, results):
    validation = Validation(arena.Game(rules), 0, Bids(1), lambda model: Bids(2), games=40)
    verdict = validation.judge(None, None, None)
    assert (verdict.score, verdict.results) == (score, results)


def test_a_models_forfeit_stops_training_even_after_a_rivals():
    validation = Validation(arena.Game(bids()), 0, Bids(8), lambda model: Bids(9), games=3)
    with pytest.raises(arena.ArenaError, match="model forfeited a validation game: returned 9"):
        validation.judge(None, None, None)


@pytest.mark.parametrize(
    ("learner", "options", "opponent"),
    [
        (RL, "players=8,compiled=true", "self"),
        (RL, "players=3,compiled=true", "pool"),
        (RL, "players=2", "random"),
        (RL, "team=true,compiled=true", "self"),
        (RL, "team=true,compiled=true", "pool"),
        (ES, "team=true,compiled=true", "self"),
        (ES, "players=3,compiled=true", "self"),
        ("ga-agent:hidden=4,population=16,episodes=4,retests=4", "players=3,compiled=true", "self"),
        ("q-table", "players=3,compiled=true", "self"),
    ],
)
def test_a_learner_learns_to_bid_high(learner, options, opponent):
    game = party("bids", f"ticks=2,{options}")
    trained = arena.train(game, learner, steps=16_000, opponent=opponent, jobs=1)
    (line,) = arena.watch(game, trained, text=True)
    assert set(line["actions"]) == {2}
    assert str(trained).endswith(trained.model if "team" in options else " random")


def test_self_play_meets_the_learners_own_weights_also_on_resuming():
    game = party("bids", "compiled=true")
    trained = arena.train(game, RL, steps=12_000, jobs=1)
    resumed = arena.train(game, trained, steps=1, resume=True, jobs=1)
    assert resumed.info.curve[:-1] == trained.info.curve
    for interval in resumed.info.curve[-2:]:
        wins, draws, losses = interval.training_results
        assert interval.score > 0.9
        assert wins < 0.1 * (draws + losses)


def test_evolution_learns_snakes_from_the_heads_surroundings():
    trained = arena.train("snakes", "es-agent:population=32", steps=150_000, jobs=1)
    assert trained.info.score > 0.5  # Going straight on scores about 0.2.


def test_the_surroundings_put_what_is_out_of_sight_on_the_rim():
    planes = np.zeros((1, 2, 9, 9), np.uint8)
    planes[0, 0, 4, 4] = planes[0, 1, 3, 4] = planes[0, 1, 5, 0] = 1
    ((view,),) = Surroundings(Box(0, 1, (2, 9, 9), np.uint8), plane=0, sight=2)(planes)
    assert np.argwhere(view).tolist() == [[1, 2], [3, 0]]


@pytest.mark.parametrize(
    ("learner", "game", "reason"),
    [
        ("td-agent", party("dice"), "one player or two rivals"),
        ("td-agent", party("bids"), "without secrets or simultaneous moves"),
        ("alphazero", party("dice"), "two"),
        ("es-agent:centre_on=0", party("dice"), "needs a map"),
        ("es-agent:centre_on=0", "connect4", "needs --opponent"),
    ],
)
def test_a_learner_refuses_a_game_that_it_would_get_wrong(learner, game, reason):
    with pytest.raises(arena.InputError, match=reason):
        arena.train(game, learner, steps=1)


def test_a_preset_view_can_be_turned_off_as_typed():
    assert "centre_on" not in arena.train("snakes", "es-agent:centre_on=none", steps=1).info.options
