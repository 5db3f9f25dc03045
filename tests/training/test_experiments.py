import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import arena
from arena.results.stats import across_seeds

GAME = """
import numpy as np
from gymnasium.spaces import Box, Discrete
import arena

def step(state, action):
    state["score"][0] += action + arena.random_float(state)
    state["done"] = True

def game():
    return arena.Rules(
        players=1, actions=Discrete(100), observation=Box(0, 1, (1,)), max_steps=1,
        start=lambda state: None, step=step, observe=lambda state, out: None,
    )
"""
# Its model always plays `level`, plus a little that the seed decides.
LEARNER = """
import os
import numpy as np
import arena

class Fixed(arena.Agent):
    def __init__(self, game, model):
        self.action = int(model.weights["action"][0])

    def act(self, batch):
        return np.full(len(batch), self.action)

class Picker(arena.Trainer):
    agent_class, validation_games = Fixed, 2

    def __init__(self, training, level=10, nan=False):
        self.level = level
        self.action = np.array([level + training.rng.integers(5)], float)
        self.training, self.nan = training, nan

    def learn(self):
        if os.path.exists(f"broken-{self.level}"):
            raise OSError("the disk is gone")
        if self.nan and self.training.progress:
            self.action[:] = np.nan
        return 5

    def weights(self):
        return {"action": self.action}

    checkpoint = weights
"""
LEARNERS = ["low=picker.py", "high=picker.py:level=50"]


@pytest.fixture(autouse=True)
def files(folder):
    (folder / "pick.py").write_text(GAME)
    (folder / "picker.py").write_text(LEARNER)


def run(learners=LEARNERS, **flags):
    flags = {"seeds": 3, "steps": 10, "games": 20, "jobs": 1, "name": "e"} | flags
    return arena.experiment("pick.py", learners, **flags)


def test_scores_are_those_of_the_same_training_and_match_and_are_reported(cli):
    line = ["pick.py", *LEARNERS, "twin=picker.py", "--seeds", 4, "--steps", 10, "--games", 20]
    result = cli.json("experiment", *line, "--name", "e", "--jobs", 2)
    low, high, twin = result["learners"]
    for seed, score in zip(high["seeds"], high["scores"], strict=True):
        model = arena.train("pick.py", "picker.py:level=50", steps=10, seed=seed)
        match = arena.match("pick.py", model, games=20, jobs=1)
        assert score == pytest.approx(match.standings[0].mean_score)
    assert high["low"] < high["mean"] == pytest.approx(np.mean(high["scores"]))
    assert twin["scores"] == low["scores"]
    assert [(each["a"], each["b"], each["better"]) for each in result["differences"]] == [
        *(("high", "low", "high"), ("high", "twin", "high"), ("low", "twin", None))
    ]
    assert "high is better than low" in result["summary"]
    assert json.loads(json.dumps(arena.show("e").to_dict())) == result
    page = arena.report("e").read_text("utf-8")
    assert page.count("<polygon") == page.count("<polyline") == 3
    assert [each["learners"] for each in arena.listing("experiments")] == [["low", "high", "twin"]]
    assert arena.remove("e") == "experiment"
    assert not Path(high["models"][0]).exists()


def test_it_continues_and_trains_only_what_is_missing_or_changed(folder, capsys):
    (folder / "broken-50").touch()
    with pytest.raises(arena.ArenaError, match=r"(?s)high, seed 1: .*the disk is gone"):
        run()
    assert (arena.show("e").differences, arena.show("e").finished) == ([], False)
    (folder / "broken-50").rename("broken-10")
    assert "at least 3 seeds" in run(seeds=1).summary
    (folder / "broken-10").unlink()
    capsys.readouterr()
    changed = run(["low=picker.py", "high=picker.py:level=11"], seeds=3)
    told = capsys.readouterr().err
    assert sorted(re.findall(r"(\w+), seed (\d)", told)) == [
        *(("high", "1"), ("high", "2"), ("high", "3"), ("low", "2"), ("low", "3"))
    ]
    assert "cannot tell high from low" in changed.summary
    for flags in ({"steps": 20}, {"seed": 1}, {"games": 30}):
        with pytest.raises(arena.InputError, match=rf"--{next(iter(flags))}.* has changed"):
            run(**flags)
    (folder / "pick.py").write_text(GAME.replace("+= action", "-= action"))
    with pytest.raises(arena.InputError, match="the game has changed"):
        run()


@pytest.mark.parametrize(
    ("old", "new", "file"),
    [
        ("self.level = level", "self.level = level = int(open('level').read()[4:])", "level"),
        ("class Fixed", "N = int(open('level').read()[4:])\nclass Fixed", "level"),
        (
            "class Fixed",
            "import sys; sys.path += ['lib']; from far import N\nclass Fixed",
            "lib/far.py",
        ),
    ],
)
def test_a_file_that_a_learner_reads_is_part_of_it(old, new, file, folder, cli):
    source = LEARNER.replace(old, new)
    (folder / "picker.py").write_text(source.replace("[level +", "[N +") if "N" in new else source)
    (folder / "lib").mkdir()
    line = ["pick.py", "picker.py", "--seeds", 1, "--steps", 10, "--games", 2, "--name", "e"]
    results = []
    for text in ("N = 10", "N =  70"):
        (folder / file).write_text(text)
        results += cli.json("experiment", *line)["learners"]
    assert results[1]["mean"] - results[0]["mean"] == pytest.approx(60)
    played = cli("match", "pick.py", results[0]["models"][0], "--games", 1)
    assert "has changed since it was trained" in played.stderr


