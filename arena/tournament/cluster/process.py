"""The program that plays a Dask worker's tasks, one at a time, until its input ends."""

import contextlib
import os
import pickle
import sys
from pathlib import Path
from typing import BinaryIO

from arena.errors import ArenaError, InputError, describe
from arena.loading.agents import LoadedAgents
from arena.processes import follow_parent
from arena.tournament.cluster.payload import Payload
from arena.tournament.workers import Played, Task, play_for_parent

_ABSENCES = ("ModuleNotFoundError", "ImportError", "FileNotFoundError")


class _TaskPlayer:
    def __init__(self, folder: Path, broken: frozenset[str]) -> None:
        self._folder = folder
        self._settled = set(broken)
        self._loaded: LoadedAgents | None = None

    def play(self, payload: Payload) -> Played:
        try:
            task: Task = payload.open(self._folder)
        except Exception as error:
            raise InputError(f"cannot load an agent sent from Python: {describe(error)}") from error
        self._loaded = self._loaded or LoadedAgents(task.source.load())
        self._check_entrants(self._loaded, task)
        return play_for_parent(task, self._loaded)

    def close(self) -> None:
        if self._loaded:
            self._loaded.close()

    def _check_entrants(self, loaded: LoadedAgents, task: Task) -> None:
        """An agent that starts on the user's machine must not forfeit for what this one lacks."""
        for entrant in task.entrants:
            if entrant.info.label not in self._settled:
                problem = loaded.problem(entrant, task.limits)
                # A judged entrant that was built at home can fail here only for want of something.
                if problem and (loaded.game.rules.judged or problem.cause.startswith(_ABSENCES)):
                    raise InputError(f"{entrant.info.label} cannot start there: {problem.cause}")
                self._settled.add(entrant.info.label)


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the protocol off the standard streams, which agents may read and print to."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def main() -> None:
    requests, replies = _private_pipes()
    worker_id, sys.path[:], folder, broken = pickle.load(requests)
    follow_parent(worker_id)
    with contextlib.closing(_TaskPlayer(folder, broken)) as player:
        while requests.peek(1):  # type: ignore[attr-defined]
            answer: Played | ArenaError
            try:
                answer = player.play(pickle.load(requests))
            except ArenaError as error:
                answer = error
            except Exception as error:
                answer = ArenaError(f"unexpected {describe(error)}")
            # Twice, so that the worker passes it on without importing what it holds.
            pickle.dump(pickle.dumps(answer), replies)
            replies.flush()


if __name__ == "__main__":
    main()
