"""What a bot writes: its replies, and a capped log of everything else."""

import codecs
import json
import re
from collections import deque
from typing import Any

from arena.bots.messages import MAX_LOG_BYTES, MAX_REPLY_BYTES, REPLY_KEYS

Reply = dict[str, Any]

_REPLY_KEY = re.compile(rf'"(?:{"|".join(REPLY_KEYS)})"\s*:'.encode())
_PLAIN_ACTION = re.compile(rb'{"action": ?(0|[1-9][0-9]{0,8})}\n')
_MAX_UNREAD = 1000


class Log:
    """Keeps the beginning, since the first error usually explains the rest."""

    def __init__(self) -> None:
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

    def __init__(self, log: Log) -> None:
        self.log = log
        self.replies: deque[Reply] = deque(maxlen=_MAX_UNREAD)
        self._unfinished = b""

    def add(self, data: bytes) -> None:
        if not self._unfinished and (plain := _PLAIN_ACTION.fullmatch(data)):
            self.replies.append({"action": int(plain[1])})  # Nearly every reply, so done quickly.
            return
        lines, newline, self._unfinished = (self._unfinished + data).rpartition(b"\n")
        if _REPLY_KEY.search(lines):
            for line in lines.split(b"\n"):
                self._read(line)
        else:
            self.log.add(lines + newline)
        if len(self._unfinished) > MAX_REPLY_BYTES:
            self.flush()

    def flush(self) -> None:
        self.log.add(self._unfinished)
        self._unfinished = b""

    def _read(self, line: bytes) -> None:
        printed, brace, rest = line.partition(b"{")
        try:
            reply = json.loads((brace + rest).decode())
        except (ValueError, RecursionError):
            reply = {}
        if reply.keys().isdisjoint(REPLY_KEYS):
            self.log.add(line + b"\n")
        else:
            self.replies.append(reply)
            if printed:
                self.log.add(printed + b"\n")
