"""`arena analyse` with its default options, on 1,000 games between mcts and alphabeta."""

import os
import sys
import time
from collections.abc import Iterator

import arena
from targets import Row, report


def rows() -> Iterator[Row]:
    arena.match("connect4", "mcts", "alphabeta", games=2, seed=1)
    arena.analyse(nodes=1000)  # Compiles the search.
    arena.match("connect4", "mcts", "alphabeta", games=1000)
    started, spent = time.perf_counter(), time.process_time()
    result = arena.analyse()
    waited, spent = time.perf_counter() - started, time.process_time() - spent
    ply = result.exact_from
    yield "Every game is exact from", f"ply {ply}", "ply 14", ply <= 14
    yield "Processor time", f"{spent:.1f} s", "60 s", spent <= 60
    yield f"Time, on {os.cpu_count()} cores", f"{waited:.1f} s", "60 s", waited <= 60


if __name__ == "__main__":
    sys.exit(report(rows()))
