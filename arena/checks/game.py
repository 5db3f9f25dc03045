"""The steps that try a game. They all look into one set of random games, played in plain Python."""

import copy
from collections.abc import Callable, Iterator

import numpy as np

from arena.checks import consistency, positions, secrets
from arena.checks.fresh_process import FreshProcess, heavy_imports
from arena.checks.playthrough import (
    Flaw,
    Playthrough,
    Recording,
    Visible,
    interpreted,
    watchdog,
)
from arena.checks.steps import Finding, Step
from arena.engine.agent import as_forfeit
from arena.engine.compilation import kernels
from arena.engine.forfeits import plays_on
from arena.engine.game import Game
from arena.engine.openings import Openings, usual_plies
from arena.engine.rules import MAX_SEATS, Rules
from arena.engine.seeds import Purpose
from arena.errors import ArenaError, InputError
from arena.loading.games import GameSource
from arena.plugins.registry import registry

MOST_GAMES = 10_000
_USUAL_GAMES = 50
_PLAYING_SECONDS = 0.5  # Most steps play the games again, so the whole check takes ten times this.
_LEAST_MOVES = 20
_MOST_MOVES = 10_000


class GameCheck:
    def __init__(
        self, source: GameSource, fresh_process: FreshProcess, seed: int, games: int | None
    ) -> None:
        self._source, self._fresh_process, self._games = source, fresh_process, games
        self._seeds = [(seed + number) % 2**62 for number in range(games or _USUAL_GAMES)]
        self._recordings: list[Recording] = []

    def steps(self) -> list[Step]:
        return [
            Step("loads", self._loads, vital=True),
            Step("light", self._light),
            Step("runs", self._runs, vital=True),
            Step("state", self._state, vital=True),
            Step("legal", self._legal),
            Step("bounds", self._bounds),
            Step("ends", self._ends, vital=True),
            Step("repeats", self._repeats, vital=True),
            Step("looking", self._looking, vital=True),
            Step("separate", self._separate, vital=True),
            Step("buffers", self._buffers, vital=True),
            Step("dtype", self._dtype),
            Step("copies", self._copies),
            Step("secrets", self._secrets),
            Step("choices", self._choices),
            Step("resample", self._resample),
            Step("forfeits", self._forfeits),
            Step("openings", self._openings),
            Step("symmetry", self._symmetry),
            Step("prove", self._prove),
            Step("shows", self._shows),
            Step("compiled", self._compiled),
        ]

    def _loads(self) -> Finding:
        try:
            self._loaded = self._source.load()
        except InputError:
            raise
        except ArenaError as error:
            return "failed", as_forfeit(error.__cause__ or error).detail
        self._loaded._require_arrays("arena check")
        self._game = interpreted(self._loaded)
        rules = self._game.rules
        if rules.players > MAX_SEATS:
            return "failed", f"it has {rules.players} players, and arena seats at most {MAX_SEATS}"
        actions = rules.actions if self._game.discrete else f"Box{rules.actions.shape}"
        seen = f"{rules.observation.dtype}{list(rules.observation.shape)}"
        return "ok", f"players: {rules.players}; actions: {actions}; observation: {seen}"

    def _light(self) -> Finding:
        owners = [plugin for plugin, spec in registry().games if spec is self._source.spec]
        if not owners:
            return "skipped", "a local file is not registered"
        if heavy := self._fresh_process.call(heavy_imports, owners[0].name):
            return "failed", (
                f"registering it imports {', '.join(heavy)}, which slows every arena command;\n"
                "the entry point's module should import only arena, and name its targets as text"
            )
        return "ok", "listing it imports nothing slow"

    def _runs(self) -> Finding:
        deadline = kernels.working_clock() + (np.inf if self._games else _PLAYING_SECONDS)
        for seed in self._seeds:
            self._recordings.append(recording := _record(self._game, seed, deadline))
            if kernels.working_clock() > deadline or len(recording.moves) == _MOST_MOVES:
                break
        moves = sum(len(recording.moves) for recording in self._recordings)
        return "ok", f"random games: {len(self._recordings):,}; moves: {moves:,}"

    def _state(self) -> Finding:
        self._inspect(positions.state_problem)
        return "ok", "player, score and done make sense"

    def _legal(self) -> Finding:
        if not self._game.discrete:
            return "skipped", "its actions are continuous"
        self._inspect(positions.legal_problem)
        return "ok", "every unfinished position has a move"

    def _bounds(self) -> Finding:
        self._inspect(positions.bounds_problem)
        first, *rest = (each.observation for each in self._seen())
        if all(np.array_equal(first, other) for other in rest):
            return "warning", "the observation never changes; fill it in place, as in out[:] = ..."
        return "ok", "observations stay inside their Box"

    def _ends(self) -> Finding:
        if not any(recording.moves or not recording.seen[0].done for recording in self._recordings):
            raise self._recordings[0].flaw("the game is over before the first move", 0)
        if any(visible.done for visible in self._seen()):
            return "ok", "random play finishes it"
        if self._game.rules.max_steps < Rules.max_steps:
            return "ok", f"after {self._game.rules.max_steps:,} moves at most"
        play = Playthrough(self._game, self._seeds[0])
        while play.can_move() and len(play.moves) < _MOST_MOVES:
            play.play(play.random_move())
        if play.state["done"]:
            return "ok", "random play finishes it"
        if not play.can_move():
            return "skipped", "it runs out of legal moves first"
        return "failed", (
            f"with seed={play.seed}, random play was not over after {len(play.moves):,} moves\n"
            "step must set state['done'] in place, or the rules need max_steps"
        )

    def _repeats(self) -> Finding:
        self._for_each_recording(consistency.again)
        self._fresh_process.call(_replay_afresh, self._source, self._recordings)
        self._for_each_recording(consistency.with_another_seed)
        return "ok", "a seed gives the same game, in any process"

    def _looking(self) -> Finding:
        self._for_each_recording(consistency.looking_twice)
        return "ok", "only start and step change the state"

    def _separate(self) -> Finding:
        self._for_each_recording(consistency.beside_another)
        return "ok", "games side by side do not affect each other"

    def _buffers(self) -> Finding:
        self._for_each_recording(consistency.with_buffers_reused)
        return "ok", "no observation or mask is reused"

    def _dtype(self) -> Finding:
        self._for_each_recording(consistency.into_wider_buffers)
        return "ok", f"every observed value fits {self._game.rules.observation.dtype}"

    def _copies(self) -> Finding:
        if not self._game.rules.copyable:
            return "skipped", "it hands out none"
        self._for_each_recording(consistency.through_copies)
        return "ok", "a copy plays on by itself"

    def _secrets(self) -> Finding:
        if not (self._game.rules.copyable and self._game.discrete and self._game.players > 1):
            return "skipped", "no rival can look into its state"
        if self._game.rules.simultaneous:
            return "skipped", "arena holds its choices back"
        try:
            self._for_each_recording(secrets.with_other_moves, 10)
            if self._game.chance and not self._game.rules.resample:
                secrets.without_resample(self._game, self._seeds[0])
        except Flaw as flaw:
            return "warning", str(flaw)
        if self._game.rules.resample:
            return "ok", "no move was found that only a copy would show"
        return "ok", "each move shows in what the next player sees"

    def _choices(self) -> Finding:
        if not self._game.rules.simultaneous:
            return "skipped", "it does not set simultaneous"
        self._for_each_recording(secrets.with_other_choices, 5)
        return "ok", "nothing shows a choice before the tick is played"

    def _resample(self) -> Finding:
        if not self._game.rules.resample:
            return "skipped", "it has none"
        if not self._game.rules.copyable:
            return "warning", "it is never used, since copyable=False hands out no copies"
        tried = self._recordings[:10]
        differed = [secrets.resampled(self._game, recording) for recording in tried]
        if not any(differed):
            whole = all(recording.seen[-1].done for recording in tried)
            problem = "it changed nothing, so copies tell any secret; change the state in place"
            return "failed" if whole else "warning", problem
        pairs = secrets.with_other_deals(self._game, self._seeds[0])
        return "ok", f"copies look the same to the mover; pairs of deals compared: {pairs}"

    def _forfeits(self) -> Finding:
        if not (self._game.rules.eliminate and plays_on(self._game)):
            return "skipped", "it eliminates nobody"
        self._for_each_recording(positions.after_forfeits, 20)
        return "ok", "it goes on after eliminate"

    def _openings(self) -> Finding:
        if not (plies := usual_plies(self._game)):
            return "skipped", "it has none"
        try:
            Openings(self._game, plies, self._seeds[0], Purpose.MATCH).of(range(1))
        except InputError:
            return "failed", f"{plies} random moves always decide it; lower opening_plies"
        except ArenaError as error:
            return "failed", str(error)
        return "ok", f"{plies} random moves can leave it undecided"

    def _symmetry(self) -> Finding:
        if not self._game.rules.symmetries:
            return "skipped", "it declares none"
        self._for_each_recording(consistency.mirrored, 10)
        return "ok", "each is a permutation" if self._game.chance else "mirrored games match"

    def _prove(self) -> Finding:
        if not self._game.rules.prove:
            return "skipped", "it has no search of its own"
        self._for_each_recording(consistency.proved, 10)
        return "ok", "it agrees with arena's search near the end of a game"

    def _shows(self) -> Finding:
        if not (self._game.rules.draw or self._game.rules.stats):
            return "skipped", "it has no draw and no stats"
        self._for_each_recording(consistency.shown, 2)
        return "ok", "draw and stats work"

    def _compiled(self) -> Finding:
        if self._game.rules.record is None:
            return "skipped", "it declares no record, so it runs as plain Python"
        if not self._loaded.compiled:
            return "skipped", "ARENA_COMPILE is 0"
        rules = self._game.rules
        for number, recording in enumerate(self._recordings):
            consistency.compiled_too(self._game, self._loaded, recording)
            if number < 5 and (rules.resample or rules.eliminate):
                consistency.compiled_branches_too(self._game, self._loaded, recording)
            if refusal := kernels.refused.get(self._loaded._code_hash):
                return "failed", f"{refusal}\nuntil that is fixed, it runs as plain Python"
        return "ok", "it plays the same games as plain Python"

    def _for_each_recording(
        self, replay: Callable[[Game, Recording], None], most: int | None = None
    ) -> None:
        for recording in self._recordings[:most]:
            replay(self._game, recording)

    def _seen(self) -> Iterator[Visible]:
        return (visible for recording in self._recordings for visible in recording.seen)

    def _inspect(self, problem_in: Callable[[Game, Visible], str | None]) -> None:
        """Raises the flaw that takes the fewest moves to reach."""
        flaws = [
            recording.flaw(problem, played)
            for recording in self._recordings
            for played, visible in enumerate(recording.seen)
            if (problem := problem_in(self._game, visible))
        ]
        if flaws:
            raise min(flaws, key=lambda flaw: len(flaw.moves))


def _record(game: Game, seed: int, deadline: float) -> Recording:
    """A random game, which may be left unfinished."""
    with watchdog() as progress:
        play = Playthrough(game, seed)
        recording = Recording(seed, play.moves)
        while True:
            # Copied, in case the rules write to a buffer again.
            recording.seen.append(copy.deepcopy(play.visible()))
            late = kernels.working_clock() > deadline and len(play.moves) >= _LEAST_MOVES
            if late or len(play.moves) == _MOST_MOVES or not play.can_move():
                return recording
            play.play(play.random_move())
            progress()


def _replay_afresh(source: GameSource, recordings: list[Recording]) -> None:
    """Last game first, so that one that depends on those before it differs."""
    game = interpreted(source.load())
    for recording in reversed(recordings):
        consistency.in_another_process(game, recording)
