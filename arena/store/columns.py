"""Packs columns of numbers end to end, each in a narrower type if one holds it exactly."""

from collections.abc import Iterable

import numpy as np

from arena.engine.rules import Array


def narrowed(column: Array) -> Array:
    column = np.ascontiguousarray(column)
    with np.errstate(invalid="ignore"):
        for narrow in "<i1", "<i2":
            if ((candidate := column.astype(narrow)) == column).all():
                return candidate
    return column


def pack(columns: Iterable[Array]) -> tuple[list[str], bytes]:
    """Each column's type, and the bytes of them all."""
    stored = [np.ascontiguousarray(each, each.dtype.newbyteorder("<")) for each in columns]
    return [each.dtype.str for each in stored], b"".join(each.data for each in stored)


def unpack(types: list[str], packed: bytes, length: int) -> list[Array]:
    """Raises `ValueError` if `packed` has another size."""
    columns, offset = [], 0
    for name in types:
        columns.append(np.frombuffer(packed, name, length, offset))
        offset += columns[-1].nbytes
    if length < 1 or offset != len(packed):
        raise ValueError("a block does not hold the games that it claims to")
    return columns
