"""PettingZoo's and OpenSpiel's games in arena."""

import io
import sys

import numpy as np
import pettingzoo
import pyspiel
import pytest

import arena
from arena.testing import state_after


def play(game, *agents, games=20, **flags):
    arena.match(game, *(agents or ["random"]), games=games, jobs=1, **flags)
    return list(arena.export())


@pytest.mark.parametrize("game", ["pettingzoo:classic/connect_four_v3", "openspiel:connect_four"])
def test_their_connect_four_ends_as_ours_does(game):
    for line in play(game):
        ours = state_after("connect4", line["actions"])
        assert (ours["done"], list(ours["score"])) == (True, line["scores"])


@pytest.mark.parametrize(
    "name",
    ["rps_v2", "leduc_holdem_v4", "texas_holdem_no_limit_v6", "hanabi_v5", "go_v6,board_size=5"],
)
def test_scores_are_the_rewards_that_pettingzoo_reports_for_each_seat(name):
    game = f"pettingzoo:classic/{name}"
    options = {"board_size": 5} if name.startswith("go") else {}
    for line in play(game, games=4):
        env = pettingzoo.make("aec", f"classic/{name.partition(',')[0]}", **options)
        env.reset(seed=state_after(game, seed=line["seed"])["episode"].seed)
        totals, actions = dict.fromkeys(env.possible_agents, 0), iter(line["actions"])
        for agent in env.agent_iter():
            _, reward, terminated, truncated, _ = env.last()
            totals[agent] += reward
            env.step(None if terminated or truncated else next(actions))
        assert (list(totals.values()), list(actions)) == (line["scores"], [])
        assert line["ending"] == ("limit" if truncated else "finished")


def test_seats_come_from_possible_agents_whoever_moves_first():
    game = "pettingzoo:classic/leduc_holdem_v4"
    states = [state_after(game, seed=seed) for seed in range(12)]
    assert {state["player"] for state in states} == {0, 1}
    for state in states:
        assert state["episode"].environment.agent_selection == f"player_{state['player']}"


def test_search_beats_random_play_in_an_openspiel_game():
    game = "openspiel:tic_tac_toe"
    for agent in ("mcts:60", "alphabeta:300"):
        best, _ = arena.match(game, agent, "random", games=10, jobs=1).standings
        assert (best.agent, best.wins >= 7) == (agent, True)


def test_othello_games_replay_in_openspiel_itself():
    for line in play("openspiel:othello", games=4):
        theirs = pyspiel.load_game("othello").new_initial_state()
        for action in line["actions"]:
            theirs.apply_action_with_legality_check(action)
        assert (theirs.returns(), line["opening"]) == (line["scores"], 4)


def test_chance_follows_openspiels_probabilities():
    envs = arena.gym_vector_env("openspiel:2048", 1000)
    boards, _ = envs.reset(seed=0)
    tiles = boards[boards > 0]
    assert (tiles == 4).mean() == pytest.approx(0.1, abs=0.025)


def test_search_cannot_see_the_next_roll():
    foreseen = []

    def peek(turn):
        if "expected" in turn.memory:
            foreseen.append(np.array_equal(turn.memory["expected"], turn.observation))
        turn.memory["expected"] = turn.state.play(turn.legal[0]).observation
        return turn.legal[0]

    play("openspiel:2048,max_steps=30", peek, games=4)
    assert 0 < np.mean(foreseen) < 0.5


def test_a_player_sees_its_own_card_and_nothing_of_the_other():
    seen_by_deal = {}
    for seed in range(40):
        deal = tuple(state_after("openspiel:kuhn_poker", seed=seed)["theirs"].history())
        env = arena.pettingzoo_env("openspiel:kuhn_poker")
        env.reset(seed=seed)
        seen_by_deal[deal] = env.observe("player_0")["observation"].tobytes()
    assert len(seen_by_deal) == 6
    assert len({(own, seen) for (own, _), seen in seen_by_deal.items()}) == 3
    assert len(set(seen_by_deal.values())) == 3

    copies = []
    play("openspiel:liars_dice", lambda turn: copies.append(turn.state) or turn.legal[0], games=2)
    assert set(copies) == {None}


def test_a_person_is_not_shown_the_opponents_card(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("quit\n"))
    arena.play("openspiel:kuhn_poker", "random", second=True, text=True, seed=0)
    assert capsys.readouterr().out.count("0=Pass") == 1


@pytest.mark.parametrize(
    "game",
    [
        "openspiel:negotiation",
        "openspiel:matrix_rps",
        "openspiel:go,board_size=3,komi=2",
        "openspiel:'misere(game=tic_tac_toe())'",
    ],
)
def test_less_usual_openspiel_games_repeat_from_their_seeds(game):
    assert play(game, games=6) == play(game, games=6) != play(game, games=6, seed=1)
    assert arena.verify()


@pytest.mark.parametrize(
    ("game", "agent", "message"),
    [
        ("openspiel", "random", "as in openspiel:othello"),
        ("openspiel:otello", "random", "did you mean 'othello'"),
        ("openspiel:go,size=5", "random", "did you mean 'board_size'"),
        ("openspiel:go,board_size=big", "random", "board_size=big: should be a valid integer"),
        ("openspiel:kuhn_poker,players=9", "random", "has 9 players"),
        ("openspiel:hearts,team=true", "random", "do not share one score"),
        ("openspiel:mfg_garnet", "random", "not played in turns"),
        ("openspiel:othello,observation=history", "random", "only observation=current"),
        ("openspiel:gin_rummy", "mcts", "hands out copies"),
        ("openspiel:goofspiel,imp_info=true", "mcts", "hands out copies"),
        ("openspiel:universal_poker,numPlayers=3,blind='1 2 0',stack='9 9 9'", "mcts", "copies"),
        ("openspiel:backgammon", "alphabeta", "without chance"),
        ("pettingzoo", "random", "as in pettingzoo:classic/connect_four_v3"),
        ("pettingzoo:connect_four", "random", "did you mean 'classic/connect_four_v3'"),
        ("pettingzoo:classic/go_v6,size=5", "random", "did you mean 'board_size'"),
        ("pettingzoo:classic/rps_v2,num_actions=4", "random", "must be an odd number"),
        ("pettingzoo:classic/go_v6,parallel=true", "random", "registered only as aec"),
        ("pettingzoo:atari/pong_v3", "random", r"pip install \"pettingzoo\[atari\]\""),
    ],
)
def test_bad_input_is_named(game, agent, message):
    with pytest.raises(arena.InputError, match=message):
        arena.match(game, agent)


@pytest.mark.parametrize(
    ("module", "game", "agent", "extra"),
    [
        ("pyspiel", "openspiel:othello", "random", "openspiel"),
        ("pettingzoo", "pettingzoo:classic/go_v6", "random", "pettingzoo"),
        ("stable_baselines3", "flappy", "sb3:model.zip", "sb3"),
    ],
)
def test_a_missing_library_says_what_to_install(monkeypatch, module, game, agent, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(arena.InputError, match=rf"pip install \"game-ai-arena\[{extra}\]\""):
        arena.match(game, agent)
