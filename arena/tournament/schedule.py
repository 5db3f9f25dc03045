"""Cuts the missing rounds into blocks that each take about a second.

No game depends on its block, so block sizes are free to follow the measured speed.
"""

import math
import statistics
from collections import deque
from collections.abc import Mapping

from arena.store.blocks import WINDOW
from arena.store.run import Pairing
from arena.tournament.stage import AGENTS_KEPT, Played

_TARGET_SECONDS = 1.0
_GROWTH = 8
MAX_MOVES = 4_000_000  # Bounds the memory that one block's moves take.
# Stepping a batch takes some time however small it is. Where that dominates, as in long
# episodes, a smaller block would be no quicker, so a block may take this many times that long.
_OVERHEADS = 3
_USUAL_STEP_OVERHEAD = 5e-5
_MAX_STEP_OVERHEAD = 2e-3  # Seconds. A slower step is spent thinking, which no batch shares.


class Schedule:
    def __init__(self, missing: Mapping[Pairing, list[range]], in_step: bool = False) -> None:
        """`in_step` takes the earliest rounds first, instead of one pairing after another."""
        order = sorted(missing, key=_reuse_order)
        self._queue = deque((pairing, gap) for pairing in order for gap in missing[pairing])
        self.rounds_left = sum(len(gap) for _, gap in self._queue)
        self.blocks_are_long = False
        self._in_step = in_step
        self._largest = WINDOW
        self._seconds_a_round: dict[Pairing, float] = {}
        self._step_overhead: dict[int, float] = {}
        self._size_by_pairing: dict[Pairing, int] = {}
        self._size_by_entrant: dict[int, int] = {}

    def begin_with(self, entrant: int, rounds: int) -> None:
        """Skip growing from one round, for an entrant that has proved quick in a trial."""
        self._size_by_entrant[entrant] = rounds
        self._step_overhead[entrant] = _USUAL_STEP_OVERHEAD

    def share_among(self, workers: int) -> None:
        """Keep blocks small enough that every worker gets one.

        Not shrunk again towards the end: a few long episodes take as long as many.
        """
        self._largest = math.ceil(self.rounds_left / workers)

    def seconds_left(self) -> float:
        """On one core. A pairing not yet timed is as slow as its slower agent has been at best."""
        by_entrant: dict[int, float] = {}
        for pairing, seconds in self._seconds_a_round.items():
            for entrant in pairing:
                by_entrant[entrant] = min(seconds, by_entrant.get(entrant, math.inf))
        typical = statistics.fmean(by_entrant.values()) if by_entrant else 0.0

        def seconds_a_round(pairing: Pairing) -> float:
            guess = max(by_entrant.get(entrant, typical) for entrant in pairing)
            return self._seconds_a_round.get(pairing, guess)

        return sum(len(gap) * seconds_a_round(pairing) for pairing, gap in self._queue)

    def take(self) -> tuple[Pairing, range]:
        if self._in_step:
            self._queue = deque(sorted(self._queue, key=lambda item: item[1].start))
        pairing, gap = self._queue.popleft()
        size = self._size_by_pairing.get(pairing) or min(
            self._size_by_entrant.get(entrant, 1) for entrant in pairing
        )
        rounds = gap[: min(size, self._largest, WINDOW - gap.start % WINDOW)]
        if rest := gap[len(rounds) :]:
            self._queue.appendleft((pairing, rest))
        self.rounds_left -= len(rounds)
        return pairing, rounds

    def learn(self, played: Played) -> int:
        """Returns how many rounds this pairing's next block may have."""
        block = played.block
        moves = block.games.outcomes["moves"].T.copy()  # By seat, which is far quicker to reduce.
        overhead = self._overhead(played, longest=int(moves.max(axis=1).sum()))
        spare = max(_TARGET_SECONDS, _OVERHEADS * overhead) - overhead
        # A lone round does not show how much of its time a second would share.
        work = played.seconds - (overhead if len(block.rounds) > 1 else 0)
        room = min(spare / max(work, 1e-6), MAX_MOVES / max(int(moves.sum()), 1))
        # A short block at the end of a gap must not undo what longer ones have shown.
        proven = max(len(block.rounds), self._size_by_pairing.get(block.pairing, 1))
        size = max(1, min(round(len(block.rounds) * room), proven * _GROWTH, WINDOW))
        self._size_by_pairing[block.pairing] = size
        self._seconds_a_round[block.pairing] = played.seconds / len(block.rounds)
        self.blocks_are_long = played.seconds > 2 * _TARGET_SECONDS
        if not block.games.details:  # Forfeits make an opponent look quicker than it is.
            for entrant in block.pairing:
                self._size_by_entrant[entrant] = max(size, self._size_by_entrant.get(entrant, 1))
        return size

    def _overhead(self, played: Played, longest: int) -> float:
        """The seconds that the block's longest round would have taken alone, if that is known."""
        block = played.block
        steps = max(1, longest * len(block.pairing))
        if len(block.rounds) == 1 and (pace := played.seconds / steps) < _MAX_STEP_OVERHEAD:
            self._step_overhead |= dict.fromkeys(block.pairing, pace)
        return steps * max(self._step_overhead.get(entrant, 0.0) for entrant in block.pairing)


def _reuse_order(pairing: Pairing) -> tuple[int, ...]:
    """Keep a group of agents loaded while each of the others plays them all in turn."""
    group = AGENTS_KEPT - 2
    return min(pairing) // group, max(pairing), min(pairing)
