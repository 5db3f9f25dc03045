"""Functions in other processes on this machine. `test_cluster.py` has the same for Dask."""

import contextlib
import os
import sys

import pytest

import arena
from arena.tournament.pool import LocalPool, task_pool


def test_a_lane_keeps_its_process_and_a_crash_is_explained(capfd):
    with pytest.raises(arena.ArenaError, match="a worker process died"), task_pool(1, None) as pool:  # noqa: PT012
        first, other, again = (pool.submit(os.getpid, lane=lane) for lane in (0, None, 0))
        assert first.result() == again.result() != other.result() != os.getpid()
        pool.submit(lambda: print("noise", flush=True)).result()
        pool.submit(os._exit, 1).result()
    assert capfd.readouterr() == ("", "noise\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins")
def test_workers_keep_to_a_core_only_if_there_is_one_each():
    cores = os.sched_getaffinity(0)
    two = set(sorted(cores)[:2])
    os.sched_setaffinity(0, two)
    try:
        for count, allowed in ((len(two), 1), (len(two) + 1, len(two))):
            with contextlib.closing(LocalPool(count, pinned=True)) as pool:
                assert len(pool.submit(os.sched_getaffinity, 0).result()) == allowed
    finally:
        os.sched_setaffinity(0, cores)
