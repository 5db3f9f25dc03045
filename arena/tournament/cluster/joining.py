"""Imports Dask only when a cluster is asked for."""

import importlib.util

from arena.errors import InputError
from arena.loading.games import GameSource
from arena.loading.recipes import Entrant
from arena.tournament.workers import Workers


def join_cluster(
    address: str, source: GameSource, entrants: list[Entrant], broken: frozenset[str]
) -> Workers:
    if importlib.util.find_spec("distributed") is None:
        raise InputError('--cluster needs Dask: pip install "game-ai-arena[cluster]"')
    from arena.tournament.cluster.client import ClusterWorkers

    return ClusterWorkers(address, source, entrants, broken)
