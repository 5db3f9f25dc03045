"""What a report shows beyond the standings, from one pass over a run's games in flat memory."""

import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from arena.engine.records import NOBODY, group_id
from arena.engine.rules import Array
from arena.results.agents import AgentTotals
from arena.results.mistakes import MistakeTotals
from arena.results.standings import Record
from arena.store.blocks import Block
from arena.store.run import Group, Run
from arena.store.runs import Store

_MOST_LISTED, _MOST_LISTED_EACH = 120_000, 1000
_MOST_SCORES = 2_000_000


@dataclass(frozen=True)
class Candidate:
    """A game that may be worth a replay."""

    number: int
    merit: float


@dataclass
class Listing:
    """The first of a group's games."""

    first: int
    """The number of the very first. The others follow on."""
    id: str
    """The part of their ids that they share."""
    total: int = 0
    rows: list[list[float]] = field(default_factory=list)
    """For each game: round, length, ending, a bit for each culprit, and then the scores by seat."""

    @property
    def numbers(self) -> range:
        return range(self.first, self.first + len(self.rows))


class RunDetails:
    """Agents are named by their index among the run's entrants."""

    def __init__(self, store: Store, run: Run) -> None:
        self._run, size = run, run.game.group_size
        self._listed_rounds = max(1, min(_MOST_LISTED // len(run.plan), _MOST_LISTED_EACH) // size)
        self.most_scores = _MOST_SCORES // len(run.entrants)
        self._scores: dict[int, list[Array]] = defaultdict(list)
        self._by_seat = np.zeros((len(run.entrants), size, 3), np.int64)  # Wins, draws, losses.
        self.agent_totals = AgentTotals(run)
        self.solved = store.solved_games(run)
        self.mistake_totals = MistakeTotals(run, self.solved)
        self.lengths: Counter[int] = Counter()
        self.listings: dict[Group, Listing] = {}
        self.lowest_score = np.inf
        self.longest: Candidate | None = None
        self.best: dict[int, Candidate] = {}
        self.worst: dict[int, Candidate] = {}
        for first, block in store.numbered_blocks(run):
            self._add(first, block)

    def by_seat(self, agent: int) -> list[Record]:
        return [Record(*counts) for counts in self._by_seat[agent].tolist()]

    def scores(self, agent: int) -> Array:
        """A one-player game's first scores. As in the means, a forfeit is the run's lowest."""
        scores = np.concatenate([[], *self._scores[agent]])[: self.most_scores]
        return scores.clip(self.lowest_score)

    def group_of(self, number: int) -> Group:
        return self._groups[bisect.bisect(self._groups, number, key=self._first_number) - 1]

    def id_of(self, number: int) -> str:
        """Of a game that is listed."""
        group = self.group_of(number)
        listing = self.listings[group]
        index = number - listing.first
        return f"{listing.id}-{int(listing.rows[index][0])}-{index % len(group)}"

    @cached_property
    def _groups(self) -> list[Group]:
        return list(self.listings)

    def _first_number(self, group: Group) -> int:
        return self.listings[group].first

    def _add(self, first: int, block: Block) -> None:
        lengths = np.diff(block.games.offsets)
        values, counts = np.unique(lengths, return_counts=True)
        self.lengths.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
        self.agent_totals.add(first, block)
        self.mistake_totals.add(block)
        if len(block.group) == 1:
            self._add_episodes(first, block)
        else:
            self._add_by_seat(block)
            self.longest = _greater(self.longest, first, lengths)
        self._list(first, block, lengths)

    def _add_episodes(self, first: int, block: Block) -> None:
        (agent,), outcomes = block.group, block.games.outcomes
        scores, forfeited = outcomes["scores"][:, 0], outcomes["culprit"] != NOBODY
        self.lowest_score = min(self.lowest_score, scores.min())
        if sum(map(len, self._scores[agent])) < self.most_scores:
            self._scores[agent].append(np.where(forfeited, -np.inf, scores))
        for extremes, merits in ((self.best, scores), (self.worst, -scores)):
            if found := _greater(extremes.get(agent), first, np.where(forfeited, -np.inf, merits)):
                extremes[agent] = found

    def _add_by_seat(self, block: Block) -> None:
        size, scores = len(block.group), block.games.outcomes["scores"]
        for rotation in range(size):
            seated, games = np.roll(block.group, -rotation), scores[rotation::size]
            for seat, agent in enumerate(seated):
                leads = np.sign(games[:, [seat]] - games[:, seated != agent]).astype(np.int64)
                self._by_seat[agent, seat] += np.bincount(1 - leads.ravel(), minlength=3)

    def _list(self, first: int, block: Block, lengths: Array) -> None:
        empty = Listing(first, group_id(*self._run.seated(block.group))[0])
        listing, seats = self.listings.setdefault(block.group, empty), len(block.group)
        listing.total += len(block.games)
        outcomes = block.games.outcomes[: self._listed_rounds * seats - len(listing.rows)]
        rounds = block.rounds.start + np.arange(len(outcomes)) // seats
        forfeits = (block.games.forfeits.get(index, ()) for index in range(len(outcomes)))
        culprits = [sum(1 << each.seat % seats for each in game) for game in forfeits]
        facts = rounds, lengths[: len(outcomes)], outcomes["ending"], culprits
        rows = np.column_stack([*facts, outcomes["scores"][:, :seats]])
        # Whole numbers are written shorter as integers.
        whole = np.abs(rows).max(initial=0) < 2**53 and not (rows % 1).any()
        listing.rows += (rows.astype(np.int64) if whole else rows).tolist()


def _greater(holder: Candidate | None, first: int, merits: Array) -> Candidate | None:
    """The game of greatest merit, if it beats the holder's. Of equals, the earliest stays."""
    index = int(merits.argmax())
    if merits[index] > (holder.merit if holder else -np.inf):
        return Candidate(first + index, float(merits[index]))
    return holder
