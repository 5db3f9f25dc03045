import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path

import pytest
import typer

import arena
from arena.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_real_pages_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_public_name_is_in_the_manual():
    manual = " ".join(page.read_text() for page in PAGES)
    assert [name for name in arena.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []


def test_the_plugin_pages_game_and_agent_play(folder):
    game, agent, *_ = examples("docs/plugins.md", "python")
    (folder / "nim.py").write_text(game)
    (folder / "leftmost.py").write_text(agent)
    best, worst = arena.match("nim.py:heap=15", "alphabeta", "leftmost.py", games=10).standings
    assert (best.agent, best.wins, worst.forfeits) == ("alphabeta", 10, 0)


def test_the_python_example_runs(capsys):
    exec(examples("docs/commands.md", "python")[0], {"__name__": "example"})
    assert capsys.readouterr().out.endswith("\nmcts\n")


def test_the_configuration_example_runs(folder):
    (folder / "arena.toml").write_text(examples("docs/configuration.md", "toml")[0])
    result = arena.league("weekly", games=2)
    assert (result.game, result.seed, len(result.standings)) == ("big", 1, 3)


def commands(page):
    lines = "".join(examples(page, "sh")).splitlines()
    typed = [shlex.split(line, comments=True) for line in lines if line.startswith("arena ")]
    return [list(takewhile(lambda word: word not in (">", "|"), words[1:])) for words in typed]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_have_real_names_and_flags(page):
    known = typer.main.get_command(app).commands
    for name, *arguments in commands(page):
        known[name].make_context(name, arguments)


def test_the_readmes_commands_run_in_short(cli, folder):
    shutil.copytree(ROOT / "examples/bots", folder / "examples/bots")
    for name, *arguments in commands("README.md"):
        shorter = {"league": ["--games", 2], "match": ["--games", 2], "train": ["--time", 1]}
        if name != "play":  # It needs a person.
            cli(name, *arguments, *shorter.get(name, []), code=0)
