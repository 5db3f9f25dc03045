"""Sets a run's stored blocks against its plan."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from arena.store.blocks import Placement, gaps, overlaps
from arena.store.database import Row
from arena.store.run import Group, Run


class Coverage(NamedTuple):
    placements: list[Placement]
    """The stored games that count, in the order of `export`."""
    missing: dict[Group, list[range]]
    """The rounds that are yet to be played, for each group that has any."""


def coverage(run: Run, rows: Iterable[Row]) -> Coverage:
    """`rows` are the run's in the table of placements."""
    by_key = defaultdict(list)
    for row in sorted(rows):
        by_key[row[1]].append(row)
    placements, missing, number = [], {}, 0
    for group, planned in run.plan.items():
        counted = []
        for _, _, first, count, block, results_crc, play_crc in by_key.get(run.key(group), ()):
            for rounds in overlaps(stored := range(first, first + count), planned):
                placement = Placement(number, group, rounds, stored, block, results_crc, play_crc)
                placements.append(placement)
                counted.append(rounds)
                number += len(rounds) * len(group)
        if sum(map(len, counted)) < sum(map(len, planned)):
            missing[group] = [
                gap for each in planned for gap in gaps(each, overlaps(each, counted))
            ]
    return Coverage(placements, missing)
