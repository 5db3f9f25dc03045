"""The trials of an agent that does not train: each is a match that is not stored."""

import contextlib
import io
import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from arena.api.playing import Field, play_into
from arena.bots.options import Configured, configure
from arena.bots.python_bot import PythonBot
from arena.engine.agent import cause_of
from arena.engine.chance import text_key
from arena.errors import InputError
from arena.files import typed_path
from arena.loading.agents import LoadedAgents
from arena.loading.context import Context
from arena.loading.names import as_text, parse_name, spelled, split_label
from arena.loading.opening_file import read_openings
from arena.loading.recipes import Entrant, ObjectRecipe, PluginRecipe
from arena.loading.roster import AgentLike, distinct
from arena.plugins.signatures import agent_signature
from arena.results.agents import AgentTotals
from arena.results.result import Comparison, summarise
from arena.results.rounds import chunks
from arena.store.run import EntrantVersion, Run, RunKind, ranks_by_score
from arena.store.runs import Store
from arena.terminal import notice_once
from arena.tuning.result import Confirmation
from arena.tuning.scores import Tally
from arena.tuning.search import UNTUNED, Changed, Scorer, Subject
from arena.tuning.space import Setting

_LABEL = "tuned"
"""Random keys follow from labels, so under one label every setting has the same luck."""
_GAMES, _EPISODES = 100, 20
_GAMES_TO_BE_ALIKE = 200
_MUST_PLAY_UNTUNED = (
    "; it must be able to play untuned, as it is named, unless it is a learner and is given "
    "--steps or --time"
)


