"""Arrays and JSON in one safetensors file, with a format version and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from arena.engine.rules import Array
from arena.errors import InputError
from arena.files import write_whole

FORMAT_VERSION = 1


def save_tensors(path: Path, arrays: Mapping[str, Array], facts: Mapping[str, Any]) -> None:
    # safetensors writes a transposed array's memory as it lies, which scrambles it.
    tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps(facts)
    metadata = {
        "arena_format": str(FORMAT_VERSION),
        "facts": text,
        "checksum": checksum(tensors, text),
    }
    write_whole(path, safetensors.numpy.save(tensors, metadata))


def load_tensors(path: Path, with_arrays: bool = True) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays and the facts. Reading the facts alone is quick, but skips the checksum."""
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            _check_format(path, metadata)
            names = file.keys() if with_arrays else []
            arrays = {name: file.get_tensor(name) for name in names}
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
