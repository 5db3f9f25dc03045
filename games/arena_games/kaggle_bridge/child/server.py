"""Steps real environments for arena. A request names a method of `Server` or of an `Episode`."""

import functools
import importlib
import json
import sys
import traceback
import uuid
import warnings
from pathlib import Path
from typing import Any

from .episode import Episode
from .link import MARK, Link, import_kaggle, to_json

_TRIAL_SEEDS = 6
_NOT_RULES = ("visualizer", "test", "__pycache__", "node_modules", ".")
_NOT_SOURCE = (".md", ".html", ".png", ".gif", ".jpg", ".ipynb")


class Server:
    def __init__(self) -> None:
        self.episodes: dict[int, Episode] = {}

    def load(self) -> str:
        self._kaggle = import_kaggle()
        self._root = Path(self._kaggle.__file__).parent
        _check_each_schema_once()
        _build_state_schema_once(self._kaggle.core.Environment)
        _copy_lists_quickly(self._kaggle)
        return sys.executable

    def describe(self, name: str) -> dict[str, Any]:
        lazy = getattr(self._kaggle.core, "_lazy_environments", ())
        if name not in (known := sorted({*self._kaggle.environments, *lazy})):
            for folder in (self._root / "envs").iterdir():
                is_its = name == folder.name or name.startswith(folder.name.removesuffix("env"))
                if is_its and folder.name not in known and (folder / f"{folder.name}.py").exists():
                    # The package swallowed the error, so meet it again.
                    importlib.import_module(f"kaggle_environments.envs.{folder.name}.{folder.name}")
            return {"known": known}
        env = self._kaggle.make(name)
        module = sys.modules[env.interpreter.__module__]
        return {
            "players": env.specification.agents,
            "configuration": env.specification.configuration,
            "agents": list(env.agents),
            "files": list(map(str, self._sources(Path(str(module.__file__))))),
        }

    def _sources(self, main: Path) -> list[Path]:
        """The environment's own files, and the part of the package that steps it."""
        in_package = main.is_relative_to(self._root)
        own = [
            file
            for file in (main.parent.rglob("*") if in_package else ())
            if not any(part.startswith(_NOT_RULES) for part in file.relative_to(main.parent).parts)
            and file.suffix not in _NOT_SOURCE
        ]
        core = [self._root / name for name in ("core.py", "helpers.py", "schemas.json")]
        return sorted(file for file in {main, *own, *core} if file.is_file())

    def try_out(self, **setup: Any) -> dict[str, Any]:
        """What only a started episode can tell."""
        figures = []
        for seed in range(_TRIAL_SEEDS):
            with warnings.catch_warnings():
                warnings.simplefilter("always", UserWarning)
                episode = Episode(self._kaggle, seed=seed, **setup)
            self._refuse_if_idle(episode.env)
            figures.append(episode.figures())
        env = episode.env
        if env.done:
            raise RuntimeError("it ends before its first step")
        return {
            "varying": [key for key in figures[0] if len({each.get(key) for each in figures}) > 1],
            "steps": env.configuration.episodeSteps,
            "move_time": env.configuration.actTimeout,
            "time_bank": env.state[0].observation.get("remainingOverageTime", 0),
        }

    def _refuse_if_idle(self, env: Any) -> None:
        """Lux only prints that it lacks a package or Node, and would then blame the bots."""
        logs = [each["stdout"] + each["stderr"] for each in env.logs[-1]]
        if said := " ".join("".join(logs).split()):
            parts = {"specification": env.specification, "interpreter": lambda state: state}
            blank = self._kaggle.make({**parts, "renderer": str, "html_renderer": str})
            if blank.reset(len(env.state)) == env.state:
                raise RuntimeError(f"it sets up no game, and prints: {said}")

    def begin(self, **setup: Any) -> int:
        key = uuid.uuid4().int  # Not a count, which a restarted server would give out again.
        self.episodes[key] = Episode(self._kaggle, **setup)
        return key


def _check_each_schema_once() -> None:
    """`jsonschema.validate` checks the schema itself on every call, which is half of a step."""
    import jsonschema

    in_full = jsonschema.validate
    validators: dict[str, Any] = {}

    def validate(instance: Any, schema: Any, *args: Any, **kwargs: Any) -> None:
        key = repr(schema)
        if args or kwargs or key not in validators or not validators[key].is_valid(instance):
            in_full(instance, schema, *args, **kwargs)
            validators[key] = jsonschema.validators.validator_for(schema)(schema)

    jsonschema.validate = validate


def _build_state_schema_once(environment: Any) -> None:
    """An environment means to cache it, but builds it again for each seat and step."""
    name = "_Environment__state_schema"
    if isinstance(built := vars(environment).get(name), property) and built.fget:
        cached = functools.cached_property(built.fget)
        cached.__set_name__(environment, name)
        setattr(environment, name, cached)


def _copy_lists_quickly(kaggle: Any) -> None:
    """`structify` copies the state twice a step, and calls itself for every number in it."""
    in_full, scalars = kaggle.utils.structify, {int, float, str, bool, type(None)}

    def structify(value: Any) -> Any:
        if type(value) is not list:
            return in_full(value)
        return [each if type(each) in scalars else structify(each) for each in value]

    kaggle.utils.structify = kaggle.core.structify = structify


def _describe_error(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    first = str(error).strip().partition("\n")[0][:500]
    file = Path(place.filename)
    where = "" if file.parent == Path(__file__).parent else f" ({file.name}, line {place.lineno})"
    return f"{type(error).__name__}: {first}{where}"


def main() -> None:
    link, server = Link(), Server()
    for line in link.requests:
        request, arguments, dropped = json.loads(line)
        for key in dropped:
            server.episodes.pop(key, None)
        try:
            key = arguments.pop("episode", None)
            method = getattr(server if key is None else server.episodes[key], request)
            reply = to_json({"value": method(**arguments)})
        except (Exception, SystemExit) as error:
            reply = to_json({"error": _describe_error(error)})
        link.send(MARK + reply)
