"""Integers mod 2^64, their bytes on the wire, and uniform draws.

Elements are int64 arrays: they wrap as uint64 would, and mix with Python integers in the same way on
every numpy from 1.24 on. A value that needs fewer bits lives in the low ones; those above are junk.
"""

import hashlib
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ring = NDArray[np.int64]
Dims = tuple[int, ...]

SEED_SIZE = 32
_NATIVE = {1: "<u1", 2: "<u2", 4: "<u4", 8: "<i8"}


def encode(values: ArrayLike, scale: int) -> Ring:
    """Real numbers in fixed point, with `scale` bits after the point."""
    return np.asarray(np.rint(np.multiply(values, 2.0**scale, dtype=np.float64)), np.int64)


def rounded(values: Ring, dropped: int | Ring) -> Ring:
    """Public values with their last bits dropped, to the nearest."""
    return (values + (1 << (dropped - 1))) >> dropped


def low(values: Ring, bits: int) -> Ring:
    return values & ((1 << bits) - 1) if bits < 64 else values


def as_signed(values: Ring, bits: int) -> Ring:
    return values << (64 - bits) >> (64 - bits)


def byte_count(dims: Dims, bits: int) -> int:
    """Each element takes whole bytes, and so does its mask: no byte has a spare bit left uncovered."""
    return math.prod(dims) * ((bits + 7) // 8)


def pack(values: NDArray[np.integer[Any]], bits: int) -> bytes:
    width = byte_count((), bits)
    if width in _NATIVE:
        return values.astype(_NATIVE[width], copy=False).tobytes()
    words = np.ascontiguousarray(values, "<i8")
    return np.ndarray(words.size, f"V{width}", words, strides=(8,)).tobytes()


def unpack(data: bytes | memoryview, dims: Dims, bits: int) -> Ring:
    width = byte_count((), bits)
    if width in _NATIVE:
        return np.frombuffer(data, _NATIVE[width]).astype(np.int64, copy=False).reshape(dims)
    # Overlapping 8-byte reads widen every element in one pass.
    words: Ring = np.ndarray(math.prod(dims), "<i8", b"".join((data, bytes(8))), strides=(width,))
    return low(words, 8 * width).reshape(dims)


def expand(seed: bytes, label: str, size: int) -> bytes:
    """The bytes that `seed` gives under `label`. Different labels give independent streams."""
    return hashlib.shake_128(seed + label.encode()).digest(size)


def draw(seed: bytes, label: str, dims: Dims, bits: int) -> Ring:
    """Elements that are uniform over all the bytes that `bits` takes."""
    return unpack(expand(seed, label, byte_count(dims, bits)), dims, bits)
