"""What a run is: its game, its entrants, and the games that its schedule has asked for."""

import itertools
from collections import defaultdict
from dataclasses import field
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import AfterValidator, BaseModel, SkipValidation
from pydantic.dataclasses import dataclass

from arena.engine.agent import Limits
from arena.engine.chance import text_key
from arena.engine.rules import Array, Rank
from arena.engine.seeds import is_secret
from arena.errors import unknown
from arena.store.models import Interval

Text = Annotated[str, AfterValidator(lambda text: text.encode(errors="backslashreplace").decode())]
"""May come from a file's name, which need not be valid Unicode."""

RunKind = Literal["match", "league", "compare", "serve"]

Group = tuple[int, ...]
"""The entrants who share games, one a seat, by their index; for a team game, just one.

It is written in the rotation whose labels sort first. No two of its rotations are alike.
"""


class Fixture(NamedTuple):
    """Rounds `start` to `stop` of one group. No two fixtures of a run share a game."""

    group: Group
    start: int
    stop: int


Wave = list[Fixture]
"""The fixtures that a schedule asks for at once."""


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
    files_hash: str | None = None
    """Of the files that its rules name. None if it comes from format 1."""
    chance: bool = False
    """Whether the seed has been seen to change how it goes. Then no round repeats another."""
    secret_moves: bool = False
    """Whether a seat may choose without seeing what another has chosen."""
    team: bool = False
    judged: bool = False
    """Whether an outside program plays its games whole, so that they have no actions."""

    @property
    def group_size(self) -> int:
        return 1 if self.team else self.players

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


class Student(BaseModel, frozen=True):
    """Who handed in an entry that `arena collect` took from a course's download."""

    name: Text
    id: Text | None
    late: bool


class EntrantVersion(BaseModel, frozen=True):
    label: Text
    spec: Text
    content_hash: str
    """Tells it from the label's other versions."""
    identity: str = ""
    """A hash of what decides its play apart from `files`. Empty if it comes from format 1."""
    files: dict[str, str] = {}
    """The hash of each file that it holds or has read, by percent-encoded name. Empty if absent."""
    outputs: list[str] = []
    """The names of the files that it has written, which are no part of it."""
    reads_back: list[str] = []
    """The outputs that it also reads. An edit to one cannot be told from its own writing."""
    serial: int = 0
    """Higher for a later version of the label."""
    origin: str = ""
    """Where a model came from."""
    training: StoredTraining | None = None
    student: Student | None = None

    @cached_property
    def key(self) -> str:
        """Includes the label, because random keys derive from it."""
        return f"{text_key(self.label, self.content_hash):016x}"


class Hypothesis(BaseModel, frozen=True):
    """What `compare` asks: is the first entrant stronger than the second by `margin`?"""

    margin: float
    alpha: float = 0.05
    beta: float = 0.05
    cap: int | None = None
    """`--games`, if it was given."""


def ranks_by_score(rank: Rank | None, group_size: int) -> bool:
    """Whether the mean score orders the standings and decides a comparison."""
    return rank == "score" or (rank is None and group_size == 1)


