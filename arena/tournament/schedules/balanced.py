"""The round robin for three or more seats, where there are too many groups to play them all.

Groups are formed one after another, each around the entrant who has played least, from those
whom it has met least. Each has rounds of its own, for the reason given in `RatedSchedule`.
"""

import math

import numpy as np

from arena.engine.chance import derive_keys, text_key
from arena.engine.rules import Array
from arena.store.run import Fixture, Group, Run, Wave
from arena.tournament.schedules.base import drawn_order

_ORDERS_TRIED = 24


def balanced_fixtures(run: Run) -> Wave:
    """`run.rounds` for every entrant, or every challenger.

    Another field gets other groups. Newcomers added to the stored ones would meet their own
    selection of rivals, and their mean scores and places would be out of line.
    """
    balance, wave, start = _Balance(run), [], 0
    while (played := int(balance.rounds[balance.owed].min())) < run.rounds:
        group = balance.next_group(start)
        # The whole length is set aside, so that more --games only adds rounds.
        length = balance.length(played)
        wave.append(Fixture(group, start, start + min(length, run.rounds - played)))
        balance.add(group, length)
        start += length
    return wave


class _Balance:
    def __init__(self, run: Run) -> None:
        agents = len(run.entrants)
        self._run, self._order = run, np.array(drawn_order(run))
        self._key = text_key("groups", run.seed)
        self.owed = np.array([not run.gauntlet or label in run.gauntlet for label in run.labels])
        self.rounds, self._seats = np.zeros((2, agents), np.int64)
        self._met, self._followed = np.zeros((2, agents, agents), np.int64)

    def length(self, played: int) -> int:
        """Long fixtures are quick to play, but must stay a small part of each pair's meetings."""
        return max(1, math.isqrt(played) // 4, played // (16 * len(self.rounds)))

    def add(self, group: Group, rounds: int) -> None:
        members = np.unique(group)
        self.rounds[members] += rounds
        self._met[np.ix_(members, members)] += rounds
        np.add.at(self._seats, list(group), rounds)
        np.add.at(self._followed, (group, (*group[1:], group[0])), rounds)

    def next_group(self, start: int) -> Group:
        """`start`, its first round, decides the ties."""
        keys = derive_keys(derive_keys(self._key, start), np.arange(len(self._order) + 1))
        members = self._members(self._order[keys[1:].argsort()])
        return self._run.group_of([self._run.labels[i] for i in self._seated(members, keys[0])])

    def _members(self, order: Array) -> Array:
        size, owed = self._run.game.group_size, order[self.owed[order]]
        if len(order) <= size:
            return np.resize(order[self._seats[order].argsort(kind="stable")], size)
        members = [owed[self.rounds[owed].argmin()]]
        least = self.rounds[members[0]]
        ahead = np.maximum(self.rounds - least, 0) // self.length(least)
        while len(members) < size:
            order = order[order != members[-1]]
            members.append(order[np.lexsort((self._met[members].sum(0)[order], ahead[order]))[0]])
        return np.array(members)

    def _seated(self, members: Array, key: int) -> Array:
        """Rotation keeps each member's neighbours, so those are evened out from group to group."""
        keys = derive_keys(key, np.arange(_ORDERS_TRIED * len(members)))
        orders = members[keys.reshape(_ORDERS_TRIED, -1).argsort(axis=1)]
        # An order such as ABAB would play the same game twice. In AABB no rotation repeats.
        orders = np.vstack([orders, sorted(members, key=members.tolist().index)])
        for shift in range(1, len(members) // 2 + 1):
            orders = orders[(orders != np.roll(orders, shift, axis=1)).any(axis=1)]
        return orders[self._followed[orders, np.roll(orders, -1, axis=1)].sum(axis=1).argmin()]
