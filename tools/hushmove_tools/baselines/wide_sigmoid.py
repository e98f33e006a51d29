"""Sigmoid and tanh over the whole fixed-point range: sign, select, digit-table exponential, division.

    sigmoid(x) = (exp(-|x|) if x < 0 else 1) / (1 + exp(-|x|))

exp(-|x|) is a product of one table entry for each 8-bit digit of |x|, so no input is too large. The numbers
in the comments are the text's steps.

Range: every value of a 16-, 32- or 64-bit word, at any scale. Error: below 0.00002.
Cost: 13, 16 or 17 flights.
"""

from dataclasses import replace

import numpy as np

from hushmove import InputError
from hushmove.core.gates.product import whole_bits
from hushmove.core.link import Flow
from hushmove.core.ring import Ring, as_signed, encode
from hushmove.core.shared import Shared, concatenate
from hushmove_tools.baselines.primitives import (
    digits_of,
    look_up,
    minus,
    multiply,
    plus,
    select,
    server_is_less,
    times,
)

WORD_SIZES = (16, 32, 64)

_DIGIT_BITS = 8
_SCALE, _BOUND = 20, 4
_WHOLE = whole_bits(_BOUND)
_GUESS_SCALE, _GUESS_WHOLE = 6, 2


def sigmoid(x: Shared) -> Flow[Shared]:
    return (yield from _sigmoid(x, steepness=1))


def tanh(x: Shared) -> Flow[Shared]:
    """2 sigmoid(2x) - 1. The tables do the doubling, since 2x may not fit in the word."""
    return plus(times((yield from _sigmoid(x, steepness=2)), 2), -1)


def _sigmoid(x: Shared, steepness: int) -> Flow[Shared]:
    if x.bits not in WORD_SIZES:
        raise InputError(f"The wide-range sigmoid takes words of 16, 32 or 64 bits, not {x.bits}.")
    negative = yield from _top_bit(x)  # 3a-1
    magnitude = minus(x, (yield from select(negative, times(x, 2))))  # 3a-2 and 3a-3-1
    decay = yield from _exp_of_minus(magnitude, steepness)  # 3a-3
    inverse = yield from _inverse_of_one_plus(decay)  # 3a-4
    numerator = plus((yield from select(negative, plus(decay, -1))), 1)  # 3a-5
    return (yield from multiply(numerator, inverse, _BOUND, _SCALE))


def _top_bit(x: Shared) -> Flow[Shared]:
    top = x.bits - 1
    carry = yield from _carries(x, np.array([top]), whole=1)
    return replace(carry, share=carry.share[..., 0] + (x.share >> top))


def _carries(x: Shared, positions: Ring, whole: int) -> Flow[Shared]:
    """Along a new last axis: whether adding the two shares carries into each of these bit positions."""
    # a + b carries exactly if the complement of a is less than b.
    own = (~x.share if x.party.is_server else x.share)[..., None] & ~(-1 << positions)
    return (yield from server_is_less(x.party, own, int(positions.max()), whole))


def _exp_of_minus(x: Shared, steepness: int) -> Flow[Shared]:
    """exp(-steepness * x), with x read as unsigned: the magnitude of the most negative value needs that."""
    positions = np.arange(0, x.bits, _DIGIT_BITS)
    digits = Shared(x.party, digits_of(x.share, x.bits, _DIGIT_BITS), 0, _DIGIT_BITS)
    digits.share[..., 1:] += (yield from _carries(x, positions[1:], _DIGIT_BITS)).share

    rates = steepness * 2.0 ** (positions[:, None] - x.scale)
    factors = yield from look_up(digits, lambda digit: encode(np.exp(-rates * digit), _SCALE), _SCALE, _WHOLE)
    while factors.dims[-1] > 1:
        factors = yield from multiply(factors[..., 0::2], factors[..., 1::2], _BOUND, _SCALE)
    return factors[..., 0]


def _inverse_of_one_plus(x: Shared) -> Flow[Shared]:
    """For 0 <= x <= 1: a 6-bit guess from a table, then two Goldschmidt steps that each double its bits."""

    def first_guess(index: Ring) -> Ring:
        # Narrowing can take an x of zero just below zero.
        rough = np.maximum(as_signed(index, _GUESS_SCALE + _GUESS_WHOLE), 0) / 2**_GUESS_SCALE
        return encode(1 / (1 + rough), _SCALE)

    index = replace(x.at_scale(_GUESS_SCALE), whole=_GUESS_WHOLE)
    inverse = yield from look_up(index, first_guess, _SCALE, _WHOLE)
    nearly_one = yield from multiply(inverse, plus(x, 1), _BOUND, _SCALE)
    pair = concatenate([inverse[None], nearly_one[None]])
    pair = yield from multiply(pair, _two_minus(pair[1:]), _BOUND, _SCALE)
    return (yield from multiply(pair[0], _two_minus(pair[1]), _BOUND, _SCALE))


def _two_minus(x: Shared) -> Shared:
    return plus(times(x, -1), 2)
