"""`--sandbox`: Landlock decides which files a bot can open, and seccomp what else it can do."""

import functools
import sys

from arena.bots.process_tree import Access, Launch, ProcessTree
from arena.errors import AgentUnavailable, InputError

LEAST_LANDLOCK = 3  # Before it, a bot could truncate any file.
_MACHINES = ("x86_64", "aarch64")


def start_tree(launch: Launch) -> ProcessTree:
    """In the sandbox, if `launch` has an `access`."""
    if launch.access is None:
        return ProcessTree(launch)
    require_sandbox()
    return _sandboxed(launch)


@functools.cache
def require_sandbox() -> None:
    """Raises `InputError`, naming what this system lacks, unless a trial works."""
    if lack := _lack():
        raise InputError(f"--sandbox needs {lack}")
    try:
        tree = _sandboxed(Launch([sys.executable, "-I", "-S", "-c", ""], None, {}, Access()))
    except (AgentUnavailable, OSError) as error:
        raise InputError(f"--sandbox does not work on this system: {error}") from error
    errors = tree.popen.communicate()[1].decode(errors="replace").strip()
    if code := tree.end():
        raise InputError(f"--sandbox cannot run {sys.executable}: {errors or f'exit code {code}'}")


def _lack() -> str | None:
    import platform

    if sys.platform != "linux":
        system = {"darwin": "macOS", "win32": "Windows"}.get(sys.platform, sys.platform)
        return f"Linux, and this is {system}"
    if platform.machine() not in _MACHINES or sys.maxsize < 2**32:
        return f"a 64-bit Python on {' or '.join(_MACHINES)}, and this is {platform.machine()}"
    import landlockpy

    if not landlockpy.supported():
        return "Landlock, which this kernel lacks or has turned off, or a container forbids"
    if (version := landlockpy.abi_version()) < LEAST_LANDLOCK:
        return f"Landlock {LEAST_LANDLOCK} (Linux 6.2) or later, and this kernel has {version}"
    try:
        import pyseccomp  # noqa: F401
    except (ImportError, RuntimeError, OSError):
        return "libseccomp; install the package libseccomp2 or libseccomp"
    return None


def _sandboxed(launch: Launch) -> ProcessTree:
    if sys.platform == "linux":
        from arena.bots.sandbox.tree import SandboxedTree

        return SandboxedTree(launch)
    raise NotImplementedError
