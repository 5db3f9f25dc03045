"""Moves requests to a bot and its replies and log back, and never blocks on a bot that stalls."""

import codecs
import contextlib
import json
import os
import queue
import re
import select
import sys
import threading
from collections import deque
from collections.abc import Callable
from subprocess import Popen
from typing import IO, Any

from arena.bots.messages import MAX_LOG_BYTES, MAX_REPLY_BYTES, PLAIN_REPLIES, REPLY_KEYS, FileUse

Reply = dict[str, Any]

PLAIN_ACTIONS = {
    spelling: action
    for action, line in enumerate(PLAIN_REPLIES)
    for spelling in (line, line.replace(b" ", b""))
}
_REPLY_KEY = re.compile(rf'"(?:{"|".join(REPLY_KEYS)})"\s*:'.encode())
_MAX_UNREAD = 1000
_MAX_FILES = 100_000
_CHUNK = 65536

Sink = Callable[[bytes], None]


class Log:
    """What a bot printed and opened. Keeps the beginning, as the first error explains the rest."""

    def __init__(self) -> None:
        self.files: list[FileUse] = []
        self._room = MAX_LOG_BYTES
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._text = ""

    def add(self, data: bytes) -> None:
        if self._room >= 0:
            self._text += self._decoder.decode(data[: self._room])
            self._room -= len(data)
            if self._room < 0:
                self._text += "\n[The log is full; later output is dropped.]\n"

    def take(self) -> str:
        text, self._text = self._text, ""
        return text


class Inbox:
    """Picks the replies out of a stream. A program may print other things between them."""

    def __init__(self, log: Log, trusted: bool = True) -> None:
        """Unless it is `trusted`, what a bot says of its loading and its files is dropped."""
        self.log = log
        self.asked_to_load = False
        self._trusted = trusted
        self.replies: deque[Reply] = deque(maxlen=_MAX_UNREAD)
        self.unfinished = b""

    def add(self, data: bytes) -> None:
        if not self.unfinished and data in PLAIN_ACTIONS:
            self.replies.append({"action": PLAIN_ACTIONS[data]})
            return
        lines, newline, self.unfinished = (self.unfinished + data).rpartition(b"\n")
        if _REPLY_KEY.search(lines):
            for line in lines.split(b"\n"):
                self._read(line)
        else:
            self.log.add(lines + newline)
        if len(self.unfinished) > MAX_REPLY_BYTES:
            self.flush()

    def flush(self) -> None:
        self.log.add(self.unfinished)
        self.unfinished = b""

    def _read(self, line: bytes) -> None:
        printed, brace, rest = line.partition(b"{")
        try:
            reply = json.loads((brace + rest).decode())
        except (ValueError, RecursionError):
            reply = {}
        if reply.keys().isdisjoint(REPLY_KEYS):
            self.log.add(line + b"\n")
        elif not self._trusted and ("loading" in reply or "arena_file" in reply):
            self.asked_to_load |= "loading" in reply
        elif "arena_file" in reply:
            match reply["arena_file"]:
                case [str(path), bool(written), bool(existed)] if len(self.log.files) < _MAX_FILES:
                    self.log.files.append(FileUse(path, written, existed))
        else:
            self.replies.append(reply)
            if printed:
                self.log.add(printed + b"\n")


if sys.platform != "win32":

    class PolledPipes:
        """Requests go to standard input, replies come on standard output, and the log on error."""

        def __init__(self, popen: Popen[bytes], inbox: Inbox) -> None:
            self.broken = False
            """Whether the bot's end of the reply pipe has closed."""
            self._streams = _streams(popen)
            self._requests, self._replies, log = (stream.fileno() for stream in self._streams)
            self._sinks: dict[int, Sink] = {self._replies: inbox.add, log: inbox.log.add}
            self._unsent = b""
            self._only_a_reply = [(self._replies, select.POLLIN)]
            self._poll = select.poll()
            for descriptor in self._sinks:
                self._poll.register(descriptor, select.POLLIN)
            os.set_blocking(self._requests, False)

        def send(self, data: bytes) -> None:
            waiting = self._unsent
            data = waiting + data
            try:
                self._unsent = data[os.write(self._requests, data) :]
            except BlockingIOError:
                self._unsent = data
            except BrokenPipeError:
                self._unsent = b""  # The reply pipe will tell what became of it.
            if self._unsent:
                self._poll.register(self._requests, select.POLLOUT)
            elif waiting:
                self._poll.unregister(self._requests)

        def intercept(self, milliseconds: int) -> bytes:
            """Read the reply pipe directly, past the inbox, if it alone has data in time."""
            if self._poll.poll(milliseconds) == self._only_a_reply:
                return os.read(self._replies, _CHUNK)
            return b""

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

    def intercept(self, milliseconds: int) -> bytes:
        return b""  # Beside a thread's delay, `pump` costs little.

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


if sys.platform == "win32":
    Pipes = ThreadedPipes
else:
    Pipes = PolledPipes


def _streams(popen: Popen[bytes]) -> list[IO[bytes]]:
    return [stream for stream in (popen.stdin, popen.stdout, popen.stderr) if stream]
