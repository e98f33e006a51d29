"""The interval test: a function given piece by piece, from one opening.

The dealer deals a one-hot vector of the mask's top digit, times some functions of its remaining bits.
Were that digit d, x would lie just below `c - d * width`. The parties weigh every entry as if its digit
were the true one, and the one-hot discards the rest.

Range: the whole opening. Error: the caller's. Cost: one opening, and 2^digit_bits * terms dealt values.
"""

from collections.abc import Callable

import numpy as np

from hushmove.core.gates.opening import Opened
from hushmove.core.masked import Term, term
from hushmove.core.ring import Ring, low


def piecewise(
    x: Opened,
    digit_bits: int,
    terms: int,
    *,
    of_offset: Callable[[Ring], Ring],
    of_end: Callable[[Ring], Ring],
) -> Term:
    """The sum of `of_end(end) * of_offset(offset)`, where x = end - offset and 0 <= offset < width.

    Both callables add a last axis of length `terms`. The width is 2^-digit_bits of the modulus.
    """
    offset_bits, pieces = x.bits - digit_bits, 1 << digit_bits
    dims = (*x.dims, pieces * terms)

    def secret() -> Ring:
        mask = x.mask.ravel()
        table = np.zeros((len(mask), pieces, terms), np.int64)
        table[np.arange(len(mask)), mask >> offset_bits] = of_offset(low(mask, offset_bits))
        return table.reshape(dims)

    def weight() -> Ring:
        ends = x.value[..., None] - (np.arange(pieces, dtype=np.int64) << offset_bits)
        return of_end(low(ends, x.bits)).reshape(dims)

    return term(x.party, f"{x.name}.pieces", dims, secret=secret, weight=weight)
