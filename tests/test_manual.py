import inspect
import io
import re
import shlex
import shutil
import sys
import tarfile
import zipfile
from email import message_from_bytes
from itertools import takewhile
from pathlib import Path

import pytest
import typer

import arena
from arena.bots import sandbox
from arena.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SHORTER = {
    "check": "--games 1",
    "compare": "--games 2 --jobs 1",
    "experiment": "--seeds 3 --steps 64 --games 4 --jobs 1",
    "league": "--games 2 --jobs 1",
    "match": "--games 2 --jobs 1",
    "play": "--text",
    "replay": "--text",
    "report": "--replays 1",
    "tune": "--trials 2 --seeds 3 --steps 64 --games 4 --jobs 1",
}
REFEREE = r"""
import sys

seed = int(sys.argv[-1].removeprefix("seed="))
print(f"steps={10 + seed % 9}", seed % 5, seed % 7, sep="\n")
"""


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


def test_the_python_page_lists_exactly_the_public_names():
    listed = re.findall(r"`arena\.(\w+)", (ROOT / "docs/python.md").read_text())
    assert set(listed) == {*arena.__all__, "gym"}


def test_the_python_page_gives_each_functions_parameters():
    calls = re.findall(r"`arena\.(\w+)(\(.*?\))`", (ROOT / "docs/python.md").read_text())
    assert len(calls) > len(typer.main.get_command(app).commands)
    for name, written in calls:
        parameters = inspect.signature(getattr(arena, name)).parameters.values()
        bare = [inspect.Parameter(each.name, each.kind) for each in parameters]
        assert written == str(inspect.Signature(bare)), name


def test_the_games_and_agents_pages_list_every_built_in():
    for kind in ("games", "agents"):
        page = (ROOT / f"docs/{kind}.md").read_text()
        names = [each["name"] for each in arena.listing(kind) if each["plugin"] == f"arena-{kind}"]
        assert names
        assert [name for name in names if f"`{name}`" not in page] == []


def test_the_plugin_pages_game_and_agent_play(folder):
    game, _, agent, *_ = examples("docs/plugins.md", "python")
    (folder / "nim.py").write_text(game)
    (folder / "leftmost.py").write_text(agent)
    best, worst = arena.match("nim.py:heap=15", "alphabeta", "leftmost.py", games=10).standings
    assert (best.agent, best.wins, worst.forfeits) == ("alphabeta", 10, 0)


def test_the_plugin_pages_board_lets_a_report_hold_every_game(folder):
    game, board, *_ = examples("docs/plugins.md", "python")
    fields = re.findall(
        r"`((?:draw=draw|board=arena.Board\(\[).*?)`", (ROOT / "docs/plugins.md").read_text()
    )
    (folder / "nim.py").write_text(
        board + game.replace("step=step", ", ".join(["step=step", *fields]))
    )
    arena.match("nim.py", "a=random", "b=random", games=100, jobs=1)
    assert "holds all of the 100 games" in arena.report().read_text("utf-8")


def test_the_card_game_passes_its_check_and_search_wins_tricks(folder):
    (folder / "tricks.py").write_text(examples("docs/secrets.md", "python")[0])
    assert {step.status for step in arena.check("tricks.py").steps} == {"ok", "skipped"}
    result = arena.match("tricks.py", ["mcts:20", "random", "random-static"], games=90, jobs=1)
    assert result.standings[0].agent == "mcts:20"


def test_the_simultaneous_game_passes_its_check_and_search_cannot_peek(folder, monkeypatch):
    (folder / "rps.py").write_text(examples("docs/secrets.md", "python")[1])
    assert {step.status for step in arena.check("rps.py").steps} == {"ok", "skipped"}
    monkeypatch.setenv("ARENA_COMPILE", "0")  # Compiling the search would take longer.
    arena.match("rps.py:throws=1", "mcts:12", "random", games=400, jobs=1)
    for seat in range(2):
        scores = [
            line["scores"][seat] for line in arena.export() if "mcts" in line["players"][seat]
        ]
        assert abs(sum(scores) / len(scores)) < 0.2


def test_the_outside_games_play(folder):
    auction, loudest = examples("docs/outside-games.md", "python")
    (folder / "auction.py").write_text(auction)
    (folder / "loudest.py").write_text(loudest)
    bidders = {f"bids {bid}": lambda turn, bid=bid: {"bid": bid} for bid in (1, 3, 4)}
    result = arena.league("auction.py", bidders, games=2)
    assert [(each.agent, each.forfeits) for each in result.standings] == [
        *(("bids 3", 0), ("bids 1", 0), ("bids 4", 4))
    ]
    result = arena.league("loudest.py", ["exe:echo 2", "exe:echo 1", "exe:echo no"], games=2)
    assert [(each.wins, each.forfeits) for each in result.standings] == [(4, 0), (2, 0), (0, 4)]


def test_the_checking_pages_tests_pass(folder):
    game, _, agent, *_ = examples("docs/plugins.md", "python")
    (folder / "nim.py").write_text(game)
    names = {}
    exec(agent, names)
    for example in examples("docs/checking.md", "python"):
        exec(example.replace("from leftmost import Leftmost", ""), names)
    for name in ("test_the_last_stone_wins", "test_it_avoids_a_full_column"):
        names[name]()


def test_the_bots_pages_adapter_plays(folder):
    (adapter,) = (each for each in examples("docs/bots.md", "python") if "course.py" in each)
    (folder / "course.py").write_text(adapter)
    (folder / "ann.py").write_text("class Player:\n get_move = lambda _, board: board[0].index(0)")
    assert arena.check("connect4", "ann.py", adapter="course.py", games=2).passed


