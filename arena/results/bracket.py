"""A knockout's bracket, as far as its stored games decide it."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from arena.store.blocks import Results
from arena.store.run import Group, Run
from arena.store.runs import Store
from arena.text import Table, number

TIE_BREAK_ROUNDS = 10


@dataclass(frozen=True)
class Match:
    """`a` is the higher seed. `b` is None for a bye, and `winner` until the match is over."""

    a: str
    b: str | None
    winner: str | None
    a_points: float = 0
    """Its wins and half its draws; or, in a run ranked by score, its total score."""
    b_points: float = 0
    games: int = 0
    on_seeding: bool = False
    """Whether it was still level after every tie-break, so that the higher seed went through."""


Bracket = list[list[Match]]
"""The matches of each stage, from the first. It ends at the first stage that is undecided."""


def bracket_of(store: Store, run: Run) -> Bracket:
    results, unfinished = defaultdict(list), store.missing(run)
    for placement in store.placements(run):
        results[placement.group].append(store.results(run, placement))

    def match(*sides: str | None) -> Match:
        a, *rival = sorted(filter(None, sides), key=run.seeding.index)
        if not rival:
            return Match(a, None, a)
        group = run.group_of([a, *rival])
        points = _points(run, group, results[group]) if results[group] else {a: 0, rival[0]: 0}
        games = sum(len(each.endings) for each in results[group])
        level, winner = len(set(points.values())) == 1, max([a, *rival], key=points.__getitem__)
        over = group not in unfinished and (not level or games >= 2 * most_rounds(run))
        scores = points[a], points[rival[0]]
        return Match(a, rival[0], winner if over else None, *scores, games, over and level)

    sides = [run.seeding[seed] if seed < len(run.seeding) else None for seed in _draw(run)]
    stages = []
    while len(sides) > 1:
        stages.append([match(*pair) for pair in zip(sides[::2], sides[1::2], strict=True)])
        sides = [each.winner for each in stages[-1]]
        if None in sides:
            break
    return stages


def most_rounds(run: Run) -> int:
    return run.rounds + TIE_BREAK_ROUNDS


def champion_of(bracket: Bracket) -> str | None:
    return bracket[-1][0].winner if len(bracket[-1]) == 1 else None


def stages_won(bracket: Bracket) -> Counter[str | None]:
    return Counter(match.winner for stage in bracket for match in stage)


def stage_name(stage: list[Match]) -> str:
    names = {1: "Final", 2: "Semi-finals", 4: "Quarter-finals"}
    return names.get(len(stage), f"Last {2 * len(stage)}")


def bracket_table(bracket: Bracket) -> Table:
    def cells(match: Match) -> list[str]:
        if match.b is None:
            return [match.a, "bye", "", match.a]
        score = f"{number(match.a_points)} : {number(match.b_points)}"
        winner = "(unfinished)" if match.winner is None else match.winner
        return [match.a, score, match.b, winner + " (as the higher seed)" * match.on_seeding]

    rows = [
        [stage_name(stage) * (index == 0), *cells(match)]
        for stage in bracket
        for index, match in enumerate(stage)
    ]
    return Table(["Stage", "Higher seed", "Points", "Lower seed", "Winner"], rows, (0, 1, 3, 4))


def _draw(run: Run) -> list[int]:
    """Seeds by their place in the first stage, so that the best meet as late as they can."""
    seeds = [0]
    while len(seeds) < len(run.seeding):
        seeds = [each for seed in seeds for each in (seed, 2 * len(seeds) - 1 - seed)]
    return seeds


def _points(run: Run, group: Group, blocks: list[Results]) -> dict[str, float]:
    scores = np.concatenate([np.array(each.scores, np.float64) for each in blocks], axis=1)
    if run.by_score:  # As in the means, but by this match's extremes, which later ones cannot move.
        lowest, highest, first = scores.min(), scores.max(), 0
        for block in blocks:
            games, seats, _ = block.forfeits.T
            scores[1 - seats, first + games] = highest
            scores[seats, first + games] = lowest
            first += len(block.endings)
    else:
        scores = (np.sign(scores - scores[::-1]) + 1) / 2
    scores[:, 1::2] = scores[::-1, 1::2].copy()  # From seats to members.
    return dict(zip(run.seated(group), map(math.fsum, scores), strict=True))
