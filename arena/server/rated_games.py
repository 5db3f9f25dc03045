"""The ladder's own run: which games it plays next, and which of the stored ones count."""

import itertools
from dataclasses import replace

import numpy as np

from arena.engine.chance import text_key
from arena.engine.game import Game
from arena.engine.rules import Array
from arena.loading.games import GameSource
from arena.loading.recipes import Entrant
from arena.results.scoreboard import Scoreboard
from arena.server.scheduled_run import TaskMaker
from arena.server.snapshot import Snapshot
from arena.server.time_shares import TimeShares
from arena.store.blocks import CHUNK, EVERY_ROUND
from arena.store.run import EntrantVersion, Fixture, Run
from arena.store.runs import Store
from arena.tournament.schedules.adaptive import next_group
from arena.tournament.workers import Played, Task

_GROWTH = 1 / 8  # A block adds at most this share to the games of the entrant that it is for.


class RatedGames:
    """The run plans only games that are stored, so a kill leaves no game missing.

    No round is played twice, so a replay gives away no later deal, and no id is reused.
    """

    def __init__(self, store: Store, run: Run, source: GameSource, game: Game) -> None:
        self.run, self._store, self._size = run, store, run.game.group_size
        self.entrants: list[Entrant] = []
        self._anchor = run.anchor
        self._tasks = TaskMaker(run, source, game)
        self._next_round = max((rounds.stop for _, rounds in store.stored_rounds(run)), default=0)
        self._index: dict[str, int] = {}
        self._snapshot: Snapshot | None = None
        self._recent: list[tuple[list[str], Array]] = []  # Keys and scores since that snapshot.
        self._board = Scoreboard(0)

    def set_field(self, entrants: list[Entrant]) -> None:
        """The games that count are those between these versions, whenever they were played."""
        self.entrants, before = entrants, self._index
        self._index = index = {entrant.info.key: n for n, entrant in enumerate(entrants)}
        if list(index) != [each.key for each in self.run.entrants]:
            wave = [
                Fixture(tuple(index[key] for key in keys), rounds.start, rounds.stop)
                for keys, rounds in self._store.stored_rounds(self.run)
                if all(key in index for key in keys)
            ]
            infos, anchor = [entrant.info for entrant in entrants], self._anchor
            anchor = anchor if any(each.label == anchor for each in infos) else None
            self.run = replace(self.run, entrants=infos, waves=[wave], anchor=anchor)
            self._store.save(self.run)
        if self._snapshot:  # A version that is chosen again brings its games with it.
            for key in index.keys() - before - {each.key for each in self._snapshot.run.entrants}:
                for members, block in self._store.latest_blocks(self.run, EVERY_ROUND, [key]):
                    self._recent.append(([e.key for e in members], block.scores_by_member()))
        self._recount()

    @property
    def games(self) -> Array:
        """How many games each entrant has played."""
        return self._board.games.sum(axis=1) // max(self._size - 1, 1)

    @property
    def blocks_since_snapshot(self) -> int:
        return len(self._recent)

    def take_snapshot(self, snapshot: Snapshot, blocks: int) -> None:
        """`blocks` is how many of the blocks since the last snapshot this one includes."""
        self._snapshot, self._recent = snapshot, self._recent[blocks:]
        self._recount()

    def needs_games(self) -> Array:
        """For each entrant, whether more games would tell much."""
        placed = self._snapshot.placed if self._snapshot else set()
        needy = self.games < self.run.rounds * self._size
        needy &= np.array([key not in placed for key in self._index], np.bool_)
        return needy & (len(self.entrants) >= self._size)

    def next_task(self, shares: TimeShares, idle: int, urgent: bool = False) -> Task | None:
        """If `urgent`, only for a version that has no games yet. `idle` counts the workers."""
        keys, games = list(self._index), self.games
        needy = self.needs_games() & (games == 0 if urgent else True)
        due, busy, quick = (
            np.array(list(map(test, keys)), np.bool_)
            for test in (shares.is_due, shares.is_busy, shares.is_quick)
        )
        # If nobody is due a turn, anyone may play, but one worker stays free for new uploads.
        choices = [due] if urgent else [due, ~busy, np.full(len(keys), idle > 1)]
        if (among := next((needy & e for e in choices if (needy & e).any()), None)) is None:
            return None
        start = self._next_round
        if self._size == 1:
            members = [int(np.where(among, games, np.inf).argmin())]
        else:
            prefer = due & quick if urgent and (due & quick).any() else due
            key = text_key("ladder", self.run.seed, start)
            members = next_group(self._board, self._size, key, among, prefer)
        played = int(games[members[0]]) // self._size
        count = min(
            shares.rounds_in_a_block([keys[each] for each in members]),
            max(1, min(int(_GROWTH * played), self.run.rounds - played)),
            CHUNK - start % CHUNK,
        )
        self._next_round += count
        labels = [self.run.labels[each] for each in members]
        labels.sort(key=lambda label: text_key("seat", self.run.seed, start, label))
        group = self.run.group_of(labels)
        return self._tasks.make(group, self.entrants, range(start, start + count))

    def take(self, task: Task, played: Played, versions: list[EntrantVersion]) -> None:
        """Games of a version that was replaced while they were played are dropped."""
        keys = [entrant.info.key for entrant in task.entrants]
        if all(key in self._index for key in keys):
            block = replace(played.block, group=tuple(self._index[key] for key in keys))
            self.run = self._store.extend(self.run, block, played.logs, versions)
            self._recent.append((keys, block.scores_by_member()))
            self._count(*self._recent[-1])

    def fail(self, task: Task) -> None:
        """Its rounds are simply never played."""

    def _recount(self) -> None:
        self._board = board = Scoreboard(len(self.entrants))
        if snapshot := self._snapshot:
            kept = [row for row in snapshot.ranking if row.entrant.key in self._index]
            then, now = [row.index for row in kept], [self._index[row.entrant.key] for row in kept]
            records = snapshot.records[then][:, then]
            board.points[np.ix_(now, now)] = records @ (1, 0.5, 0)
            board.games = board.points + board.points.T
            if self._size == 1:
                board.games[now, now] = [row.standing.games for row in kept]
        for keys, scores in self._recent:
            if all(key in self._index for key in keys):
                self._count(keys, scores)

    def _count(self, keys: list[str], scores: Array) -> None:
        """With one player, an entrant's episodes are counted as games against itself."""
        members, board = [self._index[key] for key in keys], self._board
        seats = itertools.permutations(range(self._size), 2) if self._size > 1 else [(0, 0)]
        for one, other in seats:
            cell = members[one], members[other]
            board.points[cell] += (np.sign(scores[:, one] - scores[:, other]) + 1).sum() / 2
            board.games[cell] += len(scores)
