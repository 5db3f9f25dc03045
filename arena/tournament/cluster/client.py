"""A Dask cluster as a `TaskPool`."""

import contextlib
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from importlib import metadata
from typing import Any, TypeVar

import distributed

from arena.errors import ArenaError, InputError, describe
from arena.loading.recipes import Entrant
from arena.loading.sources import Bundle
from arena.terminal import notice
from arena.tournament.cluster import node
from arena.tournament.cluster.payload import PACKAGE, Contents, Packer, Payload, versions_needed

CONNECT_SECONDS = 5.0
WORKER_SECONDS = 30.0
"""How long to wait for a worker, at the start and whenever none is left."""
_RECOUNT_SECONDS = 1.0
_MAX_TASKS = 8192

T = TypeVar("T")


class ClusterPool:
    def __init__(self, address: str, needs: Iterable[object], crash_advice: str) -> None:
        """Connect, and refuse a cluster on which `needs` would not work as they do here."""
        packed = list(map(_packed, needs))
        bundles = {digest: files for each in packed for digest, files in each.bundles.items()}
        # Read now, so that a bot edited during the run still plays as it was entered.
        self._files = {digest: _read(files) for digest, files in bundles.items()}
        versions = versions_needed(spec for each in packed for spec in each.specs)
        self._info = node.RunInfo(uuid.uuid4().hex, versions, crash_advice)
        self._address = address
        self._slots: dict[str, int] = {}
        self._had_workers_at = time.monotonic()
        self._lanes: dict[int, str] = {}
        self._latest: dict[int, Future[Any]] = {}
        """Each lane's last task, which its next must follow."""
        self._closed = threading.Event()
        self._loss: ArenaError | None = None
        self._awaited: set[distributed.Future[node.Reply]] = set()
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(_MAX_TASKS, "arena-task")
        self._client = _connect(address)
        try:
            self._inspect()
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def count(self) -> int:
        """Follows the workers that join and leave."""
        if self._loss:
            raise self._loss
        return max(1, sum(self._slots.values()))

    def submit(self, function: Callable[..., T], *args: Any, lane: int | None = None) -> Future[T]:
        earlier = [self._latest[lane]] if lane in self._latest else []
        future = self._threads.submit(self._run, Packer((function, args)), lane, earlier)
        if lane is not None:
            self._latest[lane] = future
        return future

    def close(self) -> None:
        self._cancel()
        self._threads.shutdown(cancel_futures=True)
        with contextlib.suppress(Exception):  # Whoever is out of reach leaves when idle.
            if self._client.status == "running":
                self._client.run(node.end_run, self._info.run_id, on_error="ignore")
        self._client.close()

    def _cancel(self) -> None:
        with self._lock, contextlib.suppress(Exception):  # A lost scheduler has cancelled them.
            self._closed.set()
            self._client.cancel(list(self._awaited))

    def _watch(self) -> None:
        """Dask would let a task wait for ever for a worker."""
        try:
            while not self._closed.wait(_RECOUNT_SECONDS):
                self._recount()
        except ArenaError as error:
            self._loss = error
            self._cancel()

    def _recount(self) -> None:
        if self._client.status != "running":
            raise ArenaError(f"lost the cluster at {self._address}")
        with self._explained():
            threads = self._client.nthreads()
        self._slots = {name: self._slots.get(name, count) for name, count in threads.items()}
        if self._slots:
            self._had_workers_at = time.monotonic()
        elif time.monotonic() - self._had_workers_at > WORKER_SECONDS:
            raise ArenaError(f"the cluster at {self._address} has no workers left")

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

    def _run(self, task: Packer, lane: int | None, earlier: list[Future[Any]]) -> Any:
        """Files follow only when a worker asks, so each gets them once, however late it joins."""
        wait(earlier)
        reply = self._ask(task.payload, {}, lane, self._worker_for(lane))
        while reply.lacking:
            # A ladder's uploads come later, and never change.
            files = {key: self._files.get(key) or _read(task.bundles[key]) for key in reply.lacking}
            reply = self._ask(task.payload, files, lane, reply.worker)
        if lane is not None:
            self._lanes[lane] = reply.worker
        answer = pickle.loads(reply.answer)
        if isinstance(answer, ArenaError):
            raise type(answer)(f"on the worker at {reply.worker}: {answer}")
        return answer

    def _worker_for(self, lane: int | None) -> str | None:
        """A new lane, or one whose worker has gone, takes the worker with the most room."""
        with self._lock:
            if lane is None or not (slots := self._slots):
                return None
            if self._lanes.get(lane) not in slots:
                taken = list(self._lanes.values())
                self._lanes[lane] = min(slots, key=lambda name: taken.count(name) / slots[name])
            return self._lanes[lane]

    def _ask(
        self, payload: Payload, files: Mapping[str, Contents], lane: int | None, worker: str | None
    ) -> node.Reply:
        with self._explained(), self._lock:
            if self._closed.is_set():
                raise CancelledError
            future = self._client.submit(
                node.run,
                *(self._info, payload, files, lane),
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
            raise ArenaError("several workers died while running the same task") from error
        except Exception as error:
            lost = ArenaError(f"lost the cluster at {self._address}: {describe(error)}")
            raise self._loss or lost from error


def _connect(address: str) -> distributed.Client:
    # Dask's advice is to scatter large inputs, but scattered data dies with its worker.
    warnings.filterwarnings("ignore", "Sending large graph", module="distributed")
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise InputError(f"no Dask scheduler answers at {address}") from error
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"--cluster should be like tcp://HOST:8786, not '{address}'") from error


def _packed(value: object) -> Packer:
    try:
        return Packer(value)
    except Exception as error:
        label = value.info.label if isinstance(value, Entrant) else getattr(value, "name", value)
        raise InputError(f"{label} cannot be sent to a cluster: {describe(error)}") from error


def _read(files: Bundle) -> Contents:
    try:
        return {name: (files.root / name).read_bytes() for name in files.names}
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
