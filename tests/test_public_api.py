"""The public API can never break, so nothing may become part of it by accident."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import arena

DOCS = Path(__file__).parents[1] / "docs"
CLASSES = [name for name in arena.__all__ if inspect.isclass(getattr(arena, name))]
UNDOCUMENTED_IN_THE_RELEASE = {"ArenaError": {"exit_code"}}
FURTHER_PAGES = {"Rules": ["outside-games.md", "watching.md"]}


def members(cls):
    """Its fields, methods and properties, and the attributes that it sets on `self`."""
    names = set()
    for base in (each for each in cls.__mro__ if each.__module__.startswith("arena.")):
        names |= {*vars(base), *inspect.get_annotations(base)}
        for node in ast.walk(ast.parse(inspect.getsource(base))):
            match node:
                case ast.Attribute(ast.Name("self"), name, ast.Store()):
                    names.add(name)
    return {name for name in names if not name.startswith("_")} - {"model_config"}  # Pydantic's.


def documented(name):
    """The words written as code on the Python page, and on the pages that it gives for `name`."""
    index = (DOCS / "python.md").read_text("utf-8")
    rows = [row for row in index.splitlines() if f"`arena.{name}`" in row]
    pages = re.findall(r"\]\(([^)#]+)", "".join(rows)) + FURTHER_PAGES.get(name, [])
    texts = [index, *((DOCS / page).read_text("utf-8") for page in pages)]
    code = [span for text in texts for span in re.findall(r"(?s)```.*?```|`[^`]+`", text)]
    return set(re.findall(r"\w+", " ".join(code)))


@pytest.mark.parametrize("name", CLASSES)
def test_the_manual_names_every_public_member(name):
    cls = getattr(arena, name)
    bases = [each for each in CLASSES if getattr(arena, each) in cls.__mro__]
    known = set().union(*map(documented, bases))
    excepted = {word for each in bases for word in UNDOCUMENTED_IN_THE_RELEASE.get(each, ())}
    assert members(cls) - known - excepted == set()
