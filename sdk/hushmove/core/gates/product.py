"""Factors: a narrow opening, made exact in the whole ring so that it can be multiplied.

x is opened with a quarter of the modulus added, which makes it positive and below half the modulus. Then
c - r wrapped exactly if r has its top bit set and c has not:

    x = (c - quarter) - r + modulus * top(r) * (1 - top(c))

Range: |x| < bound. Error: none beyond the opening's one unit; products of factors are exact.
Cost: the opening, with two bits to spare. Multiplying by a factor triples the other side's dealt terms.
"""

import numpy as np

from hushmove.core.gates.opening import Opened, Opening
from hushmove.core.masked import Masked, term
from hushmove.core.plan import log2
from hushmove.core.shared import Shared


def whole_bits(bound: int) -> int:
    """Bits before the point that a value below `bound` needs, to be opened as a factor."""
    return log2(bound) + 2


def as_factor(x: Shared, bound: int, scale: int) -> Opening:
    opening = Opening.of(x, scale, whole_bits(bound))
    if x.party.is_server:
        opening.share = opening.share + (1 << (opening.bits - 2))
    return opening


def factor(x: Opened) -> Masked:
    c, r, top, dims = x.value[..., None], x.mask[..., None], x.bits - 1, (*x.dims, 1)
    terms = [
        term(x.party, f"{x.name}.mask", dims, secret=lambda: -r, weight=lambda: np.ones(1, np.int64)),
        term(
            x.party,
            f"{x.name}.top",
            dims,
            secret=lambda: r >> top,
            weight=lambda: 1 - (c >> top),
            shift=x.bits,
        ),
    ]
    return Masked(x.party, x.dims, x.scale, terms, public=x.value - (1 << (x.bits - 2)))
