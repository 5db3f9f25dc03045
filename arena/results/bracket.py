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
    on_forfeits: bool = False
    """By score: whether the winner went through for having forfeited less, with no more points."""


Bracket = list[list[Match]]
"""The matches of each stage, from the first. It ends at the first stage that is undecided."""


def bracket_of(store: Store, run: Run) -> Bracket:
    results: dict[Group, list[Results]] = defaultdict(list)
    unfinished = store.missing(run)
    for placement in store.placements(run):
        results[placement.group] += store.results(run, [placement])

    scores = [column for blocks in results.values() for each in blocks for column in each.scores]
    extremes = min(map(np.min, scores), default=0), max(map(np.max, scores), default=0)

    def match(*sides: str | None) -> Match:
        a, *rival = sorted(filter(None, sides), key=run.seeding.index)
        if not rival:
            return Match(a, None, a)
        group = run.group_of([a, *rival])
        points, forfeits = _points(run, group, results[group], *extremes)
        games = sum(len(each.endings) for each in results[group])
        # What a forfeit costs depends on later matches. Between equal numbers of them, it cancels.
        first, second = ((-forfeits[each], points[each]) for each in (a, *rival))
        level, (winner, loser) = first == second, (a, *rival)[:: 1 if first >= second else -1]
        if group in unfinished or (level and games < 2 * (run.rounds + TIE_BREAK_ROUNDS)):
            return Match(a, rival[0], None, points[a], points[rival[0]], games)
        on_forfeits = not level and points[winner] <= points[loser]
        return Match(a, rival[0], winner, points[a], points[rival[0]], games, level, on_forfeits)

    sides = [run.seeding[seed] if seed < len(run.seeding) else None for seed in _draw(run)]
    stages = []
    while len(sides) > 1:
        stages.append([match(*pair) for pair in zip(sides[::2], sides[1::2], strict=True)])
        sides = [each.winner for each in stages[-1]]
        if None in sides:
            break
    return stages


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
        how = " (as the higher seed)" * match.on_seeding + " (fewer forfeits)" * match.on_forfeits
        return [match.a, score, match.b, winner + how]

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


def _points(
    run: Run, group: Group, blocks: list[Results], lowest: float, highest: float
) -> tuple[dict[str, float], Counter[str]]:
    """Each member's; and, by score, its forfeits, which count as they do in the means."""
    members, forfeits = run.seated(group), Counter[str]()
    parts = [np.array(each.scores, np.float64) for each in blocks]
    for block, part in zip(blocks, parts, strict=True) if run.by_score else ():
        games, seats, _ = block.forfeits.T
        part[1 - seats, games] = highest
        part[seats, games] = lowest
        forfeits.update(members[each] for each in (seats + games) % 2)
    scores = np.concatenate([np.zeros((2, 0)), *parts], axis=1)
    if not run.by_score:
        scores = (np.sign(scores - scores[::-1]) + 1) / 2
    scores[:, 1::2] = scores[::-1, 1::2].copy()  # From seats to members.
    return dict(zip(members, map(math.fsum, scores), strict=True)), forfeits
