"""A checksum of a state tree, since a pickle has none of its own."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

CHECKSUM = "_checksum"


def checksum(tree: Any) -> int:
    """The CRC-32 of the tree's arrays and plain values, the same on every machine."""
    total = 0
    for part in _parts(tree):
        total = zlib.crc32(part, total)
    return total


def _parts(value: Any) -> Iterator[bytes]:
    """Any other object is passed over. One of ours has a checksum of its own."""
    match value:
        case np.ndarray() | np.generic() if value.dtype != object:
            little_endian = np.asarray(value, value.dtype.newbyteorder("<"))
            yield f"{little_endian.dtype.str}{little_endian.shape}".encode()
            yield little_endian.tobytes()
        case np.ndarray():
            yield from _parts(value.tolist())
        case dict():
            yield from _parts(list(value.items()))
        case list() | tuple() | range():
            for item in value:
                yield from _parts(item)
        case bytes():
            yield value
        case _ if value is None or type(value) in (bool, int, float, str):
            yield ascii(value).encode()
