"""What a run is: its game, its entrants and who plays whom. Stored as JSON beside its games."""

import itertools
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel

from arena.engine.chance import text_key
from arena.errors import unknown
from arena.store.models import Interval

Text = Annotated[str, AfterValidator(lambda text: text.encode(errors="backslashreplace").decode())]
"""May come from a file's name, which need not be valid Unicode."""


class StoredGame(BaseModel, frozen=True):
    label: str
    name: str
    options: dict[str, Any]
    version: str
    players: int
    action_dtype: str
    action_shape: tuple[int, ...]
    file: str | None = None
    """For a local game, `path:function`."""

    @property
    def action_type(self) -> np.dtype[Any]:
        return np.dtype((self.action_dtype, self.action_shape))


class StoredTraining(BaseModel, frozen=True):
    """How an entrant's model was trained, so that a report needs no model file."""

    model: Text
    steps: int
    """When these weights were taken."""
    snapshot: bool = False
    curve: list[Interval] = []
    """Empty for a snapshot."""


class StoredEntrant(BaseModel, frozen=True):
    label: Text
    spec: Text
    fingerprint: str
    """A hash of whatever decides its play: options, weights or files."""
    origin: str = ""
    """Where a model came from."""
    training: StoredTraining | None = None

    @cached_property
    def key(self) -> str:
        """Includes the label, because random keys derive from it."""
        return f"{text_key(self.label, self.fingerprint):016x}"


class Limits(BaseModel, frozen=True):
    """What an agent in a process of its own may use, in seconds and bytes."""

    move_time: float = 1.0
    time_bank: float = 0.0
    load_time: float = 30.0
    memory: int = 2**30


class Question(BaseModel, frozen=True):
    """What `compare` asks: is the first entrant stronger than the second by `margin`?"""

    margin: float
    alpha: float = 0.05
    beta: float = 0.05
    cap: int | None = None
    """`--games`, if it was given. The run's own length is where the test stopped."""


RunKind = Literal["match", "league", "compare"]

Pairing = tuple[int, ...]
"""Indices of the entrants who share games, one per seat, ordered by label."""


class Run(BaseModel, frozen=True):
    name: str
    kind: RunKind
    game: StoredGame
    seed: int
    rounds: int
    opening_plies: int
    entrants: list[StoredEntrant]
    gauntlet: list[str] = []
    """If any labels are given, only pairings with one of them are played."""
    question: Question | None = None
    anchor: str | None = None
    limits: Limits = Limits()
    isolate: bool = False
    command: Text = ""
    versions: dict[str, str] = {}
    created: str = ""

    @cached_property
    def labels(self) -> list[str]:
        return [entrant.label for entrant in self.entrants]

    @cached_property
    def rivals(self) -> list[tuple[int, int]]:
        """The pairs of entrants that are compared, in the order given."""
        return [
            (a, b)
            for a, b in itertools.combinations(range(len(self.entrants)), 2)
            if not self.gauntlet
            or self.labels[a] in self.gauntlet
            or self.labels[b] in self.gauntlet
        ]

    @cached_property
    def pairings(self) -> list[Pairing]:
        """Sorted by label, so that the order of a command's arguments changes no game."""
        alone = [(index,) for index in range(len(self.entrants))]
        groups = alone if self.game.players == 1 else self.rivals
        pairings = [tuple(sorted(group, key=self.labels.__getitem__)) for group in groups]
        return sorted(pairings, key=lambda pairing: [self.labels[index] for index in pairing])

    @property
    def planned_games(self) -> int:
        return len(self.pairings) * self.rounds * self.game.players

    def entrant(self, label: str) -> StoredEntrant:
        if label not in self.labels:
            raise unknown("agent", label, self.labels, f"in the run '{self.name}'")
        return self.entrants[self.labels.index(label)]

    def key(self, pairing: Pairing) -> str:
        return " ".join(self.entrants[index].key for index in pairing)

    def seated(self, pairing: Pairing, game: int) -> list[str]:
        """The labels by seat in a pairing's `game`-th game."""
        turn = game % len(pairing)
        return [self.labels[index] for index in (*pairing[turn:], *pairing[:turn])]
