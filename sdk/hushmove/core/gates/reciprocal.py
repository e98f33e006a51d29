"""1/x by quartic pieces of width 1/128.

On each piece, 1/(end - offset) is interpolated at five Chebyshev nodes. In Newton's form the j-th term is

    product over i < j of (offset - node_i)  /  product over i <= j of (end - node_i)

so the numerators are the dealer's secrets, and the weights need integer division alone.

Range: 0.0175 <= x <= 63. Error: below 0.0003 of the result.
Cost: one 32-bit opening, and 40,960 dealt values. It is used once in a request.
"""

import numpy as np

from hushmove.core.gates.interval import piecewise
from hushmove.core.gates.opening import Opened, Opening
from hushmove.core.masked import Masked
from hushmove.core.ring import Ring, encode
from hushmove.core.shared import Shared

_INPUT_SCALE, _INPUT_WHOLE, _DIGIT_BITS = 26, 6, 13
_WIDTH = 1 << (_INPUT_SCALE + _INPUT_WHOLE - _DIGIT_BITS)
_NODES = [_WIDTH * place // 1024 for place in (512, 999, 25, 813, 211)]
_SECRET_SCALE, _WEIGHT_SCALE = 14, 24


def as_divisor(x: Shared) -> Opening:
    return Opening.of(x, _INPUT_SCALE, _INPUT_WHOLE)


def reciprocal(x: Opened) -> Masked:
    pieces = piecewise(x, _DIGIT_BITS, len(_NODES), of_offset=_numerators, of_end=_inverse_denominators)
    return Masked(x.party, x.dims, _SECRET_SCALE + _WEIGHT_SCALE, [pieces])


def _numerators(offset: Ring) -> Ring:
    factors = [np.ones(offset.shape), *((offset - node) / _WIDTH for node in _NODES[:-1])]
    return encode(np.cumprod(np.stack(factors, -1), -1), _SECRET_SCALE)


def _inverse_denominators(end: Ring) -> Ring:
    end = np.maximum(
        end, 2 * _WIDTH
    )  # pieces below the range are never the true one, but must not divide by 0
    weights = [(1 << (_WEIGHT_SCALE + _INPUT_SCALE)) // (end - _NODES[0])]
    for node in _NODES[1:]:
        weights.append(weights[-1] * _WIDTH // (end - node))
    return np.stack(weights, -1)
