"""Moves bytes to and from a bot, and never blocks on one that has stopped reading or writing."""

import contextlib
import os
import queue
import select
import sys
import threading
from collections.abc import Callable
from subprocess import Popen
from typing import IO

from arena.bots.output import Inbox

_CHUNK = 65536

Sink = Callable[[bytes], None]


class PolledPipes:
    """Requests go to standard input, replies come on standard output, and the log on error."""

    def __init__(self, popen: Popen[bytes], inbox: Inbox) -> None:
        self.broken = False
        """Whether the bot's end of the reply pipe has closed."""
        self._streams = _streams(popen)
        self._requests, self._replies, log = (stream.fileno() for stream in self._streams)
        self._sinks: dict[int, Sink] = {self._replies: inbox.add, log: inbox.log.add}
        self._unsent = b""
        self._poll = select.poll()
        for descriptor in self._sinks:
            self._poll.register(descriptor, select.POLLIN)
        os.set_blocking(self._requests, False)

    def send(self, data: bytes) -> None:
        was_waiting = bool(self._unsent)
        data = self._unsent + data
        try:
            self._unsent = data[os.write(self._requests, data) :]
        except BlockingIOError:
            self._unsent = data
        except BrokenPipeError:
            self._unsent = b""  # The reply pipe will tell what became of it.
        if self._unsent:
            self._poll.register(self._requests, select.POLLOUT)
        elif was_waiting:
            self._poll.unregister(self._requests)

    def pump(self, seconds: float) -> bool:
        """Wait up to `seconds` for something to move. Returns whether anything did."""
        events = self._poll.poll(seconds * 1000)
        for descriptor, _ in events:
            if descriptor == self._requests:
                self.send(b"")
            elif data := os.read(descriptor, _CHUNK):
                self._sinks[descriptor](data)
            else:
                self._poll.unregister(descriptor)
                self.broken |= descriptor == self._replies
        return bool(events)

    def close(self) -> None:
        for stream in self._streams:
            stream.close()


class ThreadedPipes:
    """The same for Windows, which cannot poll a pipe."""

    def __init__(self, popen: Popen[bytes], inbox: Inbox) -> None:
        self.broken = False
        self._inbox = inbox
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._incoming: queue.SimpleQueue[tuple[Sink, bytes]] = queue.SimpleQueue()
        self._room = threading.Semaphore(64)  # Holds back a bot that prints while nobody reads.
        requests, replies, log = _streams(popen)
        threading.Thread(target=self._write, args=(requests,), daemon=True).start()
        for source in ((replies, inbox.add), (log, inbox.log.add)):
            threading.Thread(target=self._read, args=source, daemon=True).start()

    def send(self, data: bytes) -> None:
        self._outgoing.put(data)

    def pump(self, seconds: float) -> bool:
        try:
            sink, data = self._incoming.get(timeout=seconds)
        except queue.Empty:
            return False
        self._room.release()
        sink(data)
        self.broken |= not data and sink == self._inbox.add
        return True

    def close(self) -> None:
        self._outgoing.put(b"")
        self._room.release(1000)

    def _write(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stream:
            while data := self._outgoing.get():
                while data:
                    data = data[stream.write(data) :]

    def _read(self, stream: IO[bytes], sink: Sink) -> None:
        with contextlib.suppress(OSError), stream:
            while self._room.acquire() and (data := stream.read(_CHUNK)):
                self._incoming.put((sink, data))
        self._incoming.put((sink, b""))


def connect(popen: Popen[bytes], inbox: Inbox) -> PolledPipes | ThreadedPipes:
    return (ThreadedPipes if sys.platform == "win32" else PolledPipes)(popen, inbox)


def _streams(popen: Popen[bytes]) -> list[IO[bytes]]:
    return [stream for stream in (popen.stdin, popen.stdout, popen.stderr) if stream]
