"""Public tables, built from integers alone.

An entry multiplies a uniform share, so one unit of difference between two platforms would give garbage.
"""

import hashlib
from functools import cache

import numpy as np

from hushmove.core.ring import Ring, pack, rounded

TURN_BITS = 16
SINE_SCALE = 24

EXP_INPUT_SCALE = 11
EXP_SCALE = 24
EXP_RANGE = (-9.25, 6.25)

_PRECISION = 96
_ONE = 1 << _PRECISION
_PI = 0x3243F6A8885A308D313198A2E  # floor(pi * 2^96)

Complex = tuple[int, int]


@cache
def sines() -> Ring:
    """sin(2 pi i / 2^16) for every 16-bit i."""
    coarse_cos, coarse_sin = _exponentials((0, 0), (0, _PI >> 7), 256, 30)
    fine_cos, fine_sin = _exponentials((0, 0), (0, _PI >> 15), 256, 30)
    sums = np.outer(coarse_sin, fine_cos) + np.outer(coarse_cos, fine_sin)
    return rounded(sums.ravel(), 60 - SINE_SCALE)


@cache
def exponentials() -> Ring:
    """exp(i / 2^11) for every signed 16-bit i, and 0 outside EXP_RANGE."""
    first, last = (int(end * 2**EXP_INPUT_SCALE) for end in EXP_RANGE)
    unit = _ONE >> EXP_INPUT_SCALE
    coarse, _ = _exponentials((first * unit, 0), (256 * unit, 0), (last - first) // 256, 27)
    fine, _ = _exponentials((0, 0), (unit, 0), 256, 24)
    table = np.zeros(1 << 16, np.int64)
    table[np.arange(first, last)] = rounded(np.outer(coarse, fine).ravel(), 51 - EXP_SCALE)
    return table


@cache
def digest() -> bytes:
    return hashlib.sha256(pack(sines(), 64) + pack(exponentials(), 64)).digest()


def _exponentials(start: Complex, stride: Complex, count: int, scale: int) -> tuple[Ring, Ring]:
    """The real and imaginary parts of exp(start + i * stride), for i below `count`."""
    values, ratio = [_exp(start)], _exp(stride)
    while len(values) < count:
        values.append(_times(values[-1], ratio))
    parts = np.array([[part >> (_PRECISION - scale) for part in value] for value in values], np.int64)
    return parts[:, 0], parts[:, 1]


def _exp(z: Complex) -> Complex:
    total = (_ONE, 0)
    for order in range(80, 0, -1):
        real, imaginary = _times(total, z)
        total = (_ONE + real // order, imaginary // order)
    return total


def _times(a: Complex, b: Complex) -> Complex:
    return (a[0] * b[0] - a[1] * b[1]) >> _PRECISION, (a[0] * b[1] + a[1] * b[0]) >> _PRECISION
