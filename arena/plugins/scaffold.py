"""The files that `arena new` writes. A folder called `module` takes the package's name."""

import re
from importlib.metadata import version
from pathlib import Path
from string import Template

from arena.plugins.registry import registry

_ARENA = "game-ai-arena"
_TEMPLATES = Path(__file__).parent / "templates"
_SUFFIX = ".tmpl"


def example_names() -> dict[str, str]:
    """A game and a rival to try things on: the first of each that is installed with arena."""
    games, agents = registry().games, registry().agents
    return {
        "game": next((spec.name for plugin, spec in games if plugin.is_built_in), "GAME"),
        "rival": next((spec.name for plugin, spec in agents if plugin.is_built_in), "AGENT"),
    }


def module_name(name: str) -> str:
    return "arena_" + name.lower().replace("-", "_").removeprefix("arena_")


def package_files(kind: str, name: str) -> dict[Path, str]:
    """The text of each file, by its path inside the package's folder."""
    files = {}
    for folder in (_TEMPLATES / "package", _TEMPLATES / kind):
        for template in sorted(folder.rglob(f"*{_SUFFIX}")):
            parts = template.relative_to(folder).with_suffix("").parts
            path = Path(*(module_name(name) if part == "module" else part for part in parts))
            files[path] = _fill(template, kind, name)
    return files


def bot_file(name: str, **examples: str) -> str:
    """`examples` take the place of the usual `game` and `rival`."""
    return _fill(_TEMPLATES / f"bot.py{_SUFFIX}", "bot", name, **examples)


def _fill(template: Path, kind: str, name: str, **examples: str) -> str:
    words = "".join(word.capitalize() for word in re.split("[-_]", name)).removesuffix("Agent")
    return Template(template.read_text(encoding="utf-8")).substitute(
        kind=kind,
        name=name,
        module=module_name(name),
        distribution=module_name(name).replace("_", "-"),
        agent_class=f"{words}Agent" if words[:1].isalpha() else f"Agent{words}",
        arena_version=version(_ARENA),
        **example_names() | examples,
    )
