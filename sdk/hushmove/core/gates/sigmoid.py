"""Sigmoid and tanh as a sine series, from one opening of x mod a period.

    sigmoid(x) = 1/2 + (4 pi / period) * sum over odd k of sin(w x) / sinh(pi w),  w = 2 pi k / period

and sin(w (c - r)) = sin(w c) cos(w r) - cos(w c) sin(w r) splits each wave into a weight and a secret.
tanh(x) is 2 sigmoid(2x) - 1. The idea is from patent CN112966809A.

Range: |x| <= period / 2 - 10 for sigmoid, and period / 2 - 5 for tanh.
Error: below 0.001 for sigmoid and 0.003 for tanh, the opening's narrowing included.
Cost: one opening of 16 bits (24 past a period of 64), and 7/16 of a period in dealt values (tanh: 7/8).
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from hushmove.core import tables
from hushmove.core.gates.opening import Opened, Opening
from hushmove.core.masked import Masked, Term, term
from hushmove.core.plan import log2
from hushmove.core.ring import Ring, encode, rounded
from hushmove.core.shared import Shared

SIGMOID_MARGIN = 10
TANH_MARGIN = 5

_SECRET_SCALE, _WEIGHT_SCALE = 14, 13
_SCALE = _SECRET_SCALE + _WEIGHT_SCALE


def as_angle(x: Shared, period: int) -> Opening:
    bits = 16 if period <= 64 else 24
    return Opening.of(x, bits - log2(period), log2(period))


def sigmoid(x: Opened) -> Masked:
    half = np.full(x.dims, 1 << (_SCALE - 1), np.int64)
    return Masked(x.party, x.dims, _SCALE, [_waves(x, steepness=1)], public=half)


def tanh(x: Opened) -> Masked:
    return Masked(x.party, x.dims, _SCALE, [_waves(x, steepness=2)])


def _waves(x: Opened, steepness: int) -> Term:
    """steepness * (sigmoid(steepness * x) - 1/2)."""
    period = steepness << (x.bits - x.scale)
    harmonics, lent = _harmonics(period)

    def sines(angles: Ring, quarter_turns: tuple[int, int]) -> Ring:
        phases = np.array(quarter_turns, np.uint32).repeat(len(harmonics) // 2) << np.uint32(x.bits - 2)
        turns: NDArray[np.uint32] = angles.astype(np.uint32)[..., None] * harmonics + phases
        if x.bits > tables.TURN_BITS:
            turns >>= np.uint32(x.bits - tables.TURN_BITS)
        return tables.sines().take(turns.astype(np.uint16))

    def secret() -> Ring:
        # Only the dealer computes these, so floats are safe.
        amplitudes = steepness * 4 * np.pi / period / np.sinh(2 * np.pi**2 / period * harmonics)
        cos_and_minus_sin = sines(x.mask, (1, 2))
        return encode(amplitudes * 2.0**lent * cos_and_minus_sin, _SECRET_SCALE - tables.SINE_SCALE)

    def weight() -> Ring:
        return rounded(sines(x.value, (0, 1)), tables.SINE_SCALE - _WEIGHT_SCALE + lent)

    return term(x.party, f"{x.name}.waves", (*x.dims, len(harmonics)), secret=secret, weight=weight)


@cache
def _harmonics(period: int) -> tuple[NDArray[np.uint32], Ring]:
    """Each k twice, and how many bits of precision its weight lends to its secret.

    Amplitudes fall as 1/k. Sharing that between the two factors keeps the sum of their rounding errors
    from growing with the number of waves.
    """
    odd = [*range(1, 7 * period // 16, 2)] * 2
    return np.array(odd, np.uint32), np.array([k.bit_length() // 2 for k in odd], np.int64)
