"""exp(x) = exp(end) * exp(-offset), on 16 pieces of width 2.

Range: -9.2 <= x <= 4.2. For 6.3 <= x <= 20.7 the result is exactly zero, which hides a slot.
Error: below 0.0007 of the result, plus 2^-24. Cost: one 16-bit opening, and 16 dealt values.
"""

import numpy as np

from hushmove.core import tables
from hushmove.core.gates.interval import piecewise
from hushmove.core.gates.opening import Opened, Opening
from hushmove.core.masked import Masked
from hushmove.core.ring import encode
from hushmove.core.shared import Shared

EXPONENT_WHOLE = 5
HIDDEN = 16.0
"""Added to a score, this makes its exponential zero."""

_SECRET_SCALE = 16


def as_exponent(x: Shared) -> Opening:
    return Opening.of(x, tables.EXP_INPUT_SCALE, EXPONENT_WHOLE)


def exp(x: Opened) -> Masked:
    pieces = piecewise(
        x,
        digit_bits=4,
        terms=1,
        of_offset=lambda offset: encode(np.exp(offset[..., None] / -(2.0**x.scale)), _SECRET_SCALE),
        of_end=lambda end: tables.exponentials()[end[..., None]],
    )
    return Masked(x.party, x.dims, _SECRET_SCALE + tables.EXP_SCALE, [pieces])
