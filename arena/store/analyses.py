"""What `arena analyse` has proved about a game.

It is stored under the game's actions, which decide all of it. So games that repeat share a row, and
a game that has been replaced cannot lend its row to the one that took its number or its id.
"""

import json
from typing import NamedTuple

from arena.engine.records import FinishedGames


class SolvedMove(NamedTuple):
    """The values are 1, 0 or -1 for the mover."""

    seat: int
    before: int | None
    after: int
    better: int | None
    """After a mistake, an action that keeps `before`."""


class SolvedGame(NamedTuple):
    nodes: int
    """The largest budget that has run out on it, or 0."""
    first_ply: int
    moves: list[SolvedMove]
    """From `first_ply` to the end. Only the first can lack `before`."""

    @property
    def exact_from(self) -> int:
        """The first ply from which every move is solved."""
        return self.first_ply + int(bool(self.moves) and self.moves[0].before is None)

    def merged(self, other: "SolvedGame") -> "SolvedGame":
        deeper = min(self, other, key=lambda each: (each.exact_from, each.first_ply))
        return deeper._replace(nodes=max(self.nodes, other.nodes))

    def encode(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @classmethod
    def decode(cls, text: str) -> "SolvedGame":
        nodes, first_ply, moves = json.loads(text)
        return cls(nodes, first_ply, [SolvedMove(*move) for move in moves])


SolvedGames = dict[bytes, SolvedGame]
"""By `actions_key`."""


def actions_key(games: FinishedGames, index: int) -> bytes:
    return games.actions[games.offsets[index] : games.offsets[index + 1]].tobytes()
