"""Many seats, simultaneous moves and resampled copies, through OpenSpiel and PettingZoo."""

import sys
import textwrap

import numpy as np
import pyspiel
import pytest

import arena
from arena.checks.playthrough import Playthrough
from arena.testing import batch_after, check_game, load_game, state_after


def play(game, *agents, games=4):
    arena.match(game, list(agents), games=games, jobs=1)
    return list(arena.export())


def positions(game, seed):
    playing = Playthrough(load_game(game), seed)
    while playing.can_move():
        yield playing
        playing.play(playing.random_move())


def copies(playing, count):
    for key in range(count):
        playing.live.keys[:] = key
        yield playing.live.batch().states[0]["theirs"]


def test_search_plays_hearts_and_the_games_replay():
    lines = play("openspiel:hearts", "mcts:2", "random", "random", "random")
    assert {(line["ending"], len(line["scores"])) for line in lines} == {("finished", 4)}
    assert arena.verify()


def test_search_wins_chips_at_poker():
    best, _ = arena.match("openspiel:leduc_poker", "mcts:20", "random", games=150, jobs=1).standings
    assert (best.agent, best.score_low > 0) == ("mcts:20", True)


@pytest.mark.parametrize(
    "name", ["hearts", "oh_hell", "euchre", "leduc_poker,players=3", "goofspiel,players=3"]
)
def test_a_copy_agrees_with_all_that_the_mover_knows(name):
    for seed in range(3):
        for playing in positions(f"openspiel:{name}", seed):
            real, seat = playing.state["theirs"], playing.state["player"]
            (copy,) = copies(playing, 1)
            assert copy.information_state_string(seat) == real.information_state_string(seat)
            assert (copy.current_player(), copy.legal_actions()) == (seat, real.legal_actions())


@pytest.mark.parametrize(("name", "deck"), [("oh_hell,num_tricks_fixed=5", 52), ("euchre", 24)])
def test_copies_do_not_tell_which_cards_were_left_undealt(name, deck):
    playing = next(positions(f"openspiel:{name}", 0))
    assert len({card for copy in copies(playing, 60) for card in copy.history()[2:]}) == deck


def test_copies_do_not_tell_which_cards_a_rival_is_passing():
    playing = next(each for each in positions("openspiel:hearts", 2) if len(each.moves) == 3)
    assert playing.state["theirs"].history()[0], "this deal should have a pass"
    passed = [set(copy.history()[-3:]) for copy in copies(playing, 10)]
    assert set.intersection(*passed) == set()


def test_copies_and_text_are_the_same_whatever_choice_is_held():
    game = load_game("openspiel:goofspiel,players=3")
    shown = set()
    for held in ([3, 4], [5, 12]):
        moves = [0, 1, 2, *held]
        (copy,) = batch_after(game, moves).states
        text = game.rules.text(state_after("openspiel:goofspiel,players=3", moves))
        shown.add((tuple(copy["theirs"].history()), text))
    assert len(shown) == 1


def test_text_leaves_out_a_rivals_card_even_where_openspiel_tells_it():
    texts = {}
    game = load_game("openspiel:repeated_leduc_poker")
    for state in arena.start_states(game, np.arange(40)):
        texts.setdefault(state["theirs"].history()[0], set()).add(game.rules.text(state))
    assert [len(each) for each in texts.values()] == [1] * 6
    assert len(set.union(*texts.values())) == 6


@pytest.mark.parametrize(
    ("name", "team", "rank"),
    [
        ("hanabi", False, "score"),
        ("hanabi,team=true", True, None),
        ("hanabi,players=3", True, None),
        ("hanabi,players=3,team=false", False, "score"),
        ("hearts", False, "score"),
        ("chinese_checkers,players=3", False, None),
    ],
)
def test_teams_and_ranking_follow_the_games_utility(name, team, rank):
    rules = load_game(f"openspiel:{name}").rules
    assert (rules.team, rules.rank) == (team, rank)


