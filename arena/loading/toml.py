"""Finds and parses `arena.toml`. Apart from its checks, which are slow to import."""

import tomllib
from pathlib import Path
from typing import Any

from arena.errors import InputError
from arena.files import read_text

FILE_NAME = "arena.toml"


def read_nearest() -> tuple[Path, dict[str, Any]]:
    """The nearest file in or above the working directory; if there is none, an empty one here."""
    here = Path.cwd()
    for path in (folder / FILE_NAME for folder in (here, *here.parents)):
        if path.is_file():
            return path, read_toml(path)
    return here / FILE_NAME, {}


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        document = tomllib.loads(text)
        repr(document)  # What a message could not quote is refused here.
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from error
    except ValueError as error:
        raise InputError(f"{path} holds a number with too many digits") from error
    except RecursionError as error:
        raise InputError(f"{path} nests its brackets or keys too deeply") from error
    return document
