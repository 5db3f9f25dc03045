"""Who descends from whom."""

from collections.abc import Iterable

import numpy as np

from arena import Array

NOBODY = -1


class Genealogy:
    """A birth is a row: the child's number, its generation, its parent, and that parent's mate.

    Only lines of parents are followed. Through mates, nearly everyone is an ancestor.
    """

    def __init__(self, births: Iterable[list[int]] = ()) -> None:
        self._births = {birth[0]: birth for birth in births}
        self._next_number = max(self._births, default=NOBODY) + 1
        self._kept = len(self._births)

    def register(self, generation: int, parents: Array, mates: Array) -> Array:
        """Returns the children's numbers."""
        children = self._next_number + np.arange(len(parents))
        rows = np.column_stack([children, np.full(len(parents), generation), parents, mates])
        self._births.update(zip(children.tolist(), rows.tolist(), strict=True))
        self._next_number += len(children)
        return children

    def lines(self, members: Iterable[int]) -> Array:
        """The births of `members` and of their ancestors, the oldest first."""
        found = {NOBODY}
        for member in members:
            while member not in found:
                found.add(member)
                member = self._births[member][2]
        return np.array([self._births[member] for member in sorted(found - {NOBODY})])

    def forget_extinct(self, living: Iterable[int]) -> None:
        if len(self._births) > 2 * self._kept:  # Seldom, since it walks every line.
            self._births = {birth[0]: birth for birth in self.lines(living).tolist()}
            self._kept = len(self._births)
