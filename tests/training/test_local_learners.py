import csv
import re
import shutil
from pathlib import Path

import pytest

import arena
from arena.loading import local_learners

MANUAL = (Path(__file__).parents[2] / "docs/guides/researcher.md").read_text()
LEARNER = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
CONTRARY = LEARNER.replace("batch.legal).argmax(axis=1)", "batch.legal).argmax(axis=1) * 0")


@pytest.fixture
def file(folder):
    (folder / "learner.py").write_text(LEARNER)
    return folder / "learner.py"


def as_class(source=LEARNER):
    exec(source, names := {"__name__": "notebook"})
    return names["LinearQ"]


def moves(model):
    arena.match("connect4", model, "random-static", games=10, jobs=1, seed=1)
    return [line["actions"] for line in arena.export()]


def test_the_manuals_learner_learns_and_its_model_plays_in_workers(file, cli):
    cli("train", "connect4", "learner.py:rate=0.1", "--steps", 60_000, "--save", "linear")
    assert arena.load_model("linear").options["rate"] == 0.1
    best = arena.match("connect4", "linear", "random", games=200, isolate=True).standings[0]
    assert (best.agent, best.forfeits) == ("linear", 0)
    assert best.wins > 150


def test_a_model_plays_and_resumes_by_the_code_that_trained_it(file):
    arena.train("connect4", file, steps=3000, save="old")
    before = moves("old")
    file.write_text(CONTRARY)
    assert moves("old") == before
    assert moves("old:learner=learner.py") != before
    with pytest.raises(arena.InputError, match="learner's code was"):
        arena.train("connect4", "learner.py", steps=100, resume=True)
    file.unlink()
    assert arena.train("connect4", "old", steps=1000, resume=True).info.curve[-1].steps >= 4000


def test_a_strangers_model_runs_no_file_until_one_is_named(file, folder):
    shutil.copy(arena.train("connect4", "learner.py", steps=100).path, "theirs.safetensors")
    shutil.rmtree(folder / "home")
    with pytest.raises(arena.InputError, match=r"trained elsewhere.*:learner=FILE"):
        moves("theirs.safetensors")
    assert len(moves("theirs.safetensors:learner=learner.py")) == 10


def test_a_class_gives_the_files_model_and_outlives_its_redefinition(file, monkeypatch):
    trained = arena.train("connect4", as_class(), steps=3000, save="first")
    arena.train("connect4", "learner.py", steps=3000, save="filed")
    tables = [arena.load_model(name).weights["table"] for name in ("first", "filed")]
    assert (tables[0] == tables[1]).all()
    before = moves(trained)
    arena.train("connect4", as_class(LEARNER.replace("table.T", "-table.T")), steps=100)
    assert moves(trained) == before
    monkeypatch.setattr(local_learners, "_classes", {})  # As in a new process.
    with pytest.raises(arena.InputError, match="define or import that class first"):
        moves(trained)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("agent_class = Greedy", "pass", "must set agent_class"),
        ("checkpoint = weights", "pass", r"LinearQ must define checkpoint\(\)"),
        ("return len(batch)", "pass", r"learn\(\) must return the steps played, not None"),
        ("batch = self.games.batch", "return 0", "keeps returning no steps"),
        ('{"table": self.table}', '{"table": [1]}', "a dict of NumPy arrays"),
        ("self.loss = 0.0", "1 / 0", r"learner.py, line \d+, in __init__\n +1 / 0\nZeroDiv"),
        ("import numpy as np", "import nompy", "cannot load .*nompy"),
        ("    checkpoint =", "    checkpoint = weights\nclass B(LinearQ): pass #", "LinearQ and B"),
    ],
)
def test_a_slip_in_a_learner_is_named(file, old, new, message):
    file.write_text(LEARNER.replace(old, new))
    with pytest.raises(arena.ArenaError, match=message):
        arena.train("connect4", "learner.py", steps=100)


def test_metrics_reach_a_callback_a_csv_file_tensorboard_and_the_report(file, folder):
    reader = pytest.importorskip("tensorboard.backend.event_processing.event_file_loader")
    rows = []
    logs = {"metrics": "m.csv", "tensorboard": "logs", "on_metrics": rows.append}
    arena.train("connect4", "learner.py", steps=3200, save="m", **logs)
    trained = arena.train("connect4", "m", steps=640, resume=True, **logs)
    assert [row["steps"] for row in rows] == list(range(32, 3841, 32))
    with Path("m.csv").open(newline="") as text:
        assert [{k: float(v) for k, v in r.items() if v} for r in csv.DictReader(text)] == rows
    files = (folder / "logs/m").iterdir()
    events = [each for path in files for each in reader.EventFileLoader(str(path)).Load()]
    steps = [each.step for each in events for value in each.summary.value if value.tag == "loss"]
    assert sorted(steps) == [row["steps"] for row in rows]
    validated = [(row["score"], {"loss": row["loss"]}) for row in rows if "score" in row]
    assert [(each.score, each.metrics) for each in trained.info.curve] == validated
    assert "<h3>loss</h3>" in arena.report("m").read_text("utf-8")


def test_a_learners_file_is_not_played_as_a_bot(file):
    with pytest.raises(arena.InputError, match="is a learner; give it to `arena train`"):
        moves("learner.py")


def test_metrics_overwrite_no_other_file(file):
    with pytest.raises(arena.InputError, match="holds no metrics"):
        arena.train("connect4", "learner.py", steps=100, metrics="learner.py")
    assert file.read_text() == LEARNER


def test_a_learner_that_uses_the_name_metrics_for_something_else_still_trains(file):
    file.write_text(LEARNER.replace("self.loss = 0.0", "self.metrics = []"))
    assert arena.train("connect4", "learner.py", steps=100).info.curve[-1].metrics == {}


def test_an_opponent_is_held_to_the_limits_given(file, folder):
    (folder / "slow.py").write_text("def choose(turn):\n    while True: pass")
    with pytest.raises(arena.ArenaError, match=r"opponent failed.*(0\.05 s|50 ms)"):
        arena.train("connect4", "learner.py", steps=100, opponent="slow.py", move_time="50ms")
    with pytest.raises(arena.InputError, match="unknown option 'games'"):
        arena.train("connect4", "learner.py", steps=100, games=5)
