import functools
import os
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import Field

import arena
from arena.bots import sandbox
from arena.bots.options import configure
from arena.loading.context import set_up
from arena.loading.names import parse_name, spelled, split_label

COLUMN = """
    def choose(turn, column=0):
        return column if column in turn.legal else turn.legal[0]

    def careful(turn, column: int):
        return choose(turn, column + 1)
"""
KAGGLE = """
    def agent(obs, config, column=0):
        return obs.board.index(0) if obs.board[column] else column
"""
BOOK = """
    def choose(turn, book=""):
        column = int(open(book).read())
        return column if column in turn.legal else turn.legal[0]
"""
AGENT = """
    import arena

    class Settings(arena.Options):
        column: int = 2

    class Documented(arena.Agent):
        def __init__(self, game, options: Settings):
            self.column = options.column

        def act(self, batch):
            return [self.column if legal[self.column] else legal.argmax() for legal in batch.legal]

    class Column(Documented):
        def __init__(self, game, column=0):
            if column > 6:
                raise ValueError("there are 7 columns")
            self.column = column
"""


def entrants(*agents):
    return set_up("connect4", {}).roster.entrants(agents)


def first_moves(agents, **flags):
    """By label, the column with which each opens against `random`."""
    flags |= {"games": 2, "jobs": 1, "opening_plies": 0, "gauntlet": "random"}
    result = arena.league("connect4", agents, **flags)
    assert not any(each.forfeits for each in result.standings)
    opened = {game["players"][0]: game["actions"][0] for game in arena.export()}
    return {label: column for label, column in opened.items() if label != "random"}


def test_each_kind_of_bot_plays_by_its_options(write):
    write("ann.py", COLUMN)
    write("bob/bot.py", COLUMN)
    write("cy.py", AGENT)
    write("dee.py", KAGGLE)
    write("arena.toml", '[agents.champion]\nuse = "ann.py:column=1"\ncolumn = 6')
    agents = ["ann.py:column=3", "ann.py:careful,column=3", "bob:column=5", "champion"]
    agents += ["cy.py:column=1", "cy.py:Documented,column=4", "dee.py:column=2"]
    assert first_moves(agents) == {
        "ann:column=3": 3,
        "ann:careful,column=3": 4,
        "bob:column=5": 5,
        "champion": 6,
        "cy:column=1": 1,
        "cy:Documented,column=4": 4,
        "dee:column=2": 2,
    }


def test_a_partial_sets_the_options_of_an_agent_class():
    class Column(arena.Agent):
        def __init__(self, game, column=0):
            self.column = column

        def act(self, batch):
            return [self.column if legal[self.column] else legal.argmax() for legal in batch.legal]

    agents = {f"c{column}": functools.partial(Column, column=column) for column in (2, 5)}
    assert first_moves(agents) == {"c2": 2, "c5": 5}
    assert len({each.info.identity for each in entrants(*agents.values())}) == 2


