"""Tunes Python's garbage collector, in the processes that are arena's own."""

import atexit
import gc


def collect_seldom() -> None:
    """Scanning Numba's and SciPy's objects, as they load and at exit, is a third of a short run."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
