import functools
import json
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import typer

import arena
from arena.api.agent_trials import AgentTrials
from arena.cli.main import app
from arena.tuning.sampling import next_setting
from arena.tuning.space import Choices, Range, read_space, with_whole_numbers

pytest.importorskip("optuna")

# Each seat names a number, and scores minus its distance from 7 and the luck of the deal.
GUESS = """
    import numpy as np
    from gymnasium.spaces import Box, Discrete

    import arena

    def game(players: int = 1, team: bool = False, rank: str = "score"):
        def start(state):
            state["luck"] = arena.random_float(state)

        def step(state, action):
            seat = state["player"]
            for each in range(players) if team else [seat]:
                state["score"][each] -= 1 + abs(action - 7) + state["luck"]
            state["done"] = seat == players - 1
            state["player"] = (seat + 1) % players

        def observe(state, out):
            out[0] = state["luck"]

        return arena.Rules(
            players=players, actions=Discrete(10), observation=Box(0, 1, (1,)), max_steps=players,
            start=start, step=step, observe=observe, team=team, rank=rank,
        )
"""
BOT = """
    def choose(turn, guess=0, unused=0.5):
        return min(9, max(0, guess + int(turn.rng.integers(-1, 2))))
"""
LEARNER = """
    import numpy as np

    import arena

    class Player(arena.Agent):
        def __init__(self, game, model):
            self.guess = int(model.weights["guess"][0])

        def act(self, batch):
            return [self.guess] * len(batch)

    class Learner(arena.Trainer):
        agent_class = Player
        validation_games = 1

        def __init__(self, training, guess: int = 0, salt: int = 0, wild: bool = False):
            lucky = np.random.default_rng([salt, training.rng.integers(2**31)]).integers(10)
            self.guess = np.nan if guess == 9 else lucky if wild else guess

        def learn(self):
            return 1

        def weights(self):
            return {"guess": np.array([self.guess], float)}

        checkpoint = weights
"""


@pytest.fixture(autouse=True)
def files(folder):
    for name, source in {"guess.py": GUESS, "ann.py": BOT, "learner.py": LEARNER}.items():
        Path(name).write_text(textwrap.dedent(source))


def guesser(turn, guess=0, unused=0.5):
    return min(9, max(0, guess + int(turn.rng.integers(-1, 2))))


def tune(game="guess.py", agent=guesser, vary="guess=0..9", **flags):
    return arena.tune(game, agent, vary, **{"jobs": 1, "games": 12, **flags})


@pytest.mark.parametrize(
    "game",
    [
        "guess.py",
        "guess.py:players=2,team=true",
        "guess.py:players=2",
        "guess.py:players=2,rank=wins",
        "guess.py:players=3",
        "guess.py:players=3,rank=wins",
    ],
)
def test_it_finds_the_best_whole_number_in_each_kind_of_game(game):
    rival = functools.partial(guesser, guess=6) if "team" not in game and "=" in game else None
    tuned = tune(game, against=rival, games=24, margin=100 if game.endswith("2,rank=wins") else 0.5)
    assert (tuned.best, tuned.agent, tuned.verdict) == ({"guess": 7}, "guesser:guess=7", "stronger")
    assert sorted(each.options["guess"] for each in tuned.trials) == list(range(10))
    assert arena.listing("runs") == []


def test_the_command_tunes_a_bot_and_names_one_that_can_play(capsys):
    line = "tune guess.py x=ann.py:unused=1 --vary guess=3,7 --games 4 --jobs 1 --margin 1 --json"
    typer.main.get_command(app)(line.split(), standalone_mode=False)
    tuned = json.loads(capsys.readouterr().out)
    assert (tuned["best"], tuned["verdict"]) == ({"guess": 7}, "stronger")
    assert tuned["agent"] == "ann.py:unused=1,guess=7"
    assert arena.match("guess.py", tuned["agent"], games=4, jobs=1).standings[0].mean_score > -3


