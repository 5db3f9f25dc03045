"""Decides what a run is, and whether it may continue the one stored under its name."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from arena.api.scheduling import ChosenSchedule
from arena.bots.sandbox import require_sandbox
from arena.engine.agent import Limits, usual_limits
from arena.engine.openings import usual_plies
from arena.engine.records import action_type
from arena.engine.seed_effect import seed_matters
from arena.engine.seeds import secret_seed
from arena.errors import InputError, unknown
from arena.files import typed_path
from arena.loading.context import Context, command_line
from arena.loading.flags import MAX_GAMES, as_flag
from arena.loading.games import GameSource, files_hash
from arena.loading.names import split_label
from arena.loading.opening_file import read_openings
from arena.results.comparison import DEFAULT_DEVIATIONS, DEFAULT_ELO, ample_games, margin_in_elo
from arena.store.run import EntrantVersion, Hypothesis, Run, RunKind, StoredGame, ranks_by_score
from arena.terminal import notice, shell_words

DEFAULT_GAMES = 100


def plan_run(
    context: Context,
    kind: RunKind,
    entrants: list[EntrantVersion],
    chosen: ChosenSchedule,
    asked: Mapping[str, Any],
    name: str,
    stored: Run | None,
) -> Run:
    """A flag that is not given keeps the stored run's value, or else takes its default.

    `asked` holds those options of a comparison that were given.
    """
    flags, game, size = context.flags, context.game, context.game.group_size
    labels = [entrant.label for entrant in entrants]
    if flags.anchor and flags.anchor not in labels:
        if flags.anchor != context.project.defaults.anchor:
            raise unknown("agent", flags.anchor, labels, "among the entrants")
        notice(f"The default anchor, {flags.anchor}, is not among the entrants.")
        flags = flags.model_copy(update={"anchor": None})

    for label in context.redo:
        if stored is None:
            raise InputError("--redo needs the --name of a stored run")
        if label not in labels:
            raise unknown("agent", label, labels, "among the entrants")

    values: dict[str, Any] = {
        "seed": 0,
        "opening_plies": usual_plies(game),
        "isolate": False,
        "games": DEFAULT_GAMES,
        "anchor": None,
        "adapter": None,
        "rank": game.rules.rank,
        **vars(usual_limits(game)),
    }
    if stored:
        anchor = stored.anchor if stored.anchor in labels else None
        values |= _settled(stored) | {"games": stored.rounds * size, "anchor": anchor}
        values["rank"] = stored.rank or values["rank"]
    values |= flags.model_dump(include=set(values), exclude_none=True)
    if values["sandbox"]:
        require_sandbox()  # It may be the stored run that asks for it.
        if not stored and flags.seed is None:
            values["seed"] = secret_seed()
    openings, file = _openings(context, stored)
    if openings:
        values["opening_plies"] = 0
    in_elo = margin_in_elo(ranks_by_score(values["rank"], size), size)
    hypothesis = _hypothesis(context, asked, in_elo, stored) if kind == "compare" else None
    if hypothesis:
        ample = min(ample_games(hypothesis, in_elo, size), MAX_GAMES // 2)
        values |= hypothesis.model_dump(exclude={"cap"}) | {"games": hypothesis.cap or ample}
    rounds = -(-values["games"] // size)

    run = Run(
        id=stored.id if stored else None,
        name=name,
        kind=kind,
        game=_stored_game(context),
        seed=values["seed"],
        schedule=chosen.schedule,
        budget=chosen.budget,
        stages=chosen.stages,
        seeding=chosen.seeding,
        seeded_by=chosen.seeded_by,
        rounds=rounds,
        opening_plies=values["opening_plies"],
        openings=openings,
        openings_file=file,
        entrants=entrants,
        gauntlet=chosen.gauntlet,
        hypothesis=hypothesis,
        rank=values["rank"],
        anchor=values["anchor"],
        limits=Limits(**{key: values[key] for key in vars(Limits())}),
        isolate=values["isolate"],
        adapter=values["adapter"],
        versions={"python": platform.python_version()}
        | {package: version(package) for package in ("game-ai-arena", "numpy", "numba")},
        created=stored.created if stored else datetime.now(UTC).isoformat(timespec="seconds"),
    )
    if stored and stored.adapter and not run.adapter:  # Every bot would be replayed, and forfeit.
        raise InputError(f"the run '{name}' needs --adapter {shell_words(stored.adapter)}")
    if stored:
        check_continues(context.source, run, stored)
    if rounds * size > values["games"]:
        each = (
            "a pairing: each round uses both seats"
            if size == 2
            else "each: a round uses every seat"
        )
        notice(f"Playing {rounds * size} games {each}.")
    return replace(run, command=_command(run, values, usual_limits(game)))


def _openings(context: Context, stored: Run | None) -> tuple[list[list[int]], str | None]:
    """The lines of `--openings`, and their file."""
    flags = context.flags
    if flags.openings is None:
        keeps = stored and flags.opening_plies is None
        return (stored.openings, stored.openings_file) if stored and keeps else ([], None)
    if flags.opening_plies is not None:
        raise InputError("give --openings or --opening-plies, not both")
    return read_openings(typed_path(flags.openings), context.game), flags.openings


def _hypothesis(
    context: Context, asked: Mapping[str, Any], in_elo: bool, stored: Run | None
) -> Hypothesis:
    margin = DEFAULT_ELO if in_elo else DEFAULT_DEVIATIONS
    before = stored.hypothesis if stored and stored.hypothesis else Hypothesis(margin=margin)
    if stored and margin_in_elo(stored.by_score, stored.game.group_size) != in_elo:
        before = before.model_copy(update={"margin": margin})
    return before.model_copy(update={**asked, "cap": context.flags.games or before.cap})


def _stored_game(context: Context) -> StoredGame:
    source, stored_action = context.source, action_type(context.game)
    return StoredGame(
        label=source.label,
        name=source.spec.name,
        options=source.options,
        version=source.spec.version,
        players=context.game.players,
        action_dtype=stored_action.base.str,
        action_shape=stored_action.shape,
        file=f"{source.files.main}:{source.spec.target}" if source.files else None,
        files_hash=files_hash(context.game),
        chance=seed_matters(context.game),
        secret_moves=context.game.rules.simultaneous or context.game.rules.resample is not None,
        team=context.game.rules.team,
        judged=context.game.rules._judged is not None,
    )


def _settled(run: Run) -> dict[str, Any]:
    """The flags that change how games go, and so cannot change within a run."""
    flags = {"seed": run.seed, "opening_plies": run.opening_plies, "isolate": run.isolate}
    return flags | vars(run.limits)


def check_continues(source: GameSource, run: Run, stored: Run) -> None:
    for what, before, now in _settings(source, run, stored):
        if before != now:
            simple = not (isinstance(before, dict) or isinstance(now, dict))
            change = f"was {before} and is now {now}" if simple else "has changed"
            raise InputError(
                f"cannot continue the run '{run.name}': {what} {change}; use another --name"
            )


def _settings(source: GameSource, run: Run, stored: Run) -> Iterator[tuple[str, Any, Any]]:
    """What cannot change within a run, with its value before and now."""
    # The first would cut a league short at its deciding round, and the second has its own field.
    if {"compare", "serve"} & {run.kind, stored.kind}:
        yield "the command", stored.kind, run.kind
    yield "the game", stored.game.name, run.game.name
    yield "the rules' version", stored.game.version, run.game.version
    if stored.game.files_hash not in (None, run.game.files_hash):
        yield "the game's source code", {"hash": stored.game.files_hash}, {}
    for key, values in source.changed_options(stored.game.options).items():
        yield f"the option {key}", *values
    before, now = (each.schedule.replace("gauntlet", "round-robin") for each in (stored, run))
    yield "--schedule", before, now
    yield "the game's `team`", stored.game.team, run.game.team
    yield "--openings", {"lines": stored.openings}, {"lines": run.openings}
    before, now = ("on" if each.limits.sandbox else "off" for each in (stored, run))
    yield "--sandbox", before, now
    flags = _spelled(_settled(run))
    for key, value in _spelled(_settled(stored)).items():
        yield as_flag(key), value, flags[key]


def tell_changes(
    run: Run, stored: Run, earlier: Sequence[EntrantVersion], redo: Sequence[str]
) -> None:
    keys = {entrant.label: entrant.key for entrant in run.entrants}
    changed = [old.label for old in stored.entrants if keys.get(old.label, old.key) != old.key]
    known = {version.key for version in earlier}
    if restored := [label for label in changed if keys[label] in known]:
        notice(f"Back at an earlier version, whose games count again: {', '.join(restored)}.")
    if edited := [label for label in changed if label not in (*redo, *restored)]:
        notice(f"Changed since '{run.name}' last ran, and so playing again: {', '.join(edited)}.")
    if late := [label for label in keys if label not in stored.labels]:
        notice(f"Joining '{run.name}': {', '.join(late)}.")
    if run.rounds < stored.rounds and not run.hypothesis:
        games = stored.rounds * run.game.group_size
        notice(f"Counting fewer games than before; --games {games} brings the rest back.")
    for flag in ("stages", "budget"):
        if (getattr(run, flag) or 0) < (before := getattr(stored, flag) or 0):
            notice(f"Counting fewer games than before; --{flag} {before} brings the rest back.")
    if run.seeding != stored.seeding:
        notice(f"The seeding of '{run.name}' has changed, so its bracket is drawn again.")
    if absent := [label for label in stored.labels if label not in keys]:
        notice(f"Left out of '{run.name}' this time, with their games kept: {', '.join(absent)}.")


def _spelled(flags: dict[str, Any]) -> dict[str, Any]:
    return flags | ({"memory": f"{flags['memory'] / 2**20:g}MB"} if "memory" in flags else {})


def _command(run: Run, values: dict[str, Any], usual: Limits) -> str:
    """A knockout's entrants are in the order of their seeds, so it needs no other run."""
    flags = {key: value for key, value in values.items() if value != vars(usual).get(key)}
    if run.openings:
        flags |= {"opening_plies": None, "openings": run.openings_file}
    agents = [_as_typed(run.entrant(label)) for label in run.seeding or run.labels]
    if run.hypothesis:
        agents, flags["against"] = agents[:2], agents[2:]
    elif run.schedule not in ("round-robin", "gauntlet"):
        flags |= {"schedule": run.schedule, "budget": run.budget, "stages": run.stages}
    words = [run.kind, run.game.label, *agents]
    return command_line(words, _spelled(flags) | {"gauntlet": run.gauntlet})


def _as_typed(entrant: EntrantVersion) -> str:
    """A label that cannot be typed, such as `bot.v2`, comes again from its file's name."""
    labelled = f"{entrant.label}={entrant.spec}"
    can_be_typed = split_label(labelled)[0] == entrant.label
    return (
        labelled
        if can_be_typed and entrant.label.partition("#")[0] != entrant.spec
        else entrant.spec
    )
