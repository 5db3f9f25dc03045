"""A search: trials on shared seeds, a playoff among the best, and the winner's confirmation.

Each stage has seeds of its own, so the luck that won a trial is no help in the next stage.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from arena.engine.chance import text_key
from arena.engine.seeds import SECRET_SEEDS, is_secret
from arena.errors import ArenaError
from arena.loading.names import spelled
from arena.store.run import EntrantVersion
from arena.terminal import notice
from arena.text import number
from arena.tuning.journal import Journal, Progress
from arena.tuning.result import Confirmation, Scored, Tuned
from arena.tuning.sampling import next_setting
from arena.tuning.scores import Tally, mean_scores
from arena.tuning.space import Setting, Space

UNTUNED: Setting = {}
_FINALISTS, _PLAYOFF_SEEDS = 4, 2

Scorer = Callable[[Setting, int], Tally]


class Changed(Exception):
    """Names what is no longer as it was when the search began."""


class Subject(ABC):
    """What is tuned: an agent that plays, or a learner that trains and then plays."""

    measure: str
    """What its scores are, in words."""
    standard: str
    """The options that affect only the confirmation, which is run again if they change."""

    @abstractmethod
    def spec(self, setting: Setting) -> str: ...

    @abstractmethod
    def check(self, setting: Setting) -> set[str]:
        """Raises `InputError` if it cannot start with `setting`. Returns its integer options."""

    @abstractmethod
    def setup(self) -> dict[str, str]:
        """The present values of whatever must not change during the search."""

    def versions(self, known: list[EntrantVersion]) -> list[EntrantVersion]:
        """`known`, with the files seen in play since. Raises `Changed` if one was edited."""
        return known

    @abstractmethod
    def score(self, setting: Setting, seed: int) -> Tally: ...

    @abstractmethod
    def confirm(self, best: Setting, seed: int, score: Scorer, alike: bool) -> Confirmation:
        """Test `best` against the untuned agent. `score` keeps its results in the journal.

        `alike` says that the two have so far played identical games.
        """


def derived_seed(seed: int, *purpose: object) -> int:
    """Short enough to type, unless it must stay as secret as `seed`."""
    first, second = (text_key("tune", seed, *purpose, half) for half in range(2))
    return SECRET_SEEDS.start + (first << 64 | second) if is_secret(seed) else first % 10**9


class Search:
    def __init__(
        self,
        subject: Subject,
        space: Space,
        journal: Journal,
        progress: Progress,
        setup: Callable[[], dict[str, str]],
    ) -> None:
        """`setup` gives what does not depend on the subject, such as the game."""
        self._setup = setup
        self._subject, self._space, self._journal = subject, space, journal
        self._progress, self._seed = progress, progress.seed
        self._trial_seed = derived_seed(self._seed, "trials")
        self._check_unchanged()

    def run(self, trials: int, game: str) -> Tuned:
        tried = self._try_settings(trials)
        tallies = {_key(each): [self._score(each, self._trial_seed)] for each in (UNTUNED, *tried)}
        scores = dict(zip(tallies, mean_scores([*tallies.values()]), strict=True))
        able = [each for each in tried if _has_finished_a_game(tallies[_key(each)])]
        if not able:
            cause = tallies[_key(tried[0])][0].cause
            raise ArenaError(f"no setting finished a game without forfeiting: {cause}")
        finalists = sorted(able, key=lambda each: -scores[_key(each)])[:_FINALISTS]
        playoff = self._play_off(finalists, len(tried))
        playoff_scores = dict(zip(playoff, mean_scores([*playoff.values()]), strict=True))
        best = max(finalists, key=lambda each: playoff_scores[_key(each)])
        own, untuned = ([*tallies[key], *playoff[key]] for key in map(_key, (best, UNTUNED)))
        if forfeits := sum(each.forfeits for each in own):
            cause = next(each.cause for each in own if each.forfeits)
            notice(f"The best setting forfeited {forfeits:,} of its games: {cause}")
        alike = [each.fingerprint for each in own] == [each.fingerprint for each in untuned]
        confirmation = self._confirm(best, len(tried), alike)

        def scored(setting: Setting) -> Scored:
            (tally,) = tallies[key := _key(setting)]
            score = _rounded(scores[key]) if _has_finished_a_game([tally]) else None
            later = _rounded(playoff_scores[key]) if key in playoff else None
            return Scored(dict(setting), score, tally.forfeits, tally.cause or None, later)

        return Tuned(
            name=self._journal.name,
            game=game,
            seed=self._seed,
            best=best,
            agent=self._subject.spec(best),
            verdict=confirmation.verdict,
            sentence=confirmation.sentence,
            measure=self._subject.measure,
            untuned=scored(UNTUNED),
            trials=list(map(scored, tried)),
            confirmation=confirmation.details,
        )

    def _try_settings(self, count: int) -> list[Setting]:
        """The untuned agent comes first, so that a fault that is no setting's shows at once."""
        tried = self._progress.trials
        tallies = [[self._score(each, self._trial_seed)] for each in (UNTUNED, *tried)]
        while len(tried) < count:
            setting = next_setting(self._space, tried, mean_scores(tallies)[1:], self._seed)
            if setting is None:
                notice(f"All {len(tried):,} settings have been tried.")
                break
            tally = self._score(setting, self._trial_seed)
            tallies.append([tally])
            tried.append(setting)
            self._journal.write(self._progress)
            result = _in_words(tally, mean_scores(tallies)[-1])
            options = spelled("", None, setting).removeprefix(":")
            notice(f"Trial {len(tried):,} of {count:,}  {options}  {result}")
        return tried[:count]

    def _play_off(self, finalists: list[Setting], trials: int) -> dict[str, list[Tally]]:
        """A longer search has other seeds, here and in its confirmation."""
        notice(f"Playoff of the best {len(finalists)}, on further seeds.")
        seeds = [derived_seed(self._seed, "playoff", trials, n) for n in range(_PLAYOFF_SEEDS)]
        return {
            _key(each): [self._score(each, seed) for seed in seeds]
            for each in (*finalists, UNTUNED)
        }

    def _confirm(self, best: Setting, trials: int, alike: bool) -> Confirmation:
        subject, known = self._subject, self._progress.confirmations
        seed = derived_seed(self._seed, "confirmation", trials)
        if (key := _key(best, seed, subject.standard)) not in known:
            notice(f"Confirming {subject.spec(best)} against the untuned agent, on fresh seeds.")
            confirmation = subject.confirm(best, seed, self._score, alike)
            self._check_unchanged()
            known[key] = confirmation
            self._journal.write(self._progress)
        return known[key]

    def _score(self, setting: Setting, seed: int) -> Tally:
        if (key := _key(setting, seed)) not in self._progress.tallies:
            tally = self._subject.score(setting, seed)
            self._check_unchanged()
            self._progress.tallies[key] = tally
            self._journal.write(self._progress)
        return self._progress.tallies[key]

    def _check_unchanged(self) -> None:
        progress = self._progress
        now = self._setup() | self._subject.setup() | {"--vary": repr(self._space)}
        progress.setup = progress.setup or now
        for what in (*now, *progress.setup):
            if now.get(what) != progress.setup.get(what):
                raise self._journal.changed(what)
        try:
            progress.versions = self._subject.versions(progress.versions)
        except Changed as change:
            raise self._journal.changed(str(change)) from None


def _key(setting: Setting, *more: object) -> str:
    return json.dumps([setting, *more], sort_keys=True)


def _has_finished_a_game(tallies: Sequence[Tally]) -> bool:
    return any(each.forfeits < each.games for each in tallies)


def _rounded(score: float) -> float:
    return float(f"{score:.10g}")


def _in_words(tally: Tally, score: float) -> str:
    if not _has_finished_a_game([tally]):
        return f"failed: {tally.cause}"
    forfeits = f", with {tally.forfeits:,} forfeited: {tally.cause}" * bool(tally.forfeits)
    return f"scores {number(score)}{forfeits}"