@pytest.mark.parametrize(
    ("agent", "complaint"),
    [
        ("ann.py:colum=3", "unknown option 'colum' for ann.py; did you mean 'column'"),
        ("ann.py:column=left", "ann.py option column=left: should be a valid integer"),
        ("cy.py:column=9", "its constructor raised ValueError: there are 7 columns"),
        ("dee.py:config=1", "unknown option 'config' for dee.py"),
        ("eve.js:depth=1", "eve.js takes no options"),
        ("program:depth=1", "program is a program, and takes no options"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_stored(write, agent, complaint):
    write("ann.py", COLUMN)
    write("cy.py", AGENT)
    write("dee.py", KAGGLE)
    write("eve.js", "process.stdin")
    write("arena.toml", '[agents.program]\nuse = "exe:echo"')
    with pytest.raises(arena.InputError, match=complaint):
        arena.match("connect4", agent, "random", games=2, jobs=1)
    assert arena.listing("runs") == []


def test_an_adapter_must_pass_the_options_on(write):
    write("ann.py", "class Player:\n  def __init__(self, column=0): self.column = column")
    course = """
        def adapt(file):
            player = {}()
            return lambda turn: player.column if player.column in turn.legal else turn.legal[0]
    """
    write("deaf.py", course.format('file.run()["Player"]'))
    write("course.py", course.format('file.with_options(file.run()["Player"])'))
    assert first_moves(["ann.py:column=4"], adapter="course.py") == {"ann:column=4": 4}
    with pytest.raises(arena.InputError, match="its adapter passes on no options"):
        first_moves(["ann.py:column=4"], adapter="deaf.py")


def test_options_are_part_of_the_identity_in_any_order(write):
    write("ann.py", "open('imported', 'w')")
    write("arena.toml", '[agents.champion]\nuse = "ann.py"\na = 1\nb = 2')
    names = "ann.py", "ann.py:a=1", "ann.py:a=1,b=2", "ann.py:b=2,a=1", "champion", "champion:b=3"
    found = [each.info for each in entrants(*names)]
    identities = [each.identity for each in found]
    assert [identities.index(each) for each in identities] == [0, 1, 2, 2, 2, 5]
    assert (found[-1].label, Path(found[-1].spec).name) == ("champion:b=3", "ann.py:a=1,b=3")
    assert not Path("imported").exists()


@pytest.mark.skipif(bool(sandbox._lack()), reason="needs the sandbox")
def test_a_sandboxed_bot_has_its_options_and_the_file_that_one_names(write):
    write("bots/ann.py", BOOK)
    write("bots/five.txt", "5")
    assert first_moves(["bots/ann.py:book=five.txt"], sandbox=True) == {"ann:book=five.txt": 5}


def every_type(
    turn,
    depth=3,
    weight=0.5,
    scale=np.float32(1),  # noqa: B008
    greedy=False,
    name="x",
    limit=None,
    weights=(1, 2),
    plies: "int | None" = 2,
    rate: Annotated[float, Field(gt=0)] = 1,
    width: Literal[1, 2] = 1,
    later: "NotImported" = 4,  # noqa: F821
    table=np.zeros(3),  # noqa: B008
):
    pass


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        *(("depth", "4", 4), ("weight", "2", 2.0), ("scale", "0.25", 0.25), ("rate", "1e-3", 1e-3)),
        *(("greedy", "true", True), ("greedy", "False", False), ("name", "007", "007")),
        *(("limit", "3", 3), ("limit", "deep", "deep"), ("weights", "[3,4]", (3, 4))),
        *(("plies", "None", None), ("width", "2", 2), ("later", "5", 5)),
    ],
)
def test_values_are_converted_by_annotation_or_default(key, text, value):
    (converted,) = configure(every_type, {key: text}, "ann.py", 1).values.values()
    assert (converted, type(converted)) == (value, type(value))


@pytest.mark.parametrize(
    ("key", "text", "complaint"),
    [
        ("depth", "2.5", "its default is 3 and not 3.0"),
        ("depth", "true", "valid integer"),
        ("weight", "nan", "finite"),
        ("greedy", "perhaps", "valid boolean"),
        ("rate", "0", "greater than 0"),
        ("table", "1", "ndarray cannot be typed"),
        ("turn", "1", "unknown option 'turn'"),
    ],
)
def test_bad_values_are_explained(key, text, complaint):
    with pytest.raises(arena.InputError, match=complaint):
        configure(every_type, {key: text}, "ann.py", 1)


@pytest.mark.parametrize("path", [r"C:\bots\ann.py", "c:/bots/bob", os.path.join("a b", "ann.py")])  # noqa: PTH118
def test_a_name_is_spelled_as_it_is_read(path):
    options = {"book": r"D:\books\a.txt", "weights": "[1,2]", "words": '["a","b"]', "none": ""}
    text = spelled(path, "careful", options)
    assert split_label(text) == (None, text)
    assert split_label(f"x={text}") == ("x", text)
    name = parse_name(text)
    assert (name.name, name.first, name.options) == (path, "careful", options)
