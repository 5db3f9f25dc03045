"""Imports what every Python bot needs, and then forks a supervisor and a bot for each request.

Standard input is a socket. A request is a bot's folder, with four descriptors: its three standard
streams and its supervisor's channel. No bot's code or data ever enters this process.
"""

import contextlib
import functools
import os
import signal
import socket
import sys

# ruff: noqa: E402
assert sys.platform != "win32"

import numpy as np

from arena.bots import supervisor
from arena.bots.child.main import main as play

_LONGEST_PATH = 2**16


def main() -> None:
    requests = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, lambda *_: _reap(os.WNOHANG))
    while True:
        folder, descriptors, _, _ = socket.recv_fds(requests, _LONGEST_PATH, 4)
        if not folder:
            _reap(0)
            os._exit(0)
        if os.fork() == 0:
            requests.close()
            _supervise(folder, *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def _reap(options: int) -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _supervise(folder: bytes, *descriptors: int) -> None:
    *streams, channel = descriptors
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    supervisor.report(channel, os.getpid())
    supervisor.main(channel, functools.partial(_fork_bot, folder, channel))
    os._exit(0)


def _fork_bot(folder: bytes, channel: int) -> int:
    os.chdir(folder)
    if bot := os.fork():
        with contextlib.suppress(OSError):  # Both set the group, as either may run first.
            os.setpgid(bot, bot)
        return bot
    os.setpgid(0, 0)
    os.close(channel)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    np.random.seed()  # noqa: NPY002 - or all copies would draw alike; `random` does this itself.
    play()
    sys.exit()
