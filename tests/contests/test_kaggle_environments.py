"""Kaggle's environments play as they do under `env.run`, and their faults are their own."""

import gc
import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import arena
from arena_games.kaggle_bridge import client
from contests.kaggle import PYTHON, env_run, game, needs_kaggle, rules_of, write

pytestmark = needs_kaggle

# Each choice depends on all that the bot is shown, so equal games mean equal observations.
PREAMBLE = """
import hashlib, json

def key(obs, config):
    shown = [obs, {**config, "__raw_path__": config["__raw_path__"][-5:]}]
    return int(hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest(), 16)

def agent(obs, config):
    n = key(obs, config)
"""
PLAY = {
    "hungry_geese": "return ['NORTH', 'EAST'][n % 2]",
    "halite": """ships = obs.players[obs.player][2]
    return {ship: ['NORTH', 'EAST', 'WEST'][n % 3] for ship in ships if n % 5 < 3}""",
    "rps": "return n % config.signs",
    "orbit_wars": "return [[p[0], n % 628 / 100, 2] for p in obs.planets if p[1] == obs.player]",
    "connectx": """free = [c for c in range(config.columns) if not obs.board[c]]
    return free[n % len(free)]""",
}
TOY = """
import os, random, sys, time
import kaggle_environments

def interpreter(state, env):
    if env.done:
        state[0].observation.secret = state[0].observation.open = random.random()
        return state
    print("noise"), os.write(1, b'{"value": 1}\\nnoise'), os.write(2, b"x" * 100_000)
    exec(env.configuration.mischief)
    for seat, agent in enumerate(state):
        agent.reward, agent.status = None if agent.action == 7 else seat, "DONE"
    return state

kaggle_environments.register("toy", {
    "specification": {
        "agents": [3, 5],
        "configuration": {"mischief": {"type": "string", "default": ""}},
        "observation": {
            "secret": {"type": "number", "hidden": True},
            "open": {"type": "number", "shared": True},
        },
    },
    "interpreter": interpreter,
    "renderer": lambda: "",
    "html_renderer": lambda: "",
    "agents": {"zero": lambda: 0},
})
"""


@pytest.fixture(scope="module")
def server():
    """One for the module, as starting it takes most of a short test's time."""
    return client.server_for(arena.Command.model_validate(PYTHON))


@pytest.fixture
def toy(folder, monkeypatch):
    """An interpreter that has one more environment."""
    write({"site/sitecustomize.py": TOY})
    monkeypatch.setenv("PYTHONPATH", str(folder / "site"))
    monkeypatch.setattr(client, "_servers", type(client._servers)())


def started(rules, seed):
    seats = rules.players
    state = {"seed": seed, "player": 0, "acting": np.ones(seats, bool), "score": np.zeros(seats)}
    rules.start(state)
    return state


def seen(rules, state, seat=0):
    rules.observe(state | {"player": seat}, out := {})
    return out["observation"]


@pytest.mark.parametrize(
    ("name", "seats", "configuration"),
    [
        ("hungry_geese", 4, {"episodeSteps": 25, "min_food": 20}),
        ("halite", 2, {"episodeSteps": 12, "moveCost": 0.125}),
        ("rps", 2, {"episodeSteps": 20, "tieRewardThreshold": 1}),
        ("orbit_wars", 2, {"episodeSteps": 55}),  # The first comets come at step 50.
        ("connectx", 2, {"columns": 5}),
    ],
)
def test_games_are_those_of_env_run_and_replay(server, name, seats, configuration):
    bots = write({f"p{seat}.py": f"{PREAMBLE}    {PLAY[name]}\n" for seat in range(seats)})
    arena.match(game(name, players=seats, **configuration), bots, games=seats, jobs=1)
    lines = list(arena.export())
    ours = [{key: line[key] for key in ("scores", "actions")} for line in lines]
    assert ours == env_run(name, configuration, lines)
    assert len({json.dumps(line["actions"]) for line in lines}) > 1
    assert f"{seats} of {seats} replay as stored" in str(arena.verify())


def test_defaults_come_from_the_environment(server):
    halite, rps = rules_of("halite", size="7", actTimeout="0.5"), rules_of("rps")
    assert (halite.players, halite.move_time, halite.time_bank) == (4, 0.5, 60)
    assert (rps.players, rps.move_time, "copy_opponent" in rps.agents) == (2, 1, True)
    assert len(seen(halite, started(halite, 1))["halite"]) == 49
    names = {file.name for file in halite.files}
    assert {"halite.py", "halite.json", "helpers.py", "core.py"} <= names
    assert "rps.py" not in names


def test_stats_are_what_the_seed_varies_unless_the_user_fixes_it(server):
    free, fixed = rules_of("orbit_wars"), rules_of("orbit_wars", seed="5")
    state = started(free, 1)
    assert free.stats(state).keys() == {"steps", "planets", "initial_planets", "angular_velocity"}
    assert free.stats(state)["planets"] == len(seen(free, state)["planets"])
    assert fixed.stats(started(fixed, 1)) == {"steps": 0}
    assert seen(fixed, started(fixed, 1)) == seen(free, started(free, 5)) != seen(free, state)


@pytest.mark.parametrize(("name", "action"), [("hungry_geese", "EAST"), ("mab", 0)])
def test_episodes_draw_their_chance_apart(server, name, action):
    rules = rules_of(name, **({"min_food": 40} if name == "hungry_geese" else {}))

    def play(*seeds):
        states = [started(rules, seed) for seed in seeds]
        for state in states * 9:
            rules.text(state)
            if not state["done"]:
                rules.step(state, [action] * 4)
        return [state["latest"] for state in states]

    first, second, again = play(3, 4, 3)
    assert first == again == play(3)[0] != second


