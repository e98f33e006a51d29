"""Softmax attention of one query over the register.

Scores are bounded, so no maximum is taken. In its own share of each score, the device subtracts the log of
the number of visible slots, which keeps the total within exp(+-4), or hides the slot. Dividing by the total
comes last, once, on the weighted sum.

Range: keys and query within +-1.005, and 1 to 100 visible slots. Error: below 0.002 in each output.
Cost: three flights after keys and query are open.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hushmove.core.gates.exp import EXPONENT_WHOLE, HIDDEN, as_exponent, exp
from hushmove.core.gates.opening import Opened, open_together
from hushmove.core.gates.product import as_factor, factor, whole_bits
from hushmove.core.gates.reciprocal import as_divisor, reciprocal
from hushmove.core.link import Flow
from hushmove.core.plan import score_shift
from hushmove.core.shared import Shared

_BOUND = 64  # on a weight, their total, its inverse and the weighted sum
_WEIGHT_SCALE, _QUOTIENT_SCALE = 22, 20


def attend(keys: Opened, query: Opened, visible: NDArray[np.bool_], whole: int) -> Flow[Shared]:
    """`keys` is (slots, size); `query` and the result are (1, size). Only the device's `visible` counts."""
    shift = score_shift(keys.dims[1])
    scores = (factor(keys) * factor(query)).shared(EXPONENT_WHOLE + shift).sum(1).halved(shift)
    offsets = np.where(visible, -math.log(max(visible.sum(), 1)), HIDDEN)
    scores += Shared.from_device(keys.party, offsets[:, None], scores.scale)

    (score,) = yield from open_together("attention", score=as_exponent(scores))
    weights = exp(score).shared(whole_bits(_BOUND))

    weight, total = yield from open_together(
        "attention", weight=as_factor(weights, _BOUND, _WEIGHT_SCALE), total=as_divisor(weights.sum(0))
    )
    values = replace(keys, name="attention.values")  # the same opening, with shares dealt afresh
    sums = (factor(values) * factor(weight)).shared(whole_bits(_BOUND)).sum(0)
    inverses = reciprocal(total).shared(whole_bits(_BOUND))

    mixed, inverse = yield from open_together(
        "attention",
        mixed=as_factor(sums, _BOUND, _QUOTIENT_SCALE),
        inverse=as_factor(inverses, _BOUND, _QUOTIENT_SCALE),
    )
    return (factor(mixed) * factor(inverse)).shared(whole)
