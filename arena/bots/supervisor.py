"""Starts one bot, and kills all that it started once the bot or the referee is gone.

A looping bot never notices that the referee has died, so this small process watches for it.
It runs as a script, without site packages: `supervisor.py CHANNEL POLICY COMMAND...`. CHANNEL is a
socket, on which it writes the bot's process id and later its exit code, one line each. POLICY is
empty, or else an open file that describes a sandbox. The fork server calls `main` itself.
"""

import _thread
import ctypes
import os
import signal
import sys
import time

TYPE_CHECKING = False  # Importing `typing` for it would slow the start of every bot.
if TYPE_CHECKING:
    from collections.abc import Callable

assert sys.platform != "win32"  # There a job object does this work.

_PR_SET_CHILD_SUBREAPER = 36


def main(
    channel: int, spawn: "Callable[[], int]", wait: "Callable[[], tuple[int, int]]" = os.wait
) -> None:
    os.set_inheritable(channel, False)
    if sys.platform == "linux":
        # Orphans now become children of this process, even those that left the bot's group.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        bot = spawn()
    except OSError as error:
        report(channel, error.strerror)
        return
    os.close(0)
    os.close(1)
    report(channel, bot)
    _thread.start_new_thread(_kill_when_cut, (channel, bot))
    while (ended := wait())[0] != bot:
        pass
    _kill(-bot)
    _kill_orphans()
    report(channel, os.waitstatus_to_exitcode(ended[1]))


def _spawn(command: list[str]) -> int:
    ignored = (signal.SIGINT, signal.SIGPIPE)
    return os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=ignored)


def _main_in_sandbox(channel: int, command: list[str], policy: int) -> None:
    import marshal

    sys.path.append(__file__.removesuffix("supervisor.py") + "sandbox")
    module = __import__("confinement")
    with os.fdopen(policy, "rb") as file:
        confinement = module.Confinement(*marshal.load(file))
    try:
        main(channel, lambda: confinement.spawn(command), confinement.wait)
    except module.SetupFailed as error:
        report(channel, f"!{error}")
    finally:
        confinement.clean_up()


def _kill_when_cut(channel: int, bot: int) -> None:
    try:
        os.read(channel, 1)
    finally:
        _kill(-bot)
        _kill(bot)  # It may have moved to another group.


def _kill_orphans() -> None:
    """Each death may leave new orphans, so go on until no child is left."""
    while True:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
        for process in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
            if _parent_of(process) == os.getpid():
                _kill(int(process))
        time.sleep(0.001)


def _parent_of(process: str) -> int | None:
    try:
        with open(f"/proc/{process}/stat", "rb") as file:  # noqa: PTH123
            return int(file.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return None


def _kill(target: int) -> None:
    try:  # noqa: SIM105 - like pathlib, contextlib would slow the start of every bot.
        os.kill(target, signal.SIGKILL)
    except OSError:
        pass


def report(channel: int, news: object) -> None:
    try:  # noqa: SIM105
        os.write(channel, f"{news}\n".encode())
    except OSError:
        pass


if __name__ == "__main__":
    if sys.argv[2]:
        _main_in_sandbox(int(sys.argv[1]), sys.argv[3:], int(sys.argv[2]))
    else:
        main(int(sys.argv[1]), lambda: _spawn(sys.argv[3:]))
    os._exit(0)
