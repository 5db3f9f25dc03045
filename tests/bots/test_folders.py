"""Which files are entrants, what each is made of, and where it runs."""

import dataclasses
import shutil
from pathlib import Path

import pytest

import arena
from arena.loading.agents import LoadedAgents
from arena.loading.context import set_up

EXAMPLES = Path(__file__).parents[2] / "examples"


def entrants(*agents):
    found = set_up("connect4", {}).roster.entrants(agents)
    return {entrant.info.label: entrant for entrant in found}


def test_a_folder_enters_its_bots_and_not_their_helpers(write, capsys):
    write("bots/ann.py", "import utils, random\nfrom bob import choose\nfrom lib import deep")
    write("bots/bob.py")
    write("bots/random.py", "x = 1")
    write("bots/broken.py", "import shared\ndef choose(turn)")
    for helper in ("utils.py", "shared.py", "lib/deep.py", "lib/main.py", "_draft.py", "._ann.py"):
        write(f"bots/{helper}", "x = 1")
    write("bots/cy/bot.py")
    write("bots/cy/other.py")
    write("bots/dee/main.py")
    write("bots/eve/player.py")
    assert list(entrants("bots")) == ["ann", "bob", "broken", "cy", "dee", "random"]
    assert "eve: it has no bot.py or main.py" in capsys.readouterr().err


def test_an_entry_that_cannot_be_read_is_named_and_a_folder_of_data_is_not(write, capsys):
    for file in ("ann.py", "bob/entry/bot.py", "cy/entry.zip", "dee.tar.gz", "book/moves.json"):
        write(f"bots/{file}")
    assert list(entrants("bots")) == ["ann"]
    assert capsys.readouterr().err.splitlines() == [
        "Left out bots/bob: entry/bot.py must be directly in it.",
        "Left out bots/cy: it has no bot.py or main.py.",
        "Left out bots/dee.tar.gz: a bot is a .py file, or a folder.",
    ]


def test_labels(write):
    write("a/ann.py")
    write("b/ann.py", "def plan(turn): return 0")
    write("cy/bot.py")
    write("cy/train.py", "x = 1")
    write("arena.toml", '[agents.champion]\nuse = "b/ann.py:plan"')
    found = entrants("a/ann.py", "b/ann.py:plan", "cy", "x=cy", "champion")
    assert list(found) == ["ann", "ann#2", "cy", "x", "champion"]
    assert found["champion"].recipe.function == "plan"


@pytest.mark.parametrize(
    ("agent", "complaint"),
    [
        ("bots/anne.py", "did you mean 'ann.py'"),
        ("bots/ann.py:depth=3", "takes no options"),
        ("x=bots", "cannot name all 2 bots"),
        ("empty", "holds no bots"),
        ("empty/notes.txt", "not a .py file"),
        ("exe:", "needs a command"),
        ("exe:no-such-program", "no program 'no-such-program'"),
    ],
)
def test_mistakes_are_explained(write, agent, complaint):
    for name in ("bots/ann.py", "bots/bob.py", "empty/notes.txt"):
        write(name)
    with pytest.raises(arena.InputError, match=complaint):
        entrants(agent)


LOGGING_BOT = """
    import json, logging
    from pathlib import Path
    import numpy as np
    import utils
    HISTORY = Path(__file__).parent / "history.csv"
    logging.basicConfig(filename="debug.out")
    def choose(turn):
        np.load("weights.npy"), json.load(open(f"books/{turn.player}.json"))
        HISTORY.open("a").write("move")
        open(f"game_{turn.player}.txt", mode="w")
    def train():
        np.save("weights.npy", [1])
    if __name__ == "__main__":
        train()
"""


@pytest.mark.parametrize("main", ["ann.py", "ann/bot.py"])
def test_a_bot_is_its_code_and_data_and_not_its_output(write, main):
    home = Path("bots", main).parent
    write(f"bots/{main}", LOGGING_BOT)
    parts = ["books/0.json", "utils.py", "weights.npy"]
    for name in parts:
        write(home / name, "1")
    before = entrants("bots")["ann"]
    assert before.recipe.files.names == (Path(main).name, *parts)

    for name in ("history.csv", "debug.out", "game_1.txt", "x.log", "__pycache__/u.pyc", ".hidden"):
        write(home / name, "1")
    write("bots/bob.py")
    write("bots/bobs_data.json", "1")
    assert entrants("bots")["ann"].info == before.info

    fingerprints = {before.info.content_hash}
    for name in parts:
        write(home / name, "2")
        fingerprints.add(entrants("bots")["ann"].info.content_hash)
    assert len(fingerprints) == 4


def test_a_recipe_finds_everything_through_its_root():
    shutil.copytree(EXAMPLES / "bots/weighted", "weighted")
    entrant = entrants("weighted")["weighted"]
    moved = dataclasses.replace(
        entrant.recipe.files, root=Path("weighted").rename("far").absolute()
    )
    entrant = dataclasses.replace(entrant, recipe=dataclasses.replace(entrant.recipe, files=moved))
    context = set_up("connect4", {})
    loaded = LoadedAgents(context.game)
    try:
        assert loaded.problem(entrant, context.limits) is None
    finally:
        loaded.close()


def test_each_bot_has_its_own_helpers_and_working_directory(write):
    for name in ("ann", "bob"):
        source = f"""
            def choose(turn):
                import utils
                assert utils.OWNER == open("owner.txt").read().strip() == "{name}"
                return turn.legal[0]
        """
        write(f"bots/{name}/bot.py", source)
        write(f"bots/{name}/utils.py", f"OWNER = '{name}'")
        write(f"bots/{name}/owner.txt", name)
    write("bots/queue.py")
    write("bots/random.py", "import queue\nqueue.Queue()\ndef choose(turn): return turn.legal[0]")
    result = arena.league("connect4", "bots", games=2, jobs=1)
    assert [each.forfeits for each in result.standings] == [0] * 4
    assert not list(Path("bots").rglob("__pycache__"))


def test_reading_a_folder_runs_none_of_it(write):
    write("bots/ann.py", f"open({str(Path('ran').absolute())!r}, 'w')\ndef agent(obs, config): 0")
    assert list(entrants("bots")) == ["ann"]
    assert not Path("ran").exists()
