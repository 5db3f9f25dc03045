"""Arrays and JSON in one safetensors file, with a format version and a checksum."""

import hashlib
import json
import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from arena.engine.rules import Array
from arena.errors import ArenaError, InputError
from arena.files import replacing

FORMAT_VERSION = 1
_LEAST_MAPPED_BYTES = 8 * 2**20
_KINDS = {"F": "f", "I": "i", "U": "u"}  # The first letter of a type, as in F32, and NumPy's.


def save_tensors(path: Path, arrays: Mapping[str, Array], facts: Mapping[str, Any]) -> None:
    # safetensors writes a transposed array's memory as it lies, which scrambles it.
    tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps(facts)
    metadata = {
        "arena_format": str(FORMAT_VERSION),
        "facts": text,
        "checksum": checksum(tensors, text),
    }
    with replacing(path) as partial:
        try:
            safetensors.numpy.save_file(tensors, partial, metadata)  # Straight from the arrays.
        except safetensors.SafetensorError as error:
            cause = str(error).rpartition(": ")[2].partition(" (os error")[0]
            raise ArenaError(f"cannot write {path}: {cause}") from error


def load_tensors(
    path: Path, with_arrays: bool = True, mapped: bool = False
) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays and the facts. Reading the facts alone is quick, but skips the checksum.

    With `mapped`, processes share one copy of each large array, except on Windows, where nobody
    could then replace the file.
    """
    mapped = mapped and sys.platform != "win32"
    try:
        with safetensors.safe_open(path, framework="numpy", backend="pread") as file:
            metadata = file.metadata() or {}
            _check_format(path, metadata)
            arrays = _large_arrays(path) if with_arrays and mapped else {}
            unread = [name for name in file.offset_keys() if with_arrays and name not in arrays]
            arrays |= {name: file.get_tensor(name) for name in unread}
        if with_arrays and checksum(arrays, metadata["facts"]) != metadata["checksum"]:
            raise ValueError("its checksum is wrong")
        return arrays, json.loads(metadata["facts"])
    except InputError:
        raise
    except OSError as error:
        cause = error.strerror or str(error).removesuffix(f": {path}")
        raise InputError(f"cannot read {path}: {cause}") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged or is not a model ({error})") from error


def _large_arrays(path: Path) -> dict[str, Array]:
    """Copy-on-write maps into a file that safetensors has accepted. It offers none for NumPy."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        del header["__metadata__"]
        data_start, arrays = file.tell(), {}
        for name, entry in header.items():
            (start, end), shape = entry["data_offsets"], tuple(entry["shape"])
            if end - start >= _LEAST_MAPPED_BYTES and (kind := _KINDS.get(entry["dtype"][0])):
                dtype = f"<{kind}{(end - start) // math.prod(shape)}"
                arrays[name] = np.asarray(np.memmap(file, dtype, "c", data_start + start, shape))
    return arrays


def _check_format(path: Path, metadata: Mapping[str, str]) -> None:
    if "arena_format" not in metadata:
        raise InputError(f"{path} was not saved by arena")
    if int(metadata["arena_format"]) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {metadata['arena_format']}, and this arena reads up to "
            f"{FORMAT_VERSION}; upgrade arena"
        )


def checksum(arrays: Mapping[str, Array], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        digest.update(f"{name} {arrays[name].dtype} {arrays[name].shape}".encode())
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()