@dataclass(frozen=True, kw_only=True)
class Run:
    id: int | None = None
    """Given when it is first stored, and never to a later run of the same name."""
    name: str
    kind: RunKind
    game: StoredGame
    seed: int
    opening_plies: int
    openings: list[list[int]] = field(default_factory=list)
    """The lines of `--openings`, which the rounds take in turn."""
    openings_file: Text | None = None
    limits: Limits = field(default_factory=Limits)
    isolate: bool = False
    adapter: Text | None = None

    schedule: str
    rounds: int
    """How many a group plays when the schedule has no reason to choose otherwise."""
    gauntlet: list[str] = field(default_factory=list)
    """If any labels are given, entrants are compared only with those."""
    hypothesis: Hypothesis | None = None
    budget: int | None = None
    stages: int | None = None
    seeding: list[str] = field(default_factory=list)
    """A knockout's labels, the top seed first."""
    seeded_by: str | None = None

    rank: Rank | None = None
    """As the user or the game chose. None is by wins, or with one player by score with ratings."""
    anchor: str | None = None
    command: Text = ""
    versions: dict[str, str] = field(default_factory=dict)
    created: str = ""

    entrants: list[EntrantVersion]
    waves: SkipValidation[list[Wave]] = field(default_factory=list)
    """The games that count. The store keeps any others, in case they come to count again."""
    games_to_come: int = 0
    """About how many the schedule has yet to ask for."""

    @property
    def has_secret_seed(self) -> bool:
        """Then no entrant may see `seed`, or `command`, which holds it."""
        return is_secret(self.seed)

    @property
    def by_score(self) -> bool:
        return ranks_by_score(self.rank, self.game.group_size)

    @property
    def rounds_can_repeat(self) -> bool:
        """If not, equal moves are new evidence: of another deal, or of a mixed strategy."""
        mixed = self.game.secret_moves and not (self.opening_plies or self.openings)
        return not (self.game.chance or mixed)

    @property
    def paired_by_results(self) -> bool:
        return self.schedule in ("swiss", "adaptive", "knockout")

    @cached_property
    def labels(self) -> list[str]:
        return [entrant.label for entrant in self.entrants]

    @cached_property
    def keys(self) -> list[str]:
        return [entrant.key for entrant in self.entrants]

    @cached_property
    def plan(self) -> dict[Group, list[range]]:
        """Each group's rounds, sorted by label and round, which is the order of `export`."""
        plan = defaultdict(list)
        for group, start, stop in sorted(itertools.chain.from_iterable(self.waves)):
            plan[group].append(range(start, stop))
        return {group: plan[group] for group in sorted(plan, key=self.seated)}

    @cached_property
    def planned_games(self) -> int:
        return sum(len(group) * (stop - start) for w in self.waves for group, start, stop in w)

    @cached_property
    def round_count(self) -> int:
        """No game that counts lies at this round or beyond."""
        return max((fixture.stop for wave in self.waves for fixture in wave), default=0)

    @cached_property
    def rivals(self) -> list[tuple[int, int]]:
        """The pairs of entrants that are compared: those who meet, or who share seeds."""
        if self.game.group_size > 1:
            places = itertools.combinations(range(self.game.group_size), 2)
            met = ((group[one], group[other]) for one, other in places for group in self.plan)
            # A dict leaves them nearly in order, which a set would not.
            return sorted({(a, b) if a < b else (b, a): None for a, b in met if a != b})
        if self.kind == "serve":  # Each plays seeds of its own.
            return []
        pairs = itertools.combinations(range(len(self.entrants)), 2)
        return [pair for pair in pairs if not self.gauntlet or self.has_challenger(pair)]

    def opening_lengths(self, rounds: range) -> Array:
        if not self.openings:
            return np.full(len(rounds), self.opening_plies)
        return np.array([len(self.openings[each % len(self.openings)]) for each in rounds])

    def has_challenger(self, group: Group) -> bool:
        return any(self.labels[index] in self.gauntlet for index in group)

    def entrant(self, label: str) -> EntrantVersion:
        if label not in self.labels:
            raise unknown("agent", label, self.labels, f"in the run '{self.name}'")
        return self.entrants[self.labels.index(label)]

    def group_of(self, seated: list[str]) -> Group:
        labels = min(seated[seat:] + seated[:seat] for seat in range(len(seated)))
        return tuple(map(self.labels.index, labels))

    def key(self, group: Group) -> str:
        """Stays the same whoever else enters, and changes with any member's version."""
        return " ".join(map(self.keys.__getitem__, group))

    def seated(self, group: Group, game: int = 0) -> list[str]:
        """The labels by seat in a group's `game`-th game."""
        rotation = game % len(group)
        return [*map(self.labels.__getitem__, group[rotation:] + group[:rotation])]
