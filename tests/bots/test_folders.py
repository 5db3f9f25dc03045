"""Which files are entrants, what each is made of, and where it runs."""

import dataclasses
import shutil
import subprocess
import sys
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
    unready = "bob/entry/bot.py", "cy/entry.zip", "dee.tar.gz", "eve/Tree.java", "fay.cpp"
    for file in ("ann.py", *unready, "book/moves.json"):
        write(f"bots/{file}")
    assert list(entrants("bots")) == ["ann"]
    assert capsys.readouterr().err.splitlines() == [
        "Left out bots/bob: entry/bot.py must be directly in it.",
        "Left out bots/cy: it has no bot.py or main.py.",
        "Left out bots/eve: it has no main program named bot, main or player, and no bot.toml.",
        "Left out bots/dee.tar.gz: unpack it, and enter the file or folder that it holds.",
        "Left out bots/fay.cpp: it has no main function.",
    ]


@pytest.mark.parametrize(
    ("file", "remedy"),
    [
        ("entry.zip", "unpack it"),
        ("hw3.ipynb", "export the notebook's code"),
        ("weights.pt", "write a bot file that loads them"),
        ("bots/weights.PT", "write a bot file that loads them"),
        ("player.sh", "exe:player.sh"),
    ],
)
def test_a_file_that_is_no_bot_gets_its_own_remedy(write, file, remedy):
    with pytest.raises(arena.InputError, match=remedy):
        entrants(write(file))


def test_a_bot_named_beside_its_folder_enters_once(write):
    write("bots/ann.py", "def plan(turn): return 0")
    write("bots/bob.py")
    found = entrants("bots", "bots/ann.py:plan")
    assert sorted(found) == ["ann", "bob"]
    assert found["ann"].recipe.function == "plan"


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


def test_a_pickle_saved_by_running_the_bot_itself_loads(write, finishes):
    source = """
        import pickle
        class Taste:
            place = -1
        def choose(turn):
            return turn.legal[pickle.load(open("taste.pkl", "rb")).place]
        if __name__ == "__main__":
            pickle.dump(Taste(), open("taste.pkl", "wb"))
    """
    write("ann/bot.py", source)
    subprocess.run([sys.executable, "bot.py"], cwd="ann", check=True)
    finishes("ann")


def test_a_relative_import_finds_the_bots_helper(write, finishes):
    write("ann/bot.py", "from .utils import PLACE\ndef choose(turn): return turn.legal[PLACE]")
    write("ann/utils.py", "PLACE = -1")
    finishes("ann")


def test_paths_of_another_machine_in_a_bots_source_are_harmless(write, finishes):
    paths = ["C:/Users/ann/w.npy", r"C:\Users\ann", r"\\server\share", "/", "../..", "x" * 300]
    finishes(write("ann.py", f"PATHS = {paths}\ndef choose(turn): return turn.legal[0]"))


def test_a_pattern_is_expanded_where_no_shell_did(write):
    for file in ("ann.py", "bob.py", "notes.txt"):
        write(f"bots [1]/{file}")
    assert list(entrants("bots [1]/*.py")) == ["ann", "bob"]
