"""The steps that try an agent: a few short games, on the clock that a league would use."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arena.bots.agents import ProcessAgent
from arena.checks.steps import Finding, Step
from arena.engine.actions import explain_illegal, read_actions
from arena.engine.agent import Agent, Forfeit, Limits, RandomMoves
from arena.engine.compilation.kernels import working_clock
from arena.engine.game import Game
from arena.engine.live import Batch
from arena.engine.openings import Openings, usual_plies
from arena.engine.referee import LabelledAgent, play_rounds
from arena.engine.rules import Array
from arena.engine.seeds import Purpose
from arena.loading.agents import LoadedAgents
from arena.loading.recipes import Entrant

_MOST_ROUNDS = 50
_LEAST_GAMES = 4
_PLAYING_SECONDS = 3.0  # No round begins after this, once enough games have ended.
_MOST_SECONDS = 60.0
_NEAR_THE_CLOCK = 0.7


class _OutOfTime(KeyboardInterrupt):
    """Leaves a long game unfinished. The referee blames nobody for an interruption."""


@dataclass
class _Trace:
    """What was seen of the agent in some rounds."""

    games: int = 0
    seconds: list[float] = field(default_factory=list)
    actions: list[list[Any]] = field(default_factory=list)
    """By game, for each game begun."""
    forfeits: dict[str, str] = field(default_factory=dict)
    """By reason, the detail of the first such forfeit."""


class _ObservedAgent(Agent):
    """Notes each move and forfeit as it happens, since the round may be left unfinished."""

    batch_size = 1
    uses_history = True

    def __init__(self, agent: Agent, play: _Trace, deadline: float, first: bool) -> None:
        self._agent, self._play, self._deadline = agent, play, deadline
        self._first = first  # Of a team, whose seats are all prepared for each game.

    def prepare(self) -> None:
        if self._first:
            self._play.actions.append([])
        with self._noting_forfeits():
            self._agent.prepare()

    def act(self, batch: Batch) -> Array | Sequence[Any]:
        started = working_clock()
        if started > self._deadline and (self._play.seconds or self._play.forfeits):
            raise _OutOfTime
        with self._noting_forfeits():
            returned = self._agent.act(batch)
            self._play.seconds.append(working_clock() - started)
            game = self._agent.game
            (action,) = read_actions(game, returned, 1)
            legal = action in batch._masks[0].nonzero()[0] if game.discrete else np.isfinite(action)
            if not np.all(legal):
                raise Forfeit("illegal", explain_illegal(game, returned[0], batch._masks[0]))
        self._play.actions[-1].append(action.tolist())
        return returned

    @contextlib.contextmanager
    def _noting_forfeits(self) -> Iterator[None]:
        try:
            yield
        except Forfeit as forfeit:
            self._play.forfeits.setdefault(forfeit.reason, forfeit.detail)
            raise


class AgentCheck:
    def __init__(
        self,
        loaded: LoadedAgents,
        game: Game,
        entrant: Entrant,
        limits: Limits,
        seed: int,
        games: int | None,
        brief: bool,
    ) -> None:
        """A `brief` check plays less, since it is one of many."""
        self._playing_seconds = _PLAYING_SECONDS / (6 if brief else 1)
        self._loaded, self._game, self._entrant, self._limits = loaded, game, entrant, limits
        self._seed, self._games = seed, games
        self._played = _Trace()
        self.log = ""

    def steps(self) -> list[Step]:
        return [
            Step("loads", self._loads, vital=True),
            Step("runs", self._runs),
            Step("legal", lambda: self._free_of("illegal")),
            Step("time", self._in_time),
            Step("memory", lambda: self._free_of("memory")),
            Step("repeats", self._repeats),
        ]

    @property
    def _agent(self) -> Agent:
        return self._loaded.agent(self._entrant, self._limits)

    def _seated(self) -> list[LabelledAgent]:
        """The entrant has every seat of a team, and otherwise one."""
        seats = self._game.players if self._game.rules.team else 1
        return self._loaded.seated([self._entrant] * seats, self._limits)

    def _loads(self) -> Finding:
        started = time.monotonic()
        problem = self._loaded.problem(self._entrant, self._limits)
        seconds = time.monotonic() - started
        self.log = self._agent.take_log()
        if problem:
            return "failed", problem.detail
        if self._games:
            self._played = self._play(range(-(-self._games // self._game.group_size)), np.inf)
        else:
            self._played = self._play(range(_MOST_ROUNDS), _MOST_SECONDS, self._playing_seconds)
        self.log += "".join(each.agent.take_log() for each in self._seated())
        if isinstance(self._agent, ProcessAgent) and self._agent.warnings:
            return "warning", "\n".join(self._agent.warnings)
        return "ok", f"in {seconds:.1f} s, of {self._limits.load_time:g} s allowed"

    def _runs(self) -> Finding:
        status, text = self._free_of("error", "crash")
        if status == "ok" and not (self._played.games or self._played.forfeits):
            return "warning", f"{text}\nno game ended in {_MOST_SECONDS:g} s; --games N waits for N"
        return status, text

    def _free_of(self, *reasons: str) -> Finding:
        played = self._played
        if found := [played.forfeits[reason] for reason in reasons if reason in played.forfeits]:
            return "failed", "\n".join(found)
        if not played.seconds:
            return "skipped", "it made no move"
        notes = {
            "error": f"moves made: {len(played.seconds):,}; games ended: {played.games:,}",
            "memory": f"under {self._limits.memory / 2**20:g} MB",
        }
        return "ok", notes.get(reasons[0], "")

    def _in_time(self) -> Finding:
        if (finding := self._free_of("timeout"))[0] != "ok":
            return finding
        slowest, allowed = max(self._played.seconds), self._limits.move_time
        text = f"its slowest move took {slowest:.3f} s, of {allowed:g} s allowed"
        if slowest > allowed + self._limits.time_bank:
            return "failed", f"{text}; if this machine is busy, check again when it is not"
        if slowest > _NEAR_THE_CLOCK * (allowed + self._limits.time_bank):
            return "warning", f"{text}; a slower machine may run out"
        return "ok", text

    def _repeats(self) -> Finding:
        """Plays a late round first in a new process, as a resumed run or another worker would."""
        if self._played.forfeits:
            return "skipped", "it forfeited a game"
        self._loaded.close()
        seats = self._game.group_size
        last = max(0, self._played.games // seats - 1)
        again = self._play(range(last, last + 1), _PLAYING_SECONDS / 3)
        for before, after in zip(self._played.actions[last * seats :], again.actions, strict=False):
            if before[: len(after)] != after[: len(before)]:
                return "warning", (
                    "it moved differently in the same game, so runs will not repeat;\n"
                    "use turn.rng for chance, and turn.memory instead of global variables"
                )
        return "ok", "the same game gets the same moves"

    def _play(self, rounds: range, seconds: float, enough: float = np.inf) -> _Trace:
        """Stops within a game after `seconds`, and between rounds after `enough`."""
        game, play = self._game, _Trace()
        if self._loaded.problem(self._entrant, self._limits):
            return play
        openings = Openings(game, usual_plies(game), self._seed, Purpose.MATCH)
        seated, started = self._seated(), working_clock()
        players = [
            LabelledAgent(
                each.label, _ObservedAgent(each.agent, play, started + seconds, seat == 0)
            )
            for seat, each in enumerate(seated)
        ]
        players += [LabelledAgent("", RandomMoves(game))] * (game.players - len(players))
        for number in rounds:
            one = range(number, number + 1)
            try:
                games = play_rounds(game, players, self._seed, one, openings.of(one))
            except _OutOfTime:
                break
            play.games += len(games)
            if play.forfeits or (play.games >= _LEAST_GAMES and working_clock() > started + enough):
                break
        return play