def test_it_finds_a_flappy_bots_two_thresholds():
    class Bird(arena.Agent):
        def __init__(self, game, height=10.0, speed=8):
            self.height, self.speed = height, speed

        def act(self, batch):
            y, speed, _, _, floor = batch.observations.T[:5]
            return ((floor - y < self.height) & (speed > self.speed)).astype(int)

    tuned = tune("flappy:max_pipes=6", Bird, {"height": (0, 100), "speed": (-9, 9)}, games=6)
    assert (len(tuned.trials), tuned.verdict) == (40, "stronger")
    assert 32 <= tuned.best["height"] <= 60
    assert (type(tuned.best["height"]), type(tuned.best["speed"])) == (float, int)


def test_it_finds_a_stronger_exploration():
    vary = "exploration=0.3..300"
    tuned = tune("connect4", "mcts:100,exploration=300", vary, trials=5, games=40, margin=100)
    assert (tuned.verdict, tuned.best["exploration"] < 5) == ("stronger", True)


@pytest.mark.parametrize("game", ["guess.py", "guess.py:players=2,rank=wins"])
def test_an_option_that_does_nothing_finds_nothing(game):
    tuned = tune(game, vary="unused=0..1", trials=3)
    assert {each.score for each in tuned.trials} == {tuned.untuned.score}
    assert tuned.verdict == "not stronger"
    assert "Found nothing. " in repr(tuned)


def test_a_lucky_winner_is_not_confirmed():
    def salted(turn, salt=0):
        return int(np.random.default_rng([salt, turn.rng.integers(2**31)]).integers(10))

    tuned = tune(agent=salted, vary="salt=1..50", trials=12, games=4)
    assert max(each.score for each in tuned.trials) > tuned.untuned.score
    assert tuned.verdict == "not stronger"


def test_giving_up_never_pays_where_scores_are_negative():
    class Fragile(arena.Agent):
        def __init__(self, game, guess=0):
            if guess == 5:
                raise arena.InputError("not that")
            self.guess = guess

        def act(self, batch):
            return [self.guess if self.guess < 4 else 1 / 0] * len(batch)

    tuned = tune(agent=Fragile, vary="guess=0..6", games=2)
    assert tuned.best == {"guess": 3}
    failed = {each.options["guess"]: each.cause for each in tuned.trials if each.score is None}
    division = "ZeroDivisionError: division by zero"
    assert failed == {4: division, 5: "not that", 6: division}
    with pytest.raises(arena.ArenaError, match="no setting finished a game"):
        tune(agent=Fragile, vary="guess=6,7", games=2)


def test_a_search_that_is_stopped_goes_on_with_the_same_trials(monkeypatch):
    flags = {"vary": ["guess=0..9", "unused=0..1"], "trials": 14, "games": 2, "margin": 1}
    whole, score, calls = tune(name="whole", seed=5, **flags), AgentTrials.score, []

    def stopping(*arguments):
        calls.append(arguments)
        if len(calls) in (4, 14, 19):
            raise KeyboardInterrupt
        return score(*arguments)

    monkeypatch.setattr(AgentTrials, "score", stopping)
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            tune(name="parts", seed=5, **flags)
    assert tune(name="parts", **flags).to_dict() == whole.to_dict() | {"name": "parts"}
    assert len(calls) == 3 + (1 + 14) + 2 * (1 + 4)  # Nothing that had finished was played again.
    longer = tune(name="parts", **flags | {"trials": 16})
    assert [each.options for each in longer.trials[:14]] == [each.options for each in whole.trials]


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({"vary": "guess=0..8"}, "--vary"),
        ({"games": 3}, "--games"),
        ({"seed": 1}, "--seed"),
        ({"move_time": 2}, "--move-time"),
        ({"game": "guess.py:rank=wins"}, "the game"),
        ({"agent": functools.partial(guesser, unused=1)}, "the agent"),
    ],
)
def test_a_changed_setup_is_refused(change, what):
    flags = {"name": "n", "trials": 1, "confirm_games": 1}
    tune(**flags)
    with pytest.raises(arena.InputError, match=f"search 'n': {what} has changed"):
        tune(**flags | change)


