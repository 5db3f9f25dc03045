import numpy as np
import pytest

import arena
from arena.engine.live import LiveGames
from arena.training.pool import MOST_MEMBERS, Pool
from toy_games import nim, toy

NIM = toy("nim", "compiled=true")
LEARNERS = {
    "rl-mlp:hidden=32,learning_rate=0.01,target_period=10,batch_size=64": 30_000,
    "ddqn:hidden=32,learning_rate=0.01,target_period=10,epsilon_steps=10000": 20_000,
    "es-agent:episodes=8": 200_000,
}


@pytest.mark.parametrize("opponent", ["self", "pool", "random"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_learner_learns_a_two_player_game(learner, opponent):
    trained = arena.train(NIM, learner, steps=LEARNERS[learner], opponent=opponent)
    assert arena.match(NIM, trained, "random", games=100).pairings[0].wins > 90
    assert sum(trained.info.curve[-1].results) == 400
    assert str(trained).endswith(f" {trained.model} random")


class Takes(arena.Agent):
    def __init__(self, action):
        self.action = action

    def act(self, batch):
        return np.full(len(batch), self.action)


def test_the_pool_favours_members_that_still_win_and_each_plays_a_whole_game():
    game = arena.Game(nim(stones=100))
    pool, beaten, strong = Pool(game), [Takes(0) for _ in range(MOST_MEMBERS)], Takes(2)
    pool.admit([strong, *beaten], lambda member: 0.0 if member is strong else 1.0)
    assert len(pool.members) == MOST_MEMBERS
    table = LiveGames(game, np.arange(500), np.arange(500))
    moves = []
    for _ in range(5):
        batch = table.batch()
        moves.append(pool.act(batch))
        table.play(batch, moves[-1])
    assert 0.8 < (moves[0] == 2).mean() < 0.95
    assert (moves[0] == moves[2]).all()
    assert (moves[0] == moves[4]).all()


def test_snapshots_are_agents_and_a_league_of_them_shows_progress():
    learner = "rl-mlp:hidden=32,learning_rate=0.001,batch_size=64"
    trained = arena.train(NIM, learner, steps=16_384, save="mine", opponent="pool")
    names = [f"mine@{interval.steps}" for interval in trained.info.curve]
    ratings = {each.agent: each.rating for each in arena.league(NIM, ["mine@all"]).standings}
    assert sorted(ratings) == sorted(names)
    assert ratings[names[-1]] > ratings[names[0]]
    with pytest.raises(arena.InputError, match=r"no snapshot '7'; after the @ put 2048, .* or all"):
        arena.match(NIM, "mine@7", "random")

    arena.train(NIM, "mine", resume=True, steps=1)
    assert arena.match(NIM, "mine@18432", names[0], games=2).games == 2


def test_training_stops_at_its_target():
    trained = arena.train(NIM, "es-agent:episodes=8", steps=400_000, opponent="random", target=0.7)
    *earlier, last = trained.info.curve
    assert last.score >= 0.7 > max([-1, *(interval.score for interval in earlier)])
    assert last.steps < 400_000