def test_three_seats_that_move_at_once_score_as_in_openspiel():
    for line in play("openspiel:matching_pennies_3p", "mcts:5", "random", "random", games=9):
        theirs = pyspiel.load_game("matching_pennies_3p").new_initial_state()
        theirs.apply_actions(line["actions"])
        assert theirs.returns() == line["scores"]


LIVES = """
    import numpy as np
    import pettingzoo
    from gymnasium.spaces import Box, Discrete
    from pettingzoo.utils import parallel_to_aec

    class Lives(pettingzoo.ParallelEnv):
        '''Agent n lives n + 1 ticks, scores its actions, and sees the sum of the last tick's.'''

        metadata, render_mode = {}, None

        def __init__(self, count=3):
            self.possible_agents = list(range(count))

        def observation_space(self, agent):
            return Box(0, 99, (1,))

        def action_space(self, agent):
            return Discrete(3)

        def reset(self, seed=None, options=None):
            self.agents, self.ticks = self.possible_agents[:], 0
            return {n: np.zeros(1) for n in self.agents}, {n: {} for n in self.agents}

        def step(self, actions):
            assert list(actions) == self.agents
            dead = {n: n == self.ticks for n in actions}
            self.agents, self.ticks = self.agents[1:], self.ticks + 1
            seen = {n: np.array([sum(actions.values())]) for n in actions}
            return seen, dict(actions), dead, dict.fromkeys(dead, False), {n: {} for n in dead}

    pettingzoo.register("parallel", "lives-v0", Lives)
    pettingzoo.register("aec", "turns-v0", lambda: parallel_to_aec(Lives()))
"""


@pytest.fixture
def lives(folder, monkeypatch):
    import pettingzoo

    (folder / "lives.py").write_text(textwrap.dedent(LIVES))
    monkeypatch.syspath_prepend(folder)
    yield
    del sys.modules["lives"]
    del pettingzoo.parallel_registry["lives-v0"], pettingzoo.aec_registry["turns-v0"]


@pytest.mark.parametrize("name", ["lives-v0", "turns-v0"])
def test_agents_that_die_early_keep_their_scores_and_see_no_choice_early(lives, name):
    game = f"pettingzoo:lives:{name}"
    assert load_game(game).rules.simultaneous == (name == "lives-v0")
    for line in play(game, "random", "random", "random", games=6):
        a, b, c, d, e, f = line["actions"]
        assert (line["scores"], line["ending"]) == ([a, b + d, c + e + f], "finished")
    assert arena.verify()
    playing = Playthrough(load_game(game), 0)
    for move, expected in [(1, 0), (2, 0), (2, 5), (1, 5), (1, 2)]:
        playing.play(move)
        assert playing.visible().observation.tolist() == [expected]


def test_a_parallel_team_of_eight_scores_its_mean_reward(lives):
    game = "pettingzoo:lives:lives-v0,count=8,team=true"
    for line in play(game, "random"):
        assert set(line["scores"]) == {sum(line["actions"]) / 8}
    check_game(game, games=2)


def test_learners_see_the_limit_of_a_parallel_environment_as_a_limit():
    game = load_game("pettingzoo:classic/rps_v2,parallel=true,max_cycles=1")
    training = arena.Training(game, 0, 1, None)
    assert training.environments(4).step(np.zeros(4, int)).truncated.all()
    assert training.joint_environments(4).step(np.zeros((4, 2), int)).tick.acting.all()


@pytest.mark.parametrize("options", ["", ",parallel=true"])
def test_the_second_seat_cannot_see_the_throw_in_pettingzoos_rps(options):
    game = load_game(f"pettingzoo:classic/rps_v2{options}")
    assert game.rules.simultaneous == bool(options)
    seen, after = set(), set()
    for throw in range(3):
        playing = Playthrough(game, 0)
        for move in (0, 1, throw):
            playing.play(move)
        seen.add((playing.visible().observation.tobytes(), playing.picture()))
        playing.play(0)
        after.add(playing.picture())
    assert (len(seen), len(after)) == (1, 3)
