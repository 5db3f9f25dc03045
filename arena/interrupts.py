"""Makes Ctrl-C count, even where a library swallows it or raises something else in its place."""

import _thread
import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from types import FrameType

_RETRY_SECONDS = 0.02


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """After Ctrl-C this block ends in `KeyboardInterrupt`.

    Imports turn one into `ImportError`, Numba into a failure to compile, and Python only prints
    one that is raised in a destructor or a callback from C.
    """
    handler, hook, interrupted = signal.getsignal(signal.SIGINT), sys.unraisablehook, False
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return

    def note(number: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        try:
            handler(number, frame)
        except KeyboardInterrupt:
            interrupted = True
            raise

    def raise_again(unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is not KeyboardInterrupt:
            hook(unraisable)
            return
        threading.Timer(_RETRY_SECONDS, lambda: _thread.interrupt_main() if inside else 0).start()

    inside, sys.unraisablehook = True, raise_again
    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        inside, sys.unraisablehook = False, hook
        signal.signal(signal.SIGINT, handler)
        if interrupted:
            raise KeyboardInterrupt
