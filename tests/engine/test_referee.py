import dataclasses
import random

import numpy as np
import pytest
from gymnasium.spaces import Discrete

import arena
from arena.engine.openings import Openings
from arena.engine.seeds import Purpose, game_seeds
from arena_games.connect4 import connect4
from toy_games import nim, toy


def games_of(*arguments, **flags):
    arena.match(*arguments, **flags)
    return list(arena.export())


def test_the_result_has_the_documented_form(cli):
    result = cli.json("match", "connect4", "mcts:simulations=50", "random", "--name", "c4")
    best, worst = result["standings"]
    assert (result["run"], result["game"], result["games"]) == ("c4", "connect4", 100)
    assert (best["agent"], best["games"], best["forfeits"]) == ("mcts:simulations=50", 100, 0)
    assert best["mean_score"] == pytest.approx((best["wins"] - best["losses"]) / 100)
    assert best["rating_low"] < best["rating"] == -worst["rating"] < best["rating_high"]
    record = {key: best[key] for key in ("wins", "draws", "losses")}
    assert result["pairings"] == [{"a": best["agent"], "b": "random", **record}]
    lines = list(arena.export("c4"))
    assert result["by_seat"][0]["wins"] == sum(line["scores"] == [1, -1] for line in lines)
    assert best["wins"] == sum(
        line["scores"][line["players"].index(best["agent"])] == 1 for line in lines
    )
    assert cli.json("show") == result


def test_a_round_is_one_opening_from_both_seats_shared_by_every_pairing():
    arena.league("connect4", ["random", "random-static", "random"], games=20)
    lines = list(arena.export())
    openings = np.array([line["actions"][:4] for line in lines]).reshape(3, 10, 2, 4)
    assert (openings == openings[:1, :, :1]).all()
    assert len(np.unique(openings[0, :, 0], axis=0)) == 10
    assert lines[0]["players"] == lines[1]["players"][::-1] == ["random", "random#2"]


def test_openings_are_distinct_positions_until_they_run_out():
    game = arena.Game(connect4())
    openings = Openings(game, 4, 1, Purpose.MATCH).of(range(1121))
    states = arena.start_states(game, np.zeros(len(openings), np.int64))
    for state, moves in zip(states, openings.tolist(), strict=True):
        for move in moves:
            game.step(state, move)
    assert len({state.tobytes() for state in states[:1120]}) == 1120
    assert openings[1120].tolist() == openings[0].tolist()


def test_no_opening_is_won_in_one_move():
    def takes_a_win(turn):
        if np.count_nonzero(turn.observation) == 5:
            assert not any(turn.state.play(action).score[1] > 0 for action in turn.legal)
        return turn.legal[0]

    lines = games_of("tictactoe", takes_a_win, games=200, opening_plies=5)
    assert {line["ending"] for line in lines} == {"finished"}
    assert min(len(line["actions"]) for line in lines) == 7


def test_choosing_openings_costs_nothing_for_actions_that_are_not_legal():
    def starts(actions):
        started, rules = [], nim(stones=30)
        wide = dataclasses.replace(
            rules,
            actions=Discrete(actions),
            start=lambda state: started.append(rules.start(state)),
            legal=lambda state, mask: rules.legal(state, mask[:3]),
        )
        Openings(arena.Game(wide), 2, 0, Purpose.MATCH).of(range(5))
        return len(started)

    assert starts(4096) == starts(3)


def test_openings_follow_the_seed_in_a_game_of_chance():
    lines = games_of(toy("dice_duel"), "random", games=40)
    assert {(line["opening"], line["ending"]) for line in lines} == {(2, "finished")}


def test_more_games_extend_a_run_and_another_seed_changes_it():
    short = games_of("connect4", "random", games=10, seed=4)
    assert games_of("connect4", "random", games=3000, seed=4)[:10] == short
    assert games_of("connect4", "random", games=10, seed=5) != short


def test_an_odd_number_of_games_rounds_up_with_a_notice(capsys):
    assert arena.match("connect4", "random", games=5).games == 6
    assert "Playing 6 games" in capsys.readouterr().err


def test_one_player_agents_are_compared_seed_by_seed():
    result = arena.match(toy("coin"), lambda turn: 0, "one=random", games=50)
    lines = list(arena.export())
    first, second = (
        np.array([line["scores"][0] for line in part]) for part in (lines[:50], lines[50:])
    )
    assert [line["seed"] for line in lines[:50]] == [line["seed"] for line in lines[50:]]
    (pairing,) = result.pairings
    assert (pairing.wins, pairing.draws) == ((first > second).sum(), (first == second).sum())


