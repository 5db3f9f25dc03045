"""A Dask cluster as `Workers`."""

import contextlib
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from importlib import metadata
from typing import Any

import distributed

from arena.errors import ArenaError, InputError, describe
from arena.loading.games import GameSource
from arena.loading.recipes import Entrant
from arena.loading.sources import Bundle
from arena.terminal import notice
from arena.tournament.cluster import node
from arena.tournament.cluster.payload import PACKAGE, Contents, Packer, Payload, versions_needed
from arena.tournament.workers import Played, Task

CONNECT_SECONDS = 5.0
WORKER_SECONDS = 30.0
"""How long to wait for a worker, at the start and whenever none is left."""
_RECOUNT_SECONDS = 1.0
_MAX_TASKS = 8192


class ClusterWorkers:
    def __init__(
        self, address: str, source: GameSource, entrants: Sequence[Entrant], broken: frozenset[str]
    ) -> None:
        """Connect, and refuse a cluster that could not play these entrants as they play here."""
        packed = [Packer(source), *map(_packed, entrants)]
        bundles = {digest: files for each in packed for digest, files in each.bundles.items()}
        # Read now, so that a bot edited during the run still plays as it was entered.
        self._files = {digest: _read(files) for digest, files in bundles.items()}
        versions = versions_needed(spec for each in packed for spec in each.specs)
        self._info = node.RunInfo(uuid.uuid4().hex, versions, broken)
        self._address = address
        self._slots: dict[str, int] = {}
        self._counted_at = self._had_workers_at = time.monotonic()
        self._closed = False
        self._awaited: set[distributed.Future[node.Reply]] = set()
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(_MAX_TASKS, "arena-task")
        self._client = _connect(address)
        try:
            self._inspect()
        except BaseException:
            self.close()
            raise

    @property
    def count(self) -> int:
        """Follows the workers that join and leave."""
        if self._client.status != "running":
            raise ArenaError(f"lost the cluster at {self._address}")
        now = time.monotonic()
        if now - self._counted_at > _RECOUNT_SECONDS:
            with self._explained():
                threads = self._client.nthreads()
            self._slots = {name: self._slots.get(name, count) for name, count in threads.items()}
            self._counted_at = now
        if self._slots:
            self._had_workers_at = now
        elif now - self._had_workers_at > WORKER_SECONDS:
            raise ArenaError(f"the cluster at {self._address} has no workers left")
        return max(1, sum(self._slots.values()))

    def submit(self, task: Task) -> Future[Played]:
        return self._threads.submit(self._play, Packer(task))

    def close(self) -> None:
        with self._lock, contextlib.suppress(Exception):  # A lost scheduler has cancelled them.
            self._closed = True
            self._client.cancel(list(self._awaited))
        self._threads.shutdown(cancel_futures=True)
        with contextlib.suppress(Exception):  # Whoever is out of reach leaves when idle.
            if self._client.status == "running":
                self._client.run(node.end_run, self._info.run_id, on_error="ignore")
        self._client.close()

    def _inspect(self) -> None:
        with self._explained():
            if not self._client.nthreads():
                notice(f"Waiting for a worker to join {self._address}.")
                try:
                    self._client.wait_for_workers(1, WORKER_SECONDS)
                except TimeoutError:
                    raise InputError(
                        f"the cluster at {self._address} has no workers; start some with "
                        f"`dask worker {self._address} --host ITS_OWN_ADDRESS`"
                    ) from None
            # A function of the standard library first, as arena's own may not load there.
            self._check_installed(self._client.run(metadata.version, PACKAGE, on_error="return"))
            try:
                found = self._client.run_on_scheduler(metadata.version, PACKAGE)
            except ImportError as error:
                found = error
            self._check_installed({self._address: found}, "scheduler")
            findings = self._client.run(node.inspect, self._info.versions)
        for worker, (difference, slots) in findings.items():
            if difference:
                raise InputError(f"the worker at {worker} {difference}")
            self._slots[worker] = slots

    @staticmethod
    def _check_installed(versions: Mapping[str, Any], role: str = "worker") -> None:
        wanted = metadata.version(PACKAGE)
        for address, found in versions.items():
            if found != wanted:
                has = f"has arena {found}" if isinstance(found, str) else "lacks arena"
                raise InputError(
                    f"the {role} at {address} {has}; run "
                    f'`pip install "{PACKAGE}[cluster]=={wanted}"` there and restart it'
                )

    def _play(self, task: Packer) -> Played:
        """Files follow only when a worker asks, so each gets them once, however late it joins."""
        reply = self._ask(task.payload, {}, None)
        while reply.lacking:
            # A ladder's uploads come later, and never change.
            files = {key: self._files.get(key) or _read(task.bundles[key]) for key in reply.lacking}
            reply = self._ask(task.payload, files, reply.worker)
        answer: Played | ArenaError = pickle.loads(reply.answer)
        if isinstance(answer, ArenaError):
            raise type(answer)(f"on the worker at {reply.worker}: {answer}")
        return answer

    def _ask(
        self, payload: Payload, files: Mapping[str, Contents], worker: str | None
    ) -> node.Reply:
        with self._explained(), self._lock:
            if self._closed:
                raise CancelledError
            future = self._client.submit(
                node.play,
                *(self._info, payload, files),
                pure=False,  # Or Dask would answer a repeated call from memory.
                workers=worker,
                allow_other_workers=worker is not None,
            )
            self._awaited.add(future)
        try:
            with self._explained():
                return future.result()
        finally:
            with self._lock:
                self._awaited.remove(future)
            future.release()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ArenaError:
            raise
        except distributed.KilledWorker as error:
            raise ArenaError("several workers died while playing the same games") from error
        except Exception as error:
            raise ArenaError(f"lost the cluster at {self._address}: {describe(error)}") from error


def _connect(address: str) -> distributed.Client:
    # Dask's advice is to scatter large inputs, but scattered data dies with its worker.
    warnings.filterwarnings("ignore", "Sending large graph", module="distributed")
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise InputError(f"no Dask scheduler answers at {address}") from error
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"--cluster should be like tcp://HOST:8786, not '{address}'") from error


def _packed(entrant: Entrant) -> Packer:
    try:
        return Packer(entrant)
    except Exception as error:
        label = entrant.info.label
        raise InputError(f"{label} cannot be sent to a cluster: {describe(error)}") from error


def _read(files: Bundle) -> Contents:
    try:
        return {name: (files.root / name).read_bytes() for name in files.names}
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