def test_the_python_example_runs(capsys):
    exec(examples("docs/python.md", "python")[0], {"__name__": "example"})
    assert capsys.readouterr().out.endswith("\nmcts\n")


def test_the_configuration_example_runs(folder):
    settings = examples("docs/configuration.md", "toml")[0]
    (folder / "arena.toml").write_text(
        settings.replace("rows = 8", "rows = 6")
    )  # Compiled already.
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


@pytest.fixture
def run_in_short(monkeypatch):
    """In this process, since starting one for each command would take most of the time."""
    monkeypatch.setattr("sys.stdin", io.StringIO())  # Whoever takes a seat leaves at once.

    def run(lines):
        assert lines
        for name, *arguments in lines:
            shorter = SHORTER.get(name, "")
            if name == "train":
                shorter = "--steps 64" if "--steps" in arguments else "--time 0.2"
            line = [name, *arguments, *shorter.split()]  # The later of two values counts.
            line = [word for word in line if not (word == "--sandbox" and sandbox._lack())]
            code = typer.main.get_command(app)(line, standalone_mode=False)
            assert code in ((0, 3, 4) if name == "compare" else (None,)), line

    return run


def test_the_readmes_commands_run(folder, run_in_short):
    shutil.copytree(ROOT / "examples/bots", folder / "examples/bots")
    run_in_short(commands("README.md"))


def test_the_teachers_guide_gives_marks_and_pages(folder, run_in_short):
    page = "docs/guides/teacher.md"
    (folder / "ann.py").write_text(bot := examples(page, "python")[0])
    with zipfile.ZipFile("submissions.zip", "w") as download:
        for number, name in enumerate(("leeann", "raybob", "wucy")):
            download.writestr(f"{name}_10{number}_90{number}_hw3.py", bot)
    run_in_short(commands(page))
    ids = {each.student["id"] for each in arena.show("hw3").standings if each.student}
    assert ids == {"100", "101", "102"}
    assert (folder / "hw3-public.html").exists()


def test_the_competitors_guide_ranks_versions_under_a_referee(folder, run_in_short):
    page = "docs/guides/competitor.md"
    (folder / "referee.py").write_text(REFEREE)
    referee = f"{Path(sys.executable).as_posix()} referee.py"
    settings = examples(page, "toml")[1].replace("java -jar referee.jar", referee)
    (folder / "arena.toml").write_text(settings)
    (folder / "bots").mkdir()
    for version in (1, 2, 6, 7):
        (folder / f"bots/v{version}.py").write_text(f"print({version})")
    run_in_short([[word.replace("12", "1") for word in line] for line in commands(page)])
    assert len(arena.show("ladder").standings) == 4


def test_the_researchers_guide_gives_reports(folder, run_in_short):
    pytest.importorskip("optuna")
    page = "docs/guides/researcher.md"
    learner, notebook = examples(page, "python")
    (folder / "learner.py").write_text(learner)
    run_in_short(commands(page))
    assert {"linear-or-mlp", "linear", "field"} <= {each.stem for each in folder.glob("*.html")}
    exec(learner, names := {"__name__": "example"})
    exec(notebook.replace("from learner import LinearQ", "").replace("200_000", "64"), names)
    assert len(names["result"].standings) == 2


def test_the_plugin_authors_guide_plays_its_game_and_agent(folder, run_in_short):
    """`arena.toml` stands in for installing the package, which `test_packages.py` does."""
    page = "docs/guides/plugin-author.md"
    new, *rest = commands(page)
    run_in_short([new])
    *rules, _, agent, _ = examples(page, "python")
    (folder / "rules.py").write_text("\n\n".join(rules))
    (folder / "agent.py").write_text(agent)
    (folder / "arena.toml").write_text(
        """
        games.dots-and-boxes = { use = "rules.py", rows = 1, cols = 2 }
        agents.box-taker = { use = "agent.py" }
        agents.mcts = { simulations = 5 }
        leagues.dots-and-boxes = { roster = ["box-taker", "random"] }
        """
    )
    run_in_short(rest)
    assert [each.forfeits for each in arena.show().standings] == [0, 0]


def test_the_index_leads_to_every_page():
    docs = ROOT / "docs"
    indexes = "".join((docs / name).read_text() for name in ("README.md", "games.md", "agents.md"))
    pages = [page.relative_to(docs).as_posix() for page in PAGES[1:] if page.name != "README.md"]
    assert [page for page in pages if f"]({page}" not in indexes] == []


def test_a_package_index_gets_the_manual_and_no_relative_link(folder, monkeypatch):
    monkeypatch.chdir(ROOT)
    build = pytest.importorskip("hatchling.builders.sdist")
    (archive,) = build.SdistBuilder(str(ROOT)).build(directory=str(folder))
    with tarfile.open(archive) as sdist:
        files = {each.name.partition("/")[2]: each for each in sdist}
        metadata = message_from_bytes(sdist.extractfile(files["PKG-INFO"]).read())
    assert {page.relative_to(ROOT).as_posix() for page in PAGES} <= set(files)
    description = metadata.get_payload(decode=True).decode()
    assert metadata["Description-Content-Type"] == "text/markdown"
    assert re.findall(r"!\[|\]\((?!https://)|<img", description) == []
    assert "make league" in description
    named = re.findall(r"`(docs/[^`]+)`", description)
    assert "docs/guides/teacher.md" in named
    assert set(named) <= set(files)


def test_help_lists_every_command_once_under_its_job(cli):
    printed = cli("--help").stdout.partition("\nPlay:\n")[2]
    listed = re.findall(r"^  (\w+) ", printed, re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
    assert re.search(r"Run a class or a contest:\n  collect ", printed)
