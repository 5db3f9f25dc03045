"""`list`. Games, agents and plugins come from specs alone, so that listing them is instant."""

from typing import Any, Literal, get_args

from arena.errors import InputError, unknown
from arena.plugins.registry import Plugin, registry
from arena.plugins.specs import AgentSpec, Spec

Kind = Literal["games", "agents", "models", "runs", "experiments", "plugins"]
Entry = dict[str, Any]


def listing(kind: Kind) -> list[Entry]:
    """What is installed or stored: one dict each, with a `name`."""
    match kind:
        case "games":
            return [*(_spec(*offer) for offer in registry().games), *_aliases(kind)]
        case "agents":
            return [*(_spec(*offer) for offer in registry().agents), *_aliases(kind)]
        case "plugins":
            return [_plugin(plugin) for plugin in registry().plugins]
        case "runs":
            return _runs()
        case "models":
            return _models()
        case "experiments":
            return _experiments()
    raise unknown("list", kind, get_args(Kind))


def _spec(plugin: Plugin, spec: Spec) -> Entry:
    entry: Entry = {
        "name": spec.name,
        "summary": spec.summary,
        "version": spec.version,
        "plugin": plugin.name,
        "missing": spec.missing(),
    }
    if isinstance(spec, AgentSpec):
        starters = spec.starters.glob("*.safetensors") if spec.starters else ()
        entry |= {
            "learns": spec.trainer is not None,
            "needs": list(spec.needs),
            "games": None if spec.games is None else list(spec.games),
            "starters": sorted(path.stem for path in starters),
        }
    return entry


def _aliases(kind: Literal["games", "agents"]) -> list[Entry]:
    from arena.loading.toml import FILE_NAME, read_nearest

    section = read_nearest()[1].get(kind, {})
    entries = []
    for name, keys in section.items() if isinstance(section, dict) else ():
        options = dict(keys) if isinstance(keys, dict) else {}
        used = options.pop("use", name)
        settings = ",".join(f"{key}={value}" for key, value in options.items())
        summary = f"{used}:{settings}" if settings else str(used)
        entries.append({"name": name, "summary": summary, "plugin": FILE_NAME, "missing": []})
    return entries


def _plugin(plugin: Plugin) -> Entry:
    found = registry()
    offers: dict[str, list[Any]] = {
        "games": found.games,
        "agents": found.agents,
        "commands": found.commands,
    }
    clashes = [
        f"'{spec.name}' is also offered by {other}"
        for each in offers.values()
        for owner, spec in each
        for other, rival in each
        if owner is plugin and rival is not spec and rival.name == spec.name
    ]
    return {
        "name": plugin.name,
        "package": plugin.package,
        "version": plugin.version,
        **{kind: [s.name for owner, s in each if owner is plugin] for kind, each in offers.items()},
        "error": plugin.error or "; ".join(clashes) or None,
    }


def _runs() -> list[Entry]:
    from arena.loading.config import find_project
    from arena.store.runs import Store

    with Store(find_project().home) as store, store.reading():
        return [
            {
                "name": run.name,
                "kind": run.kind,
                "game": run.game.label,
                "agents": run.labels,
                "games": store.count_games(run),
                "planned_games": run.planned_games + run.games_to_come,
                "created": run.created,
                "command": run.command,
            }
            for run in store.runs()
        ]


def _experiments() -> list[Entry]:
    from arena.loading.config import find_project
    from arena.store.experiments import ExperimentFolder

    folder = ExperimentFolder(find_project().home)
    entries = []
    for name in folder.names():
        entry: Entry = {"name": name, "error": None}
        try:
            record = folder.load(name).record
        except InputError as error:
            entry["error"] = str(error)
        else:
            entry |= {"game": record.set_up.game, "learners": [e.label for e in record.learners]}
            entry |= record.model_dump(include={"seeds", "created", "command"})
        entries.append(entry)
    return entries


def _models() -> list[Entry]:
    from arena.loading.config import find_project
    from arena.store.model_folder import ModelFolder
    from arena.store.models import load_info

    folder = ModelFolder(find_project().home)
    entries = []
    for name in folder.names():
        entry: Entry = {"name": name, "path": str(folder.path(name)), "error": None}
        try:
            info = load_info(folder.path(name))
        except InputError as error:
            entry["error"] = str(error)
        else:
            entry |= {"agent": info.agent, "game": info.game_label, "steps": info.steps}
            entry |= {"score": info.score, "command": info.command}
            entry["snapshots"] = folder.snapshots(name)
        entries.append(entry)
    return entries