def test_an_episode_is_freed_with_its_state(server):
    rules = rules_of("rps")
    state = started(rules, 0)
    key = state["episode"]._key
    assert server.ask("look", episode=key)["steps"] == 0
    del state
    with pytest.raises(client.EnvironmentFailure, match="KeyError"):
        server.ask("look", episode=key)


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("hungry_gees", {}, "did you mean 'hungry_geese'"),
        ("halite", {"players": 3}, "is for 1, 2 or 4 players, not 3"),
        ("halite", {"sise": 3}, "unknown option 'sise' for kaggle:halite; did you mean 'size'"),
        ("halite", {"size": "x"}, "size=x: should be a valid integer"),
        ("halite", {"size": 1}, "less than the minimum of 2"),
        ("word_art", {"guess_points": "1"}, "guess_points=1: should be a valid"),
        ("werewolf", {}, "does not load under .*No module named 'pydantic'"),
        ("open_spiel_go", {}, "does not load under .*No module named 'pyspiel'"),
        ("lux_ai_s3", {}, "sets up no game, and prints: No module named"),
    ],
)
def test_bad_options_are_refused(server, name, options, complaint):
    with pytest.raises(arena.InputError, match=complaint):
        arena.league(game(name, **options))


@pytest.mark.parametrize("python", ["", ",python=nowhere/python", f",python='{sys.executable} -V'"])
def test_without_the_package_it_says_how_to_get_it(python):
    with pytest.raises(arena.InputError, match=r"(?s)-m venv.*pip install kaggle-env.*Scripts"):
        arena.league(f"kaggle:rps{python}")


def test_a_noisy_environment_hides_and_shares_fields_and_may_withhold_a_reward(toy):
    rules = rules_of("toy")
    state = started(rules, 0)
    views = [seen(rules, state, seat) for seat in range(rules.players)]
    assert [view.keys() - {"step", "remainingOverageTime"} for view in views] == [{"open"}] * 3
    rules.step(state, [0, 7, 0])
    assert rules.fouls(state) == {1: "the environment left it with no reward"}
    assert (state["done"], state["score"].tolist()) == (True, [0, 0, 2])


@pytest.mark.parametrize(
    ("failure", "reason"), [("1 / 0", "error"), ("{'submission': -2}", "illegal")]
)
def test_an_environment_that_voids_the_game_for_one_error_has_one_culprit(toy, failure, reason):
    """The open_spiel environments then give every seat the status ERROR and no reward."""
    voiding = TOY.replace('else seat, "DONE"', 'else seat, "ERROR"')
    write({"site/sitecustomize.py": voiding, "bad.py": f"agent = lambda: {failure}"})
    bots = ["bad.py", *write({"a.py": "agent = lambda: 0", "b.py": "agent = lambda: 0"})]
    arena.match(game("toy"), bots, games=3, jobs=1)
    for line in arena.export():
        assert (line["culprits"], line["ending"]) == ([line["players"].index("bad")], reason)
        assert dict(zip(line["players"], line["scores"], strict=True)) == {
            "a": 0,
            "b": 0,
            "bad": -1,
        }
    assert "3 of 3 replay as stored" in str(arena.verify())


@pytest.mark.parametrize(
    ("mischief", "complaint"),
    [
        ("1/0", "ZeroDivisionError.* at step 0, where the seats' actions were 0, 0, 0"),
        ("os._exit(3)", "exited with code 3"),
        ("time.sleep(99)", "took more than 1 s"),
    ],
)
def test_an_environments_failure_is_the_games(toy, monkeypatch, mischief, complaint):
    rules = rules_of("toy", mischief=mischief)
    state = started(rules, 0)
    with monkeypatch.context() as impatient:
        impatient.setattr(client, "PATIENCE_SECONDS", 1 if "sleep" in mischief else 60)
        with pytest.raises(client.EnvironmentFailure, match=complaint):
            rules.step(state, [0, 0, 0])
    assert not started(rules, 0)["done"]


def test_a_run_stops_at_such_a_failure_and_leaves_no_process(toy):
    before = set(psutil.Process().children(recursive=True))
    with pytest.raises(arena.GameFault, match=r"the game 'kaggle' failed: .*ZeroDivisionError"):
        arena.match(game("toy", mischief="1/0"), ["zero"] * 3, games=3, jobs=1)
    gc.collect()
    assert set(psutil.Process().children(recursive=True)) <= before


def test_a_run_neither_goes_on_nor_replays_once_its_environment_has_changed(toy):
    arena.match(game("toy"), ["zero"], games=3, jobs=1, name="old")
    write({"site/sitecustomize.py": TOY.replace("== 7", "== 0")})
    with pytest.raises(arena.InputError, match="or another of the game's files may have changed"):
        arena.verify("old")
    with pytest.raises(arena.InputError, match="changed"):
        arena.match(game("toy"), ["zero"], games=6, jobs=1, name="old")


def test_kaggles_viewer_shows_names_and_actions_as_text(server):
    name = "<img src=x onerror=document.title='run'></script>"
    rules = rules_of("orbit_wars", players=2, episodeSteps=3)
    state = started(rules, 0)
    rules.step(state, [[["</script><b>"]], []])
    page = rules.html(state, [name, "Zoë"])
    replay = json.loads(re.search(r"window\.kaggle = (.*?);</script>", page)[1])
    assert replay["environment"]["steps"][1][0]["action"] == [["</script><b>"]]
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    Path("game.html").write_text(page, encoding="utf-8")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=browser).new_page(offline=True)
        tab.goto(Path("game.html").absolute().as_uri())
        for text in ("Zoë", "img src=x"):
            tab.get_by_text(text).first.wait_for()
        assert tab.locator("img[src=x]").count() == 0
