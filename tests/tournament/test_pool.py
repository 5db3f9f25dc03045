"""Functions in other processes on this machine. `test_cluster.py` has the same for Dask."""

import os

import pytest

import arena
from arena.tournament.pool import task_pool


def test_a_lane_keeps_its_process_and_a_crash_is_explained(capfd):
    with pytest.raises(arena.ArenaError, match="a worker process died"), task_pool(1, None) as pool:  # noqa: PT012
        first, other, again = (pool.submit(os.getpid, lane=lane) for lane in (0, None, 0))
        assert first.result() == again.result() != other.result() != os.getpid()
        pool.submit(lambda: print("noise", flush=True)).result()
        pool.submit(os._exit, 1).result()
    assert capfd.readouterr() == ("", "noise\n")
