"""The local files that a game or an agent is made of."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from arena.files import hash_file


@dataclass(frozen=True)
class Bundle:
    """Files under one folder. A cluster copies them to its workers and changes only `root`."""

    root: Path
    names: tuple[str, ...]
    """Relative to `root`, with forward slashes. The first is the main file."""
    digest: str

    @property
    def main(self) -> Path:
        return self.root / self.names[0]

    @property
    def helper_packages(self) -> set[str]:
        """The top-level names under which its other Python files are imported."""
        helpers = (name for name in self.names[1:] if name.endswith(".py"))
        return {name.partition("/")[0].removesuffix(".py") for name in helpers}


def bundle(main: Path, others: Iterable[Path] = (), root: Path | None = None) -> Bundle:
    """Hash `main` together with `others`, which lie below `root`: by default, its folder."""
    root = root or main.absolute().parent
    first, *rest = (path.absolute().relative_to(root).as_posix() for path in (main, *others))
    names = (first, *sorted({*rest} - {first}))
    digest = hashlib.sha256()
    for name in names:
        digest.update(name.encode(errors="replace") + hash_file(root / name))
    return Bundle(root, names, digest.hexdigest()[:20])