def test_a_learner_that_overruns_its_steps_or_never_updates_is_not_called_better(folder):
    source = LEARNER.replace("return 5", "return 500\n\n    has_learned = lambda self: False")
    (folder / "greedy.py").write_text(source)
    result = run(["picker.py", "greedy.py:level=50"])
    assert (result.differences[0].low > 0, result.differences[0].better) == (True, None)
    assert "level=50 trained for 500 steps" in repr(result)
    assert "runs ended before any update" in repr(result)


def test_a_class_goes_to_workers_and_a_run_that_diverges_still_counts():
    exec(LEARNER.replace("nan=False", "nan=True"), names := {"__name__": "notebook"})
    result = run({"mine": names["Picker"]}, seeds=2)
    assert (result.learners[0].diverged, len(result.learners[0].scores)) == (2, 2)
    assert "2 of mine's runs diverged" in repr(result)


def test_among_rivals_a_score_is_wins_less_losses_and_forfeits_are_told(folder):
    (folder / "quitter.py").write_text("def choose(turn):\n    return -1")
    flags = {"seeds": 1, "steps": 10, "games": 4, "against": "quitter.py"}
    result = arena.experiment("connect4", "q-table", **flags)
    assert (result.learners[0].scores, result.learners[0].low) == ([1], None)
    assert "quitter.py forfeited 4 games" in repr(result)


def test_a_rival_with_the_same_name_as_the_opponent_is_not_taken_for_it():
    rivals = {"opponent": lambda turn: turn.legal[0], "against": lambda turn: -1}
    result = arena.experiment("connect4", "q-table", seeds=1, steps=10, games=4, **rivals)
    assert result.learners[0].rival_forfeits == 4


def test_it_does_not_continue_once_a_rivals_adapter_has_changed(folder):
    (folder / "student.py").write_text("column = 0")
    (folder / "course.py").write_text("def adapt(file):\n    return lambda turn: turn.legal[0]")
    flags = {"steps": 10, "games": 4, "against": "student.py", "adapter": "course.py", "name": "e"}
    arena.experiment("connect4", "q-table", seeds=1, **flags)
    (folder / "course.py").write_text("def adapt(file):\n    return lambda turn: turn.legal[-1]")
    with pytest.raises(arena.InputError, match="--against has changed"):
        arena.experiment("connect4", "q-table", seeds=2, **flags)


@pytest.mark.parametrize(
    ("learners", "flags", "message"),
    [
        (LEARNERS, {"steps": None}, "give --time or --steps"),
        (LEARNERS, {"seeds": 0}, "--seeds"),
        (LEARNERS, {"against": "random"}, "no rivals"),
        (LEARNERS, {"name": "../e"}, "cannot name"),
        (["picker.py", "random"], {}, "does not learn"),
        (["picker.py:levle=1"], {}, "did you mean 'level'"),
        ([], {}, "takes 1 to"),
    ],
)
def test_bad_input_is_refused_before_anything_trains(learners, flags, message):
    with pytest.raises(arena.InputError, match=message):
        run(learners, **flags)
    assert arena.listing("experiments") == []


def test_the_estimates_agree_with_scipys():
    a, b = np.random.default_rng(0).normal(size=(2, 9, 1)).repeat(2, axis=2)
    interval = stats.ttest_1samp(a[:, 0], 0).confidence_interval()
    assert across_seeds.mean(a)[1:] == pytest.approx(tuple(interval))
    assert across_seeds.interquartile_mean(a).value == pytest.approx(stats.trim_mean(a[:, 0], 0.25))
    chance = stats.mannwhitneyu(a[:, 0], b[:, 0]).statistic / 81
    assert across_seeds.chance_to_beat(a, b).value == pytest.approx(chance)
    assert across_seeds.chance_to_beat(a[:3] + 9, b[:3]).low < 0.6


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_equal_learners_are_seldom_told_apart_and_unequal_ones_usually_are(seeds):
    rng = np.random.default_rng(seeds)
    scores = rng.normal(size=(1000, 2, seeds, 1)) + rng.normal(0, 0.1, (1000, 2, seeds, 10))
    leads = [across_seeds.lead(a, b) for a, b in scores]
    assert np.mean([each.low > 0 or each.high < 0 for each in leads]) <= 0.05
    assert np.mean([each.low + 5 > 0 for each in leads]) > 0.8


def test_learners_that_ignore_their_seed_are_not_told_apart_by_the_luck_of_the_games():
    scores = np.random.default_rng(0).normal(size=(500, 2, 1, 20)).repeat(5, axis=2)
    leads = [across_seeds.lead(a, b) for a, b in scores]
    assert np.mean([each.low > 0 or each.high < 0 for each in leads]) <= 0.07
