"""Cuts the missing rounds into blocks that each take about a second.

No game depends on its block, so block sizes are free to follow the measured speed.
"""

import math
import statistics
from collections import deque
from collections.abc import Mapping

import numpy as np

from arena.engine.agent import Agent
from arena.engine.compilation.kernels import working_clock
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.loading.agents import AGENTS_KEPT
from arena.store.blocks import CHUNK
from arena.store.run import Group
from arena.tournament.workers import Played

_TARGET_SECONDS = 1.0
_GROWTH = 8
_MAX_MOVES = 4_000_000  # Bounds the memory that one block's moves take.
# Stepping a batch takes some time however small it is. Where that dominates, as in long
# episodes, a smaller block would be no quicker, so a block may take this many times that long.
_OVERHEADS = 3
_USUAL_STEP_OVERHEAD = 5e-5
_MAX_STEP_OVERHEAD = 2e-3  # Seconds. A slower step is mostly thinking, unless a trial shows not.
_LONG_EPISODE = 5000
_GAMES, _TRIES = 128, 3
_QUICK_SECONDS = 1e-3  # For one move in each of those games.


class BlockQueue:
    def __init__(self, in_step: bool = False) -> None:
        """`in_step` takes the earliest rounds first, instead of one group after another."""
        self._queue: deque[tuple[Group, range]] = deque()
        self.rounds_left = 0
        self.blocks_are_long = False
        self._in_step = in_step
        self._largest = CHUNK
        self._seconds_a_round: dict[Group, float] = {}
        self._step_overhead: dict[int, float] = {}
        self._lone_step: dict[Group, float] = {}
        self._size_by_group: dict[Group, int] = {}
        self._size_by_entrant: dict[int, int] = {}

    def fill(self, missing: Mapping[Group, list[range]]) -> None:
        """Begin a wave. What earlier ones showed of the entrants' speed is kept."""
        order = sorted(missing, key=_reuse_order)
        self._queue = deque((group, gap) for group in order for gap in missing[group])
        self.rounds_left = sum(len(gap) for _, gap in self._queue)

    def begin_with(self, entrant: int, rounds: int) -> None:
        """Skip growing from one round, for an entrant that has proved quick."""
        self._size_by_entrant[entrant] = rounds
        self._step_overhead[entrant] = _USUAL_STEP_OVERHEAD

    def lead_with(self, entrants: set[int]) -> None:
        """Move one round of each of these to the front."""
        first, rest = [], []
        for group, gap in self._queue:
            count = 0 if entrants.isdisjoint(group) else 1
            first.append((group, gap[:count]))
            rest.append((group, gap[count:]))
            entrants = entrants.difference(group) if count else entrants
        self._queue = deque((group, gap) for group, gap in first + rest if gap)

    def share_among(self, workers: int) -> None:
        """Keep blocks small enough that every worker gets one.

        Not shrunk again towards the end: a few long episodes take as long as many.
        """
        self._largest = math.ceil(self.rounds_left / workers)

    def seconds_left(self, rounds_to_come: int) -> float:
        """On one core. A group not yet timed is as slow as its slower agent has been at best."""
        by_entrant: dict[int, float] = {}
        for group, seconds in self._seconds_a_round.items():
            for entrant in group:
                by_entrant[entrant] = min(seconds, by_entrant.get(entrant, math.inf))
        typical = statistics.fmean(by_entrant.values()) if by_entrant else 0.0

        def seconds_a_round(group: Group) -> float:
            guess = max(by_entrant.get(entrant, typical) for entrant in group)
            return self._seconds_a_round.get(group, guess)

        queued = sum(len(gap) * seconds_a_round(group) for group, gap in self._queue)
        return queued + rounds_to_come * typical

    def take(self) -> tuple[Group, range]:
        if self._in_step:
            self._queue = deque(sorted(self._queue, key=lambda item: item[1].start))
        group, gap = self._queue.popleft()
        rounds = gap[: min(self._size_for(group), self._largest, CHUNK - gap.start % CHUNK)]
        if rest := gap[len(rounds) :]:
            self._queue.appendleft((group, rest))
        self.rounds_left -= len(rounds)
        return group, rounds

    def take_several(self, workers: int) -> list[tuple[Group, range]]:
        """Whole gaps that are together no longer than a block; or else one block.

        A large league has many short pairings, and sending each on its own is slow.
        """
        taken = [self.take()]
        share, spare = self._share(*taken[0]), self.rounds_left // (2 * workers)
        while self._queue and not self._in_step:
            group, gap = self._queue[0]
            share, spare = share + self._share(group, gap), spare - len(gap)
            if share > 1 or spare < 0:  # Towards the end, leave work for every worker.
                break
            taken.append(self.take())
        return taken

    def _size_for(self, group: Group) -> int:
        return self._size_by_group.get(group) or min(
            self._size_by_entrant.get(entrant, 1) for entrant in group
        )

    def _share(self, group: Group, rounds: range) -> float:
        return len(rounds) / self._size_for(group)

    def learn(self, played: Played) -> int:
        """Returns how many rounds this group's next block may have."""
        block = played.block
        moves = block.games.outcomes["moves"].T.copy()  # By seat, which is far quicker to reduce.
        overhead = self._overhead(played, longest=int(moves.max(axis=1).sum()))
        spare = max(_TARGET_SECONDS, _OVERHEADS * overhead) - overhead
        # A lone round does not show how much of its time a second would share.
        work = played.seconds - (overhead if len(block.rounds) > 1 else 0)
        room = min(spare / max(work, 1e-6), _MAX_MOVES / max(int(moves.sum()), 1))
        # A short block at the end of a gap must not undo what longer ones have shown.
        proven = max(len(block.rounds), self._size_by_group.get(block.group, 1))
        size = max(1, min(round(len(block.rounds) * room), proven * _GROWTH, CHUNK))
        self._size_by_group[block.group] = size
        self._seconds_a_round[block.group] = played.seconds / len(block.rounds)
        self.blocks_are_long = played.seconds > 2 * _TARGET_SECONDS
        if not block.games.forfeits:  # Forfeits make an opponent look quicker than it is.
            for entrant in block.group:
                self._size_by_entrant[entrant] = max(size, self._size_by_entrant.get(entrant, 1))
        return size

    def _overhead(self, played: Played, longest: int) -> float:
        """The seconds that the block's longest round would have taken alone, if that is known."""
        block = played.block
        steps = max(1, longest * len(block.group))
        pace, others = played.seconds / steps, len(block.rounds) - 1
        if not others and pace < _MAX_STEP_OVERHEAD:
            self._step_overhead |= dict.fromkeys(block.group, pace)
        elif not others and played.batched and block.group not in self._size_by_group:
            self._lone_step[block.group] = pace  # A call to a server or a GPU, for all we know.
        shared = self._lone_step.get(block.group, 0.0)
        if shared and others:  # What each further round has added is not shared.
            shared -= max(0, pace - shared) / others
            if shared < self._lone_step[block.group] / 2:
                del self._lone_step[block.group]
        return steps * max(shared, *(self._step_overhead.get(each, 0.0) for each in block.group))


def _reuse_order(group: Group) -> tuple[int, ...]:
    """Keep some agents loaded while each of the others plays them all in turn."""
    kept = AGENTS_KEPT - 2
    return min(group) // kept, max(group), min(group)


def first_block_size(game: Game, agent: Agent) -> int:
    """Many, for a quick agent with long episodes: growing from one would outlast the run.

    It times the agent on games that are then thrown away, which acting cannot remember.
    """
    steps = game.rules.max_steps
    long_and_bounded = game.players == 1 and _LONG_EPISODE < steps <= _MAX_MOVES // 8
    if not (long_and_bounded and game.compiled and agent.batch_size is None):
        return 1
    for count in (1, _GAMES):  # One game first, in case the agent is very slow.
        try:
            if not any(_seconds(game, agent, count) < _QUICK_SECONDS for _ in range(_TRIES)):
                return 1
        except (Exception, SystemExit):
            return 1  # The referee will find out who is to blame.
    return min(_GAMES, _MAX_MOVES // steps)


def _seconds(game: Game, agent: Agent, count: int) -> float:
    batch = LiveGames(game, np.arange(count), np.arange(count)).batch()
    started = working_clock()
    agent.act(batch)
    return working_clock() - started
