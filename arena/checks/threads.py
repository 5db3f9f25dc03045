"""Shares searches among the cores. Compiled kernels release the GIL, so threads are enough."""

from collections.abc import Callable, Iterable, Iterator
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from arena.engine.game import Game

Task = TypeVar("Task")
Found = TypeVar("Found")


def search_each(
    game: Game, search: Callable[[Task], Found], tasks: Iterable[Task], jobs: int
) -> Iterator[Found]:
    """The results, in order. Rules in plain Python gain nothing from threads, and may break."""
    if not game.compiled:
        yield from map(search, tasks)
        return
    # Unlike an executor's, these threads are daemons, so Ctrl-C does not wait for a long search.
    with ThreadPool(jobs) as pool:
        yield from pool.imap(search, tasks)
