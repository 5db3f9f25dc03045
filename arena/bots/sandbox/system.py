"""What every sandboxed process is given: the system's programs and libraries, and few variables."""

import functools
import os
import shutil
import site
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

_SOFTWARE = ("bin", "lib", "lib32", "lib64", "libexec", "include")
_SETTINGS = (
    *("ld.so.*", "alternatives", "localtime", "timezone", "os-release", "mime.types"),
    *("java*", "python3*", "ssl/openssl.cnf", "pki/tls/openssl.cnf", "crypto-policies"),
)
_KERNEL = (
    *("/dev/zero", "/dev/random", "/dev/urandom"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)
_TOOLS = ("gcc", "g++", "clang", "make", "java", "javac", "node", "rustc", "cargo", "go")
_KEPT_VARIABLES = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "ARENA_COMPILE")
_KEPT_ENDINGS = ("_NUM_THREADS", "_MAXIMUM_THREADS")
_ARENA = Path(__file__).parents[2]


def readable() -> list[Path]:
    """Never a whole prefix such as /usr or a venv, in which somebody may keep a project."""
    return [*_installed(), *_tools()]


def listable() -> list[Path]:
    """Python finds a package by listing the folder that holds it."""
    return [folder for folder in _source_folders() if not Path.home().is_relative_to(folder)]


def installation_of(program: Path) -> Iterator[Path]:
    """The software around a program that is on the path, or that is a venv's Python."""
    prefix, real = program.parents[1:2], program.resolve()
    is_venv = any((each / "pyvenv.cfg").is_file() for each in prefix)
    if is_venv or str(program.parent) in os.get_exec_path():
        yield real
        for folder in {program.parent, real.parent}:
            if folder.name == "bin" and folder.parent != Path.home():
                yield from (folder.parent / name for name in (*_SOFTWARE, "pyvenv.cfg"))
                if (folder.parent / "release").is_file():  # A JDK.
                    yield from (folder.parent / name for name in ("conf", "release"))


def environment(given: Mapping[str, str], scratch: Path) -> dict[str, str]:
    kept = (name for name in given if name in _KEPT_VARIABLES or name.endswith(_KEPT_ENDINGS))
    allowed = {path.resolve() for path in readable()}
    path = [each for each in os.get_exec_path() if Path(each).resolve() in allowed]
    return {
        **{name: given[name] for name in kept},
        **dict.fromkeys(("HOME", "TMPDIR"), str(scratch)),
        "PATH": os.pathsep.join([*path, str(Path(sys.executable).parent)]),
        "USER": "bot",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONUSERBASE": site.getuserbase(),
        "ARENA_CACHE": str(scratch / ".arena"),
        "RUSTUP_HOME": str(_rustup()),
        # Java ignores TMPDIR, and would start threads for every core.
        "JAVA_TOOL_OPTIONS": f'-Djava.io.tmpdir="{scratch}" -XX:-UsePerfData -XX:+UseSerialGC',
    }


@functools.cache
def _installed() -> list[Path]:
    systems = [Path(prefix, name) for prefix in ("/", "/usr", "/usr/local") for name in _SOFTWARE]
    pythons = {sys.prefix, sys.base_prefix, sys.base_exec_prefix}
    return [
        *systems,
        *map(Path, ("/usr/share", "/usr/local/share", *_KERNEL)),
        *(path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)),
        *(Path(prefix, name) for prefix in pythons for name in (*_SOFTWARE, "pyvenv.cfg")),
        *_site_folders(),
        *_editable_packages(),
        _ARENA,
    ]


def _site_folders() -> list[Path]:
    own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return list(map(Path, [*site.getsitepackages(), *own]))


@functools.cache
def _source_folders() -> list[Path]:
    """Those that `pip install -e` has put on the path."""
    found = [] if _ARENA.parent in _site_folders() else [_ARENA.parent]
    for file in (file for folder in _site_folders() for file in folder.glob("*.pth")):
        lines = filter(None, file.read_text(errors="replace").splitlines())
        found += filter(os.path.isdir, (file.parent / line for line in lines))
    return found


def _editable_packages() -> Iterator[Path]:
    """The packages alone, and not the rest of the projects that hold them."""
    for folder in _source_folders():
        yield from (file.parent for file in folder.glob("*/__init__.py"))
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # As setuptools installs them.
            yield from map(Path, getattr(module, "MAPPING", {}).values())


def _tools() -> Iterator[Path]:
    """Compilers and runtimes on the path, wherever they are installed."""
    for found in filter(None, map(shutil.which, _TOOLS)):
        yield from installation_of(Path(found))
    yield from (_rustup() / name for name in ("toolchains", "settings.toml"))


def _rustup() -> Path:
    return Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