class AgentTrials(Subject):
    def __init__(
        self,
        context: Context,
        agent: AgentLike,
        against: Sequence[AgentLike],
        margin: float | None,
        most_games: int | None,
    ) -> None:
        """`margin` and `most_games` are the confirmation's."""
        self._context, self._agent, self._against = context, agent, against
        self._margin, self._most_games, self.standard = margin, most_games, f"{margin} {most_games}"
        self._size = size = context.game.group_size
        self._games = self._in_rounds(context.flags.games or (_GAMES if size > 1 else _EPISODES))
        rank = context.flags.rank or context.game.rules.rank
        self._by_score = size == 1 or ranks_by_score(rank, size)
        self._seen: list[EntrantVersion] = []
        self._first_members = self._gather()
        if len(self._first_members) > size:
            count = len(self._first_members) - 1
            raise InputError(f"--against names {count} agents, for {size - 1} other seats")
        self._start(self._first_members[0], _MUST_PLAY_UNTUNED)
        for rival in self._first_members[1:]:
            self._start(rival)
        rivals = ", ".join(each.info.label for each in self._first_members[1:])
        kind = "mean scores" if self._by_score else "shares of the points"
        played = f"games against {rivals or 'the untuned agent'}" if size > 1 else "episodes"
        self.measure = f"{kind} in {self._games:,} {played}"

    def spec(self, setting: Setting) -> str:
        if callable(agent := self._agent):
            return spelled(getattr(agent, "__name__", type(agent).__name__), None, setting)
        name = parse_name(split_label(os.fspath(agent))[1])
        return spelled(name.name, name.first, name.options | setting)

    def check(self, setting: Setting) -> set[str]:
        if callable(self._agent):
            self._start(self._entrant(setting))
            return whole_numbers(self._configured(self._agent, setting).values)
        return self._start(self._entrant(setting))

    def setup(self) -> dict[str, str]:
        flags, (agent, *rivals) = self._context.flags, self._members()
        file = flags.openings and typed_path(flags.openings)
        return {
            "the agent": agent.info.identity,
            "--against": repr([(each.info.label, each.info.identity) for each in rivals]),
            "--games": str(self._games),
            "--rank": str(self._by_score),
            "--opening-plies": str(flags.opening_plies),
            "--openings": str(text_key(file and read_openings(file, self._context.game))),
            "--isolate": str(bool(flags.isolate)),
        }

    def versions(self, known: list[EntrantVersion]) -> list[EntrantVersion]:
        seen, self._seen, merged = self._seen, [], []
        for index, entrant in enumerate(self._members()):
            files = entrant.recipe.watched_files()
            version = entrant.info.model_copy(update=files.facts() if files else {})
            version = known[index] if known else version
            for later in seen[index : index + 1]:
                version = _merged(version, later)
            if files and not files.match(version):
                raise Changed(version.spec)
            merged.append(version)
        return merged

    def score(self, setting: Setting, seed: int, games: int | None = None) -> Tally:
        games = games or self._games
        try:
            with self._played("match", [setting], seed, games) as (store, run):
                return _tally(store, run, self._by_score)
        except InputError:
            self.check(UNTUNED)
            try:
                self.check(setting)
            except InputError as refusal:  # Such as of two values that do not go together.
                return Tally.failed(games, str(refusal))
            raise

    def confirm(self, best: Setting, seed: int, score: Scorer, alike: bool) -> Confirmation:
        """Identical play is checked first: a test can call an agent stronger than itself."""
        games = self._in_rounds(_GAMES_TO_BE_ALIKE)
        if alike and games <= (self._most_games or games):
            tuned, untuned = (self.score(each, seed + 1, games) for each in (best, UNTUNED))
            if tuned.fingerprint == untuned.fingerprint:
                evidence = (
                    f"{self.spec(best)} played the very same games as {self.spec(UNTUNED)}, in "
                    f"the search and in {games:,} more."
                )
                details = {"seed": seed + 1, "same_games": games}
                return Confirmation(verdict="not stronger", evidence=evidence, details=details)
        asked = {"margin": self._margin} if self._margin else {}
        with self._played("compare", [best, UNTUNED], seed, self._most_games, asked) as played:
            result = summarise(*played)
        assert isinstance(result, Comparison)
        details = result.to_dict()
        return Confirmation(verdict=result.verdict, evidence=result.sentence, details=details)

    @contextlib.contextmanager
    def _played(
        self,
        kind: RunKind,
        settings: list[Setting],
        seed: int,
        games: int | None,
        asked: Mapping[str, Any] | None = None,
    ) -> Iterator[tuple[Store, Run]]:
        def field() -> Field:
            untuned, *rivals = self._members()
            own = list(map(self._entrant, settings))
            if kind == "compare":
                return Field(distinct([*own, *(rivals or [untuned]) * (self._size > 2)]))
            others = itertools.islice(itertools.cycle(rivals or [untuned]), self._size - 1)
            return Field(distinct([own[0].labelled(_LABEL), *others]))

        given = {"seed": seed, "games": games, "anchor": None}
        context = replace(self._context, flags=self._context.flags.model_copy(update=given))
        with Store(context.project.home, in_memory=True) as store:
            run = play_into(store, context, kind, field(), field, asked)
            played = store.run(run.name).entrants
            self._seen = [played[0], *played[len(settings) :]]
            yield store, run

    def _gather(self) -> list[Entrant]:
        roster = self._context.roster
        return [roster.single(self._agent, "tune"), *roster.entrants(self._against)]

    def _members(self) -> list[Entrant]:
        """The untuned agent and its rivals, as they are now. An object may change as it plays."""
        with _unannounced():
            now = self._gather()
        pairs = itertools.zip_longest(self._first_members, now)
        return [
            old if old and isinstance(old.recipe, ObjectRecipe) else new
            for old, new in pairs
            if new
        ]

    def _entrant(self, setting: Setting) -> Entrant:
        agent, spec = self._agent, self.spec(setting)
        if not setting:
            return self._members()[0]
        if not callable(agent):
            with _unannounced():
                return self._context.roster.single(spec, "tune")
        info = self._first_members[0].info.model_copy(update={"spec": spec})
        return Entrant(info, ObjectRecipe(self._configured(agent, setting).call)).labelled(spec)

    def _configured(self, agent: Callable[..., Any], setting: Setting) -> Configured:
        given = {key: as_text(value) for key, value in setting.items()}
        return configure(agent, given, self.spec(UNTUNED), skip=1)

    def _start(self, entrant: Entrant, advice: str = "") -> set[str]:
        """Returns the options that it takes as whole numbers."""
        limits, recipe = self._context.limits, entrant.recipe
        with contextlib.closing(LoadedAgents(self._context.game)) as loaded:
            if problem := loaded.problem(entrant, limits):
                raise InputError(f"{entrant.info.spec} cannot start: {problem.cause}{advice}")
            if isinstance(agent := loaded.agent(entrant, limits), PythonBot):
                return set(map(str, agent.whole_options))
        if isinstance(recipe, PluginRecipe):
            return whole_numbers(agent_signature(recipe.spec).filled(recipe.options))
        return set()

    def _in_rounds(self, games: int) -> int:
        return -(-games // self._size) * self._size


def whole_numbers(options: Mapping[str, Any]) -> set[str]:
    return {key for key, value in options.items() if type(value) is int}


def _unannounced() -> contextlib.AbstractContextManager[object]:
    """Hides the notices of finding an agent, which were printed the first time."""
    return contextlib.redirect_stderr(io.StringIO())


def _merged(known: EntrantVersion, later: EntrantVersion) -> EntrantVersion:
    outputs = list(dict.fromkeys([*known.outputs, *later.outputs]))
    files = {
        name: hash_ for name, hash_ in (later.files | known.files).items() if name not in outputs
    }
    if any(later.files.get(name, hash_) != hash_ for name, hash_ in files.items()):
        raise Changed(known.spec)
    return known.model_copy(update={"files": files, "outputs": outputs})


def _tally(store: Store, run: Run, by_score: bool) -> Tally:
    """Of the run's first entrant, which has one seat in each game."""
    total, worst, best, fingerprints, extremes = 0.0, 0, 0, [], []
    for chunk in chunks(store, run):
        fingerprints += chunk.round_fingerprints.tolist()
        if by_score:
            total += float((chunk.score_sums - chunk.unscored_sums)[0].sum())
            worst += int(chunk.forfeited[0].sum())
            best += int(chunk.walkovers[0].sum())
            extremes += [chunk.lowest, chunk.highest]
        else:
            total += float(chunk.points_of(0).sum()) * run.game.group_size
    totals = AgentTotals(run)
    for first, block in store.numbered_blocks(run):
        totals.add(first, block)
    for label in run.labels[1:]:
        for failure in totals.failures(label)[:1]:
            text = f"The rival {label} forfeits games: {cause_of(failure.detail)}"
            notice_once(text, topic=f"forfeits of {label}")
    failures = totals.failures(run.labels[0])
    return Tally(
        games=run.rounds * run.game.group_size,
        total=total,
        lowest=min(extremes, default=0),
        highest=max(extremes, default=1),
        worst=worst,
        best=best,
        forfeits=sum(each.count for each in failures),
        cause=cause_of(failures[0].detail) if failures else "",
        fingerprint=f"{text_key(*fingerprints):016x}",
    )
