"""Picks games, fetches and films them, or says why they cannot be shown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from arena.engine.game import Game
from arena.errors import ArenaError
from arena.reports.films import Film, Studio
from arena.reports.ladder import Ladder
from arena.reports.picks import Pick, choose_replays
from arena.reports.survey import Survey
from arena.store.run import Run
from arena.store.runs import Store
from arena.viewing.moments import Line


@dataclass(frozen=True)
class Replays:
    chosen: int = 0
    """How many games were picked. Those that fit are `shown`."""
    shown: list[tuple[Pick, Film]] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    canvas: tuple[int, int] | None = None
    problem: str = ""
    """Why there are none."""


def make_replays(
    store: Store,
    run: Run,
    survey: Survey,
    ladder: Ladder,
    count: int,
    load_game: Callable[[], Game],
) -> Replays:
    """The rest of a report needs no rules, so it outlives a game that has changed or fails."""
    picks = choose_replays(survey, ladder, count)
    if not picks:
        return Replays()
    lines = dict(_lines(store, run, survey, sorted(pick.number for pick in picks)))
    try:
        studio = Studio(load_game())
        films = studio.film_all([lines[pick.number] for pick in picks], count)
    except ArenaError as error:
        return Replays(len(picks), problem=str(error))
    shown = list(zip(picks, films, strict=False))
    return Replays(len(picks), shown, studio.album.images, studio.canvas)


def _lines(
    store: Store, run: Run, survey: Survey, numbers: list[int]
) -> Iterator[tuple[int, Line]]:
    """Reads only the pairings that hold these games, and each no further than it must."""
    for pairing, listing in survey.listings.items():
        first, blocks = listing.first, store.blocks(run, pairing)
        wanted = [number for number in numbers if first <= number < first + listing.total]
        while wanted:
            block = next(blocks)
            while wanted and (index := wanted[0] - first) < len(block.games):
                yield wanted.pop(0), block.games.line(index, run.seated(pairing, index))
            first += len(block.games)
