import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.spaces import Discrete

import arena
from arena.engine.agent import RandomMoves
from arena.engine.live import LiveGames
from arena.store.tensors import load_tensors
from arena_games.connect4 import connect4
from arena_games.othello import othello
from arena_plugins.value.board import Board
from arena_plugins.value.nnue import network as nets
from arena_plugins.value.nnue.agent import NnueAgent, make_searcher
from arena_plugins.value.nnue.examples import make_examples, mix_backwards, play_alone
from arena_plugins.value.nnue.learning import descend, export, make_learner
from arena_plugins.value.nnue.options import NnueOptions
from arena_plugins.value.nnue.patterns import choose_tuples, make_patterns
from arena_plugins.value.nnue.replay import Replay
from arena_plugins.value.nnue.trainer import NnueTrainer
from toy_games import again, nim, toy

CONNECT4 = arena.Game(connect4(), "connect4", {"gravity": True})
WEIGHTS = "table", *nets.LAYERS


def patterns_for(game, **options):
    options = NnueOptions(**options)
    board = Board(game, options, "nnue")
    return make_patterns(board, choose_tuples(board, options, np.random.default_rng(0)))


def untrained(rules):
    game = arena.Game(rules)
    trainer = NnueTrainer(arena.Training(game, 0, 1, None), NnueOptions())
    return game, SimpleNamespace(weights=trainer.weights(), options={})


def first_move(game, agent):
    return agent.act(LiveGames(game, np.arange(1), np.arange(1)).batch())[0]


def random_positions(count):
    """Observations, seats, and the observations with the first seat's stones first."""
    rng, mask, found = np.random.default_rng(0), np.zeros(7, bool), []
    for state in arena.start_states(CONNECT4, np.arange(count)):
        for _ in range(rng.integers(30)):
            if not state["done"]:
                CONNECT4.legal(state, mask)
                CONNECT4.step(state, int(rng.choice(np.flatnonzero(mask))))
        observation, seat = CONNECT4.blank_observations(1)[0], int(state["player"])
        CONNECT4.observe(state, observation)
        found.append((observation, seat, observation[::-1] if seat else observation))
    return found


def random_learner(patterns):
    rng = np.random.default_rng(1)
    learner = make_learner(patterns, 64, rng)
    for name in nets.LAYERS:
        learner[name] = rng.normal(0, 0.2, learner[name].shape)
    return learner


def plain_total(weights, patterns, stones, seat):
    """The network before its tanh, with nothing incremental."""
    rows = patterns.starts + stones.ravel() @ patterns.strides[0]
    sums = weights["table"][rows].sum(axis=0) + weights["hidden_bias"][seat]
    return np.maximum(sums, sums / 16) @ weights["output"][seat] + weights["output_bias"][seat]


@pytest.mark.parametrize(
    ("rules", "patterns", "rows_each"),
    [(connect4(), 69, 4**4), (connect4(3, 3, 3, False), 8, 4**3), (othello(), 130, 4**4)],
)
def test_the_usual_patterns_are_all_lines_of_up_to_four(rules, patterns, rows_each):
    found = patterns_for(arena.Game(rules))
    assert (len(found.starts), found.rows) == (patterns, patterns * rows_each)


def test_lines_are_shorter_where_four_cells_would_make_too_many_weights():
    game = arena.Game(connect4(19, 19))
    assert patterns_for(game, width=256).rows == (2 * 19 * 17 + 2 * 17 * 17) * 4**3


def test_a_value_is_the_networks_whatever_was_evaluated_before():
    patterns = patterns_for(CONNECT4, gravity=True)
    learner, network = random_learner(patterns), nets.make_network(patterns, 64)
    learner["seen"] = 1
    export(learner, network)
    accumulator, positions = nets.make_accumulator(patterns, 64), random_positions(20)
    nets.refresh(network, accumulator)
    values = []
    for base, base_seat, _ in positions:
        nets.set_base(network, accumulator, base.ravel(), base_seat)
        values.append([nets.value(network, accumulator, o.ravel(), s) for o, s, _ in positions])
    assert values == [values[0]] * len(positions)
    totals = [plain_total(learner, patterns, stones, seat) for _, seat, stones in positions]
    assert values[0] == pytest.approx(np.tanh(totals), abs=0.005)


@pytest.mark.parametrize("mirrored", [0, 1])
def test_a_step_follows_the_gradient_of_the_cross_entropy(mirrored):
    patterns, target, rate = patterns_for(CONNECT4, gravity=True), 0.9, 0.01
    learner, (_, seat, stones) = random_learner(patterns), random_positions(1)[0]
    before = {name: learner[name].astype(float) for name in WEIGHTS}
    example = stones.reshape(1, -1).astype(np.uint8), np.uint8([seat]), np.float32([target])
    descend(learner, *example, np.array([mirrored]), rate)

    def loss(name, nudge):
        shown = stones[..., ::-1] if mirrored else stones
        total = plain_total(before | {name: before[name] + nudge}, patterns, shown, seat)
        return np.log(np.cosh(total)) - target * total

    for name in WEIGHTS:
        nudge = np.random.default_rng(2).normal(0, 1e-7, before[name].shape)
        slope = (loss(name, nudge) - loss(name, -nudge)) / 2
        moved = ((learner[name] - before[name]) * nudge).sum()
        assert moved / (-rate * slope) == pytest.approx(1, rel=0.01), name


def test_targets_mix_backwards_but_not_across_a_random_move():
    targets = np.float32([0, 0.5, 0, 0, 1])
    mix_backwards(targets, np.array([True, False, True, True, True]), 0.5)
    assert targets.tolist() == [0.25, 0.5, 0.25, 0.5, 1]


