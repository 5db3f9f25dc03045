"""Interrupts rules that loop for ever, where the system has a timer to do it with."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

PATIENCE_SECONDS = 20  # Of processor time, so that a busy machine does not count.


@contextlib.contextmanager
def watchdog() -> Iterator[Callable[[], object]]:
    """Yields a function to call after each sign of progress."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield lambda: None
        return
    previous = signal.signal(signal.SIGVTALRM, _interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE_SECONDS)
        yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE_SECONDS)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _interrupt(*_: object) -> None:
    raise TimeoutError(f"still running after {PATIENCE_SECONDS:g} s; is this an endless loop?")
