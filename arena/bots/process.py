"""One life of a bot's process. Whatever goes wrong in it becomes a `Forfeit`."""

import signal
import time

from arena.bots.clock import TICK_SECONDS, Clock
from arena.bots.pipes import PLAIN_ACTIONS, Inbox, Log, Pipes, Reply
from arena.bots.process_tree import ProcessTree
from arena.engine.agent import Forfeit

_MOST_DRAINED_CHUNKS = 32
_SECONDS_TO_EXIT = 0.2
_SECONDS_BETWEEN_CHECKS = 5 * TICK_SECONDS  # Seldom, as most moves are quick.


class BotProcess:
    def __init__(self, tree: ProcessTree, sandboxed: bool, memory: int, log: Log) -> None:
        self._tree = tree
        self._tree.pause()  # In the sandbox, a bot runs only while a clock does.
        self.alive, self.sandboxed = True, sandboxed
        self._memory = memory
        self._inbox = Inbox(log, trusted=not self.sandboxed)
        self._pipes = Pipes(self._tree.popen, self._inbox)
        self._exit_code = 0
        self._asked_at: float | None = None
        self._usage = self._tree.usage()
        self._memory_read_at = time.monotonic()

    @property
    def asked_to_load(self) -> bool:
        """Whether a request to stop the clock has been ignored."""
        return self._inbox.asked_to_load

    def send(self, data: bytes) -> None:
        self._pipes.send(data)

    def ask(self, request: bytes, milliseconds: int) -> int | None:
        """A plain action that comes too soon to need a clock. After None, call `receive`."""
        inbox, pipes, started = self._inbox, self._pipes, time.monotonic()
        pipes.send(request)
        if inbox.replies or inbox.unfinished:
            return None
        if self.sandboxed:
            self._tree.resume()
        if (action := PLAIN_ACTIONS.get(data := pipes.intercept(milliseconds))) is None:
            inbox.add(data)
            self._asked_at = started
            return None
        if self.sandboxed:
            self._tree.pause()
        if started - self._memory_read_at > _SECONDS_BETWEEN_CHECKS:
            self._check_memory(every=0)
        return action

    def receive(self, clock: Clock) -> Reply:
        """The next reply. If none comes in time, the process is killed."""
        clock.start(self._asked_at)
        self._asked_at = None
        if not self._inbox.replies:
            self._tree.resume()
        while not self._inbox.replies:
            if self._pipes.broken:
                raise self._crash()
            if clock.expired:
                self.kill()
                raise Forfeit("timeout", clock.complaint)
            if (wait := clock.until_reading()) <= 0:
                clock.read(self._usage.activity())
                self._check_memory(every=TICK_SECONDS)
            self._pipes.pump(max(0, wait))
        self._tree.pause()
        clock.stop()
        self._check_memory(every=_SECONDS_BETWEEN_CHECKS)
        return self._inbox.replies.popleft()

    def catch_up(self) -> None:
        """Read what was written unasked, which also finds out whether the process has died."""
        self._drain()
        self._inbox.replies.clear()
        if self._pipes.broken:
            self.kill()

    def kill(self) -> None:
        if self.alive:
            self.alive = False
            self._exit_code = self._tree.end()
            self._drain()
            self._inbox.flush()
            self._pipes.close()

    def _drain(self) -> None:
        for _ in range(_MOST_DRAINED_CHUNKS):
            if not self._pipes.pump(0):
                return

    def _check_memory(self, every: float) -> None:
        if (now := time.monotonic()) - self._memory_read_at < every:
            return
        self._memory_read_at = now
        if self._usage.memory() > self._memory:
            self.kill()
            raise Forfeit("memory", f"used more than its {self._memory / 2**20:g} MB of memory")
        if excess := self._tree.excess():
            self.kill()
            raise Forfeit("memory", excess)

    def _crash(self) -> Forfeit:
        # A program's pipes may close a moment before it exits, and its own exit code says more.
        deadline = time.monotonic() + _SECONDS_TO_EXIT
        while self._tree.popen.poll() is None and time.monotonic() < deadline:
            time.sleep(0.001)
        self.kill()
        if self._exit_code >= 0:
            return Forfeit("crash", f"its process exited with code {self._exit_code}")
        names = {each.value: each.name for each in signal.Signals}
        name = names.get(-self._exit_code, f"signal {-self._exit_code}")
        return Forfeit("crash", f"its process was killed by {name}")