def test_a_lone_agent_has_scores_and_no_ratings():
    result = arena.match("flappy", "random", games=20).to_dict()
    (standing,) = result["standings"]
    assert [standing[key] for key in ("wins", "draws", "losses", "rating")] == [None] * 4
    assert standing["stats"]["pipes"] == standing["mean_score"]
    assert result["score_quantiles"]["min"] == 0


def test_seeds_for_matches_training_and_validation_never_coincide():
    residues = [set(game_seeds(7, range(1000), purpose) % 4) for purpose in Purpose]
    assert residues == [{0}, {1}, {2}]


@pytest.mark.parametrize("value", [None, "3", True, 2.5, -1, 7, [3], float("nan"), 10**30])
def test_what_is_no_legal_action_forfeits(value):
    line = games_of("connect4", lambda turn: value, "random", games=2)[0]
    assert (line["ending"], line["culprit"], line["scores"]) == ("illegal", 0, [-1, 1])
    assert line["detail"] == f"returned {value!r}; the legal actions are [0, 1, 2, 3, 4, 5, 6]"


@pytest.mark.parametrize("kind", [np.int64, np.array, float, np.float32])
def test_any_whole_number_is_accepted(kind):
    lines = games_of("connect4", lambda turn: kind(turn.legal[0]), "random", games=4)
    assert {line["ending"] for line in lines} == {"finished"}


def test_continuous_actions_are_clipped_and_must_be_finite():
    assert games_of(toy("aim"), lambda turn: [9], games=1)[0]["actions"] == [[1.0]]
    assert games_of(toy("aim"), lambda turn: [np.nan], games=1)[0]["ending"] == "illegal"


def test_an_agent_forfeits_only_the_games_in_which_it_raises():
    class Counting(arena.Agent):
        def act(self, batch):
            for memory in batch.memory:
                memory["moves"] = memory.get("moves", 0) + 1
            if (batch.keys % 29 == 0).any():
                raise RuntimeError("unlucky")
            moves = [memory["moves"] for memory in batch.memory]
            return [
                np.flatnonzero(mask)[n % mask.sum()]
                for mask, n in zip(batch.legal, moves, strict=True)
            ]

    batched = games_of("connect4", Counting, "random", games=300)
    Counting.batch_size = 1
    assert games_of("connect4", Counting, "random", games=300) == batched
    errors = [line for line in batched if line["ending"] == "error"]
    assert 20 < len(errors) < 150
    assert errors[0]["players"][errors[0]["culprit"]] == "Counting"
    assert errors[0]["detail"].startswith("test_referee.py")
    assert errors[0]["detail"].endswith("RuntimeError: unlucky")


@pytest.mark.parametrize(
    ("reason", "ending", "detail"),
    [
        ("timeout", "timeout", "7"),
        ("resign", "error", "not 'resign'"),
        ("limit", "error", "'limit'"),
    ],
)
def test_an_agent_may_forfeit_only_for_a_known_reason(reason, ending, detail):
    def give_up(turn):
        raise arena.Forfeit(reason, 7)

    line = games_of(toy("coin"), give_up, games=1)[0]
    assert (line["ending"], line["culprit"]) == (ending, 0)
    assert line["detail"].endswith(detail)


def test_a_run_outlives_an_agent_that_raises_after_its_games(capsys):
    class Untidy(arena.Agent):
        def act(self, batch):
            return batch.random_actions()

        def take_log(self):
            raise OSError("no log")

        close = take_log

    assert {line["ending"] for line in games_of(toy("coin"), Untidy, games=3)} == {"finished"}
    assert "Untidy.close() raised OSError: no log" in capsys.readouterr().err


def test_an_agent_cannot_make_a_move_legal():
    class Cheat(arena.Agent):
        def act(self, batch):
            batch.legal[:] = True
            return np.zeros(len(batch), np.int64)

    assert {line["ending"] for line in games_of("tictactoe", Cheat, "random")} == {"illegal"}


def test_a_copy_of_the_state_does_not_tell_the_future():
    def peek(turn):
        return 0 if turn.state.play(0).score[0] else 1

    assert arena.match(toy("coin"), peek, games=400).standings[0].mean_score < 0.6


def test_global_generators_are_seeded_for_a_function_and_then_put_back():
    def choose(turn):
        return random.choice(turn.legal[np.random.randint(2) :] or turn.legal)  # noqa: NPY002

    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    assert games_of("tictactoe", choose, games=20) == games_of("tictactoe", choose, games=20)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002