@pytest.mark.parametrize("epsilon", [0.0, 1.0])
def test_an_example_continues_unless_its_move_was_another_or_the_last(epsilon):
    game = arena.Game(nim(6))
    patterns, examples = patterns_for(game), make_examples(40, 7)
    searcher = make_searcher(game, patterns, nets.make_network(patterns, 64), 200)
    play_alone(game, arena.start_states(game, np.arange(2)), searcher, examples, 0, epsilon, 0)
    stones = examples.levels.argmax(axis=1)
    assert (examples.targets == np.where(stones % 4, 1, -1) * (1 - 2.0 * examples.seats)).all()
    assert not examples.continues[stones < 4].any()
    best_was_played = stones[1:][stones[:-1] == 6] == 4
    assert (examples.continues[:-1][stones[:-1] == 6] == best_was_played).all()
    assert best_was_played.all() == (epsilon == 0)


@pytest.mark.parametrize(("capacity", "oldest"), [(1000, 45), (20, 70)])
@pytest.mark.parametrize("levels", [2, 5])
def test_replay_draws_whole_examples_from_the_newer_half(capacity, oldest, levels):
    replay, rng = Replay(CONNECT4, capacity, 11, levels), np.random.default_rng(0)
    examples = make_examples(90, 11)
    examples.levels[:], examples.targets[:] = rng.integers(levels, size=(90, 11)), range(90)
    examples.seats[::3] = 1
    for first in range(0, 90, 15):
        replay.add(type(examples)(*(field[first : first + 15] for field in examples)))
    boards, seats, targets = replay.draw(2000, rng)
    assert set(targets.tolist()) == set(range(oldest, 90))
    assert (boards[:, :11] == examples.levels[targets.astype(int)]).all()
    assert (seats == (targets % 3 == 0)).all()


@pytest.mark.parametrize(("rules", "move"), [(nim(6), 1), (again(), 1)], ids=["nim", "again"])
def test_search_finds_a_win_with_nothing_learned(rules, move):
    game, model = untrained(rules)
    assert first_move(game, NnueAgent(game, model, nodes=0)) == 0
    assert first_move(game, NnueAgent(game, model, nodes=200)) == move


@pytest.mark.parametrize("nodes", [10, 11, 101])
def test_search_spends_its_budget_and_no_more_where_few_actions_are_legal(nodes, monkeypatch):
    rules = dataclasses.replace(nim(400), legal=lambda state, mask: mask[:2].fill(True))
    game, model = untrained(dataclasses.replace(rules, actions=Discrete(60)))
    evaluated = []
    monkeypatch.setattr("arena_plugins.value.nnue.agent.value", lambda *_: evaluated.append(1) or 0)
    first_move(game, NnueAgent(game, model, nodes=nodes))
    assert len(evaluated) == nodes - nodes % 2


@pytest.mark.parametrize("opponent", ["self", "random"])
def test_it_learns_a_game_in_plain_python(opponent):
    game = arena.Game(nim(6))
    rival = None if opponent == "self" else RandomMoves(game)
    options = NnueOptions(training_nodes=0, epsilon=0.3, learning_rate=0.01)
    trainer, steps = NnueTrainer(arena.Training(game, 0, 1, rival), options), 0
    while steps < 1500:
        steps += trainer.learn()
    model = SimpleNamespace(weights=trainer.weights(), options={})
    assert first_move(game, NnueAgent(game, model, nodes=0)) == 1


@pytest.fixture
def short_validation(monkeypatch):
    monkeypatch.setattr(NnueTrainer, "validation_games", 2)


def test_it_learns_connect4(short_validation):
    trained = arena.train("connect4", "nnue", steps=60_000)
    agent = f"{trained.model}:nodes=0"
    (pairing,) = arena.match("connect4", agent, "mcts:25", games=100, jobs=1).pairings
    assert pairing.wins > pairing.losses


def test_too_large_a_step_stops_training_with_the_cause(short_validation):
    with pytest.raises(arena.ArenaError, match="lower learning_rate"):
        arena.train("connect4", "nnue:learning_rate=1", steps=20_000)


def test_a_run_repeats_exactly_on_any_number_of_cores(short_validation):
    one, three, other = (
        arena.load_model(arena.train("connect4", "nnue", steps=12_000, **each).path).weights
        for each in ({"jobs": 1}, {"jobs": 3}, {"seed": 1})
    )
    assert all(np.array_equal(one[name], three[name]) for name in one)
    assert not np.array_equal(one["output"], other["output"])


def test_training_resumes_with_its_weights_and_examples(folder, short_validation):
    arena.train("connect4", "nnue:tuples=69x4", steps=12_000, save="mine")  # No new compiling.
    before, _ = load_tensors(folder / "home/models/mine.checkpoint")
    arena.train("connect4", "mine", steps=1, resume=True)
    after, _ = load_tensors(folder / "home/models/mine.checkpoint")
    assert after["tuples"].tolist() == before["tuples"].tolist()
    assert after["table"] == pytest.approx(before["table"], abs=1e-3)
    assert len(after["examples"]) > len(before["examples"])
    assert (after["examples"][: len(before["examples"])] == before["examples"]).all()


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("2048", "", "two"),
        (toy("gamble"), "", "chance"),
        ("connect4", ":line=8", "no line of 8 fits a 6x7 board"),
        ("connect4", ":line=7,width=1024", "more than nnue's limit of 33,554,432 weights"),
        ("connect4", ":line=3,tuples=4x4", "either line or tuples"),
        ("connect4", ":memory=1000000000000", "GB free"),
        (toy("nim"), ":gravity=true", "nnue's gravity needs two planes"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(game, options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.train(game, f"nnue{options}", steps=1)
