"""The program that runs a Dask worker's tasks, one at a time, until its input ends."""

import os
import pickle
import sys
from pathlib import Path
from typing import BinaryIO

import cloudpickle

from arena.errors import ArenaError, InputError, describe
from arena.processes import begin_worker
from arena.tournament.cluster.payload import Payload
from arena.tournament.workers import unload_worker


def _answer(payload: Payload, folder: Path) -> bytes:
    try:
        return cloudpickle.dumps(_run(payload, folder))
    except ArenaError as error:
        return cloudpickle.dumps(error)
    except Exception as error:
        return cloudpickle.dumps(ArenaError(f"unexpected {describe(error)}"))


def _run(payload: Payload, folder: Path) -> object:
    try:
        function, args = payload.open(folder)
    except Exception as error:
        raise InputError(f"cannot load an agent sent from Python: {describe(error)}") from error
    return function(*args)


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the protocol off the standard streams, which agents may read and print to."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def main() -> None:
    requests, replies = _private_pipes()
    worker_id, sys.path[:], folder = pickle.load(requests)
    begin_worker(worker_id)
    try:
        while requests.peek(1):  # type: ignore[attr-defined]
            # Pickled twice, so that the worker passes it on without importing what it holds.
            pickle.dump(_answer(pickle.load(requests), folder), replies)
            replies.flush()
    finally:
        unload_worker()


if __name__ == "__main__":
    main()
