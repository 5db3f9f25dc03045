"""Each entrant's figures over time."""

from arena.server.ladder import Ladder
from arena.server.records import Point
from arena.server.snapshot import Snapshot, figures

CHARTED_GAMES = 20
"""With fewer, a figure swings so far that it would flatten the rest of a chart."""
_HISTORY_SECONDS, _HISTORY_GROWTH = 2, 1 / 20


class History:
    """Notes a version's figures ever less often as it ages, so that a term's chart stays small."""

    def __init__(self, ladder: Ladder) -> None:
        self._ladder = ladder
        self._noted: dict[str, tuple[float, Point]] = {}  # By key: when it was first, and last.

    def add(self, snapshot: Snapshot) -> None:
        now, noted, points = snapshot.time, {}, []
        for row in (row for row in snapshot.ranking if row.standing.games >= CHARTED_GAMES):
            point = Point(
                row.label, now, row.entrant.serial, *figures(snapshot.result, row.standing)
            )
            first, last = self._noted.get(row.entrant.key, (now, None))
            wait = max(_HISTORY_SECONDS, _HISTORY_GROWTH * (now - first))
            if last is None or (now - last.time > wait and point[2:] != last[2:]):
                points.append(last := point)
            noted[row.entrant.key] = first, last
        self._noted = noted
        if points:
            with self._ladder.records(writing=True) as records:
                records.add_history(points)