def test_a_file_that_a_bot_reads_may_not_change_but_one_that_it_writes_may(monkeypatch):
    Path("bob").mkdir()
    Path("offset.txt").write_text("0")
    Path("bob/bot.py").write_text(
        "import os\n"
        "def choose(turn, guess=0):\n"
        "    print(os.getpid(), file=open('notes.txt', 'a'))\n"
        "    return guess + int(open('../off' + 'set.txt').read())\n"
    )
    score, calls = AgentTrials.score, []

    def stopping(*arguments):
        calls.append(arguments)
        if len(calls) > 2:
            raise KeyboardInterrupt
        return score(*arguments)

    monkeypatch.setattr(AgentTrials, "score", stopping)
    with pytest.raises(KeyboardInterrupt):
        tune(agent="bob", name="n", games=1)
    Path("offset.txt").write_text("1")
    with pytest.raises(arena.InputError, match="search 'n': bob has changed"):
        tune(agent="bob", name="n", games=1)


def test_it_tunes_a_learner_and_saves_no_model():
    tuned = tune(agent="learner.py", vary="guess=3,7,9", steps=1, seeds=3)
    assert (tuned.agent, tuned.verdict) == ("learner.py:guess=7", "stronger")
    (diverged,) = (each for each in tuned.trials if each.score is None)
    assert "diverged" in diverged.cause
    assert len(tuned.confirmation["scores"]) == 3
    assert arena.listing("models") == []


def test_a_lucky_training_seed_is_not_a_better_setting():
    tuned = tune(agent="learner.py:wild=true", vary="salt=1..50", steps=1, trials=12)
    assert max(each.score for each in tuned.trials) >= tuned.untuned.score + 1
    assert tuned.verdict != "stronger"
    assert len(set(np.round(tuned.confirmation["scores"]))) > 1  # Each run has luck of its own.


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"vary": "gues=0..9"}, "did you mean 'guess'"),
        ({"vary": "guess=0..8.5"}, "should be a whole number"),
        ({"vary": "guess=1,two"}, "guess=two: should be a valid integer"),
        ({"vary": "guess=9..0"}, "the lower end must come first"),
        ({"vary": "guess=3"}, "should be a range"),
        ({"vary": "guess=1...3"}, "should be a range"),
        ({"vary": "guess=0..9:log"}, "must begin above zero"),
        ({"vary": "guess"}, "should be like KEY="),
        ({"vary": ["guess=1,2", "guess=3,4"]}, "twice"),
        ({"vary": []}, "at least one"),
        ({"against": "random"}, "takes no --against"),
        ({"game": "tictactoe", "against": ["random", "mcts"]}, "2 agents, for 1 other"),
        ({"agent": "exe:echo"}, "is a program"),
        ({"agent": "mcts", "vary": "exploration=-1..1"}, "greater than or equal to 0"),
        ({"agent": "learner.py"}, "is a learner.* add --steps or --time"),
        ({"seeds": 3}, "needs --steps or --time"),
        ({"agent": "learner.py", "steps": 1, "margin": 1}, "--margin is for"),
        ({"agent": "learner.py", "steps": 1, "vary": "rate=1,2"}, "unknown option 'rate'"),
        ({"game": "tictactoe", "agent": "q-table"}, "give --steps or --time"),
        ({"name": "../n"}, "cannot name a search"),
    ],
)
def test_mistakes_are_explained_before_anything_is_kept(given, complaint):
    with pytest.raises(arena.InputError, match=complaint):
        tune(**given)
    assert not Path("home").exists()


def test_without_optuna_it_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(arena.InputError, match=r"game-ai-arena\[tune\]"):
        tune()


def test_the_scale_follows_the_range():
    vary = ["a=1e-4..1e-2", "b=-1..1", "c=1..200:linear", "d=1..4:log", 'e=1,true,x,"[1,2]"']
    assert list(read_space(vary).values()) == [
        *(Range(1e-4, 1e-2, log=True), Range(-1, 1, log=False)),
        *(Range(1, 200, log=False), Range(1, 4, log=True), Choices((1, True, "x", "[1,2]"))),
    ]


def test_later_settings_gather_near_the_best():
    space = with_whole_numbers(read_space(["rate=1e-6..1", "depth=1..20", "way=a,b"]), {"depth"})
    tried, scores = [], []
    for _ in range(40):
        tried.append(setting := next_setting(space, tried, scores, seed=0))
        distance = abs(np.log10(setting["rate"]) + 5) + abs(setting["depth"] - 15) / 4
        scores.append(-distance - (setting["way"] == "a"))
    assert np.mean(scores[-10:]) > np.mean(scores[:10]) + 1
    assert max(scores) > -0.6
