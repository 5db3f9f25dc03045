"""A seat's past champions. Rivals that had to beat only the latest could go round in circles."""

import numpy as np

from arena import Array


class HallOfFame:
    """A uniform sample of all the champions so far, however long the run."""

    def __init__(self, size: int, first: Array) -> None:
        self._members = np.tile(first, (size, 1))
        self._champions_seen = np.ones((), np.int64)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        return {"members": self._members, "champions_seen": self._champions_seen}

    def consider(self, rng: np.random.Generator, champion: Array) -> None:
        seen, size = int(self._champions_seen), len(self._members)
        place = seen if seen < size else rng.integers(seen + 1)
        if place < size:
            self._members[place] = champion
        self._champions_seen += 1

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        filled = min(int(self._champions_seen), len(self._members))
        return self._members[rng.integers(filled, size=count)]
