"""A copy of a run under pseudonyms, from which the public and private pages are made.

Renaming the finished page would not do. Games' numbers and ids, who sits first in a round, and
the order of ties all follow from the labels, and would give away their alphabetical order.
"""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arena.engine.records import FinishedGames
from arena.results.bracket import Bracket, Match
from arena.store.blocks import Block
from arena.store.run import EntrantVersion, Fixture, Group, Run
from arena.store.runs import Store

_SECRET_DIGITS = 8  # A shorter seed is no secret, and would match innocent numbers.


@dataclass(frozen=True)
class Reader:
    """The entrant whose private page it is."""

    pseudonym: str
    entrant: EntrantVersion
    log: str
    withheld: list[str]
    """What a judge or a shared adapter may have put in its tracebacks."""

    @classmethod
    def of(cls, run: Run, label: str, pseudonym: str, log: str) -> "Reader":
        paths = [each.spec for each in run.entrants if re.search(r"[/\\]|\.\w", each.spec)]
        own = run.entrant(label)
        withheld = [path.removeprefix("exe:") for path in paths if path not in own.spec]
        withheld += [str(run.seed)] * (len(str(run.seed)) >= _SECRET_DIGITS)
        return cls(pseudonym, own, log, sorted(withheld, key=len, reverse=True))

    def censor(self, text: str) -> str:
        for secret in self.withheld:
            if secret in text:
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", text)
        return text


@contextmanager
def anonymous_copy(store: Store, run: Run, names: Mapping[str, str]) -> Iterator[tuple[Store, Run]]:
    """It keeps each game's seed and forfeits' details, for replays and for private pages."""
    copy = _without_secrets(run, names)

    def regrouped(group: Group) -> Group:
        return copy.group_of([names[label] for label in run.seated(group)])

    def renamed(block: Block) -> Block:
        group, size = regrouped(block.group), len(block.group)
        seatings = [[names[each] for each in run.seated(block.group, n)] for n in range(size)]
        return Block(
            group, block.rounds, _rotated(block.games, size, seatings.index(copy.seated(group)))
        )

    waves = [[Fixture(regrouped(group), *rounds) for group, *rounds in each] for each in run.waves]
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), create=True) as scratch:
        copy = scratch.begin(replace(copy, waves=waves), False, lambda *_: None)
        scratch.add(copy, (renamed(block) for _, block in store.numbered_blocks(run)), {})
        scratch.add_solved_games(copy, store.solved_games(run))
        yield scratch, copy


def _without_secrets(run: Run, names: Mapping[str, str]) -> Run:
    """Field by field, so that one added to `Run` later stays out."""
    labels = [names[label] for label in run.labels]
    compared = 2 if run.hypothesis else 0
    labels[compared:] = sorted(labels[compared:])
    game = run.game.model_copy(update={"label": run.game.name, "options": {}, "file": None})
    named = _words(run.name) & _words(" ".join(run.labels))
    return Run(
        name=run.game.name if named else run.name,
        kind=run.kind,
        game=game,
        seed=0,
        opening_plies=run.opening_plies,
        openings=run.openings,
        schedule=run.schedule,
        rounds=run.rounds,
        gauntlet=[names[label] for label in run.gauntlet if label in names],
        hypothesis=run.hypothesis,
        seeding=[names[label] for label in run.seeding],
        rank=run.rank,
        anchor=names.get(run.anchor or ""),
        created=run.created,
        entrants=[EntrantVersion(label=label, spec="", content_hash="") for label in labels],
        games_to_come=run.games_to_come,
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))


def _rotated(games: FinishedGames, size: int, first: int) -> FinishedGames:
    """With each round's games in a new order, which begins at its rotation `first`."""
    if not first:
        return games
    order = np.roll(np.arange(len(games)).reshape(-1, size), -first, axis=1).ravel()
    places = np.argsort(order).tolist()
    actions = np.split(games.actions, games.offsets[1:-1])
    return FinishedGames(
        games.outcomes[order],
        games.openings[order],
        np.concatenate([actions[index] for index in order.tolist()]),
        {name: values[order] for name, values in games.stats.items()},
        {places[index]: each for index, each in games.forfeits.items()},
        {places[index]: each for index, each in games.outputs.items()},
    )


def unseeded(bracket: Bracket) -> Bracket:
    """The same matches in an order that hides the seeds, which may be the class list's order."""

    def by_name(match: Match) -> Match:
        if match.b is None or match.a < match.b:
            return match
        return replace(
            match, a=match.b, b=match.a, a_points=match.b_points, b_points=match.a_points
        )

    stages = [list(map(by_name, stage)) for stage in bracket]
    # Each pass orders the two halves that meet at one stage, and moves all their earlier matches.
    first = stages[0] if stages else []
    branches = [[place] for place in range(len(first))]
    while len(branches) > 1:
        pairs = zip(branches[::2], branches[1::2], strict=True)
        branches = [a + b if first[a[0]].a < first[b[0]].a else b + a for a, b in pairs]
    return [
        [stage[place >> depth] for place in branches[0][:: 1 << depth]]
        for depth, stage in enumerate(stages)
    ]
