"""The examples kept for learning."""

import numpy as np

from arena import Array, Game
from arena_plugins.common.replay import check_room
from arena_plugins.value.nnue.examples import Examples


class Replay:
    """A ring, of which only the newer half of all play is drawn: older targets are worse."""

    def __init__(self, game: Game, capacity: int, elements: int, levels: int) -> None:
        self._packs = levels == 2
        size = -(-elements // 8) if self._packs else elements
        # One record an example, so that drawing it misses the cache once.
        self._kind = np.dtype(
            [("levels", np.uint8, (size,)), ("seat", np.uint8), ("target", "<f4")]
        )
        check_room(game, capacity, capacity * self._kind.itemsize)
        self._ring = np.zeros((capacity, self._kind.itemsize), np.uint8)
        self.added = 0

    def add(self, examples: Examples) -> None:
        new = np.zeros(len(examples.targets), self._kind)
        new["levels"] = np.packbits(examples.levels, axis=1) if self._packs else examples.levels
        new["seat"], new["target"] = examples.seats, examples.targets
        places = (self.added + np.arange(len(new))) % len(self._ring)
        self._ring.view(self._kind)[places, 0] = new
        self.added += len(new)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """Levels, which may end in padding; seats; and targets."""
        places = rng.integers(self._oldest, self.added, count) % len(self._ring)
        drawn = self._ring.take(places, axis=0).view(self._kind)[:, 0]
        levels = np.ascontiguousarray(drawn["levels"])
        if self._packs:
            levels = np.unpackbits(levels).reshape(count, -1)
        return levels, drawn["seat"].copy(), drawn["target"].copy()

    def checkpoint(self) -> dict[str, Array]:
        return {"examples": self._ring[: self.added], "added": np.array([self.added])}

    def restore(self, checkpoint: dict[str, Array]) -> None:
        self.added = int(checkpoint["added"][0])
        self._ring[: self.added] = checkpoint["examples"]

    @property
    def _oldest(self) -> int:
        return max(self.added // 2, self.added - len(self._ring))
