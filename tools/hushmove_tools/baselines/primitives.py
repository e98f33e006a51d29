"""The steps that the source texts call for and do not define: lookup, product, selection and comparison.

The texts build them on oblivious transfer. Here the dealer's randomness stands in for it: a 1-of-n transfer
becomes one opening of the index, read against a dealt one-hot vector of its mask.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from hushmove.core.gates.interval import piecewise
from hushmove.core.gates.opening import Opened, Opening, open_together
from hushmove.core.gates.product import as_factor, factor, whole_bits
from hushmove.core.link import Flow
from hushmove.core.masked import Masked
from hushmove.core.party import Party
from hushmove.core.ring import Ring, as_signed, low
from hushmove.core.shared import Shared
from hushmove_tools.baselines.harness import Player

_DIGIT_BITS = 4
_DIFFERENCE_BITS = _DIGIT_BITS + 1


def opened(*openings: Opening) -> Flow[list[Opened]]:
    named = {str(number): opening for number, opening in enumerate(openings)}
    return (yield from open_together(cast(Player, openings[0].party).label(), **named))


def times(x: Shared, whole_number: int) -> Shared:
    return replace(x, share=x.share * whole_number)


def plus(x: Shared, whole_number: int) -> Shared:
    return x + Shared.from_device(x.party, whole_number, x.scale)


def minus(x: Shared, y: Shared) -> Shared:
    return x + times(y, -1)


def look_up(index: Shared, table: Callable[[Ring], Ring], scale: int, whole: int) -> Flow[Shared]:
    """`table` at the index's low bits, read as unsigned. It gets an extra last axis of candidates.

    Cost: one flight, and 2^index.bits dealt values.
    """
    (x,) = yield from opened(Opening.of(index, index.scale, index.whole))
    return _entry(x, table, scale).shared(whole)


def multiply(x: Shared, y: Shared, bound: int, scale: int) -> Flow[Shared]:
    """x * y for values and a product below `bound`. All three are narrowed to `scale`. One flight."""
    left, right = yield from opened(as_factor(x, bound, scale), as_factor(y, bound, scale))
    return (factor(left) * factor(right)).shared(whole_bits(bound)).at_scale(scale)


def select(bit: Shared, x: Shared) -> Flow[Shared]:
    """x where the bit is 1 and zero elsewhere, exactly, for any x. The bit is read mod 2. One flight."""
    # The result is no wider than this opening, so a wrap does no harm and x needs no bound.
    word = as_factor(Shared(x.party, x.share, 0, x.bits), 1 << (x.bits - 2), 0)
    choice, value = yield from opened(Opening.of(bit, 0, 1), word)
    return replace(x, share=(_entry(choice, lambda bit: bit, 0) * factor(value)).shared(x.bits).share)


def server_is_less(party: Party, own: Ring, bits: int, whole: int) -> Flow[Shared]:
    """Shares of [the server's number < the device's], for unsigned numbers of `bits` bits.

    Each pair of 4-bit digits gives a sign. Four signs, weighted 1, 2, 4 and 8, add up to a number with the
    sign of the highest that is not zero, so the same lookup merges them. 64 bits take three flights.
    """
    digits = digits_of(low(own, bits), bits, _DIGIT_BITS)
    differences = Shared(party, digits if party.is_device else -digits, 0, _DIFFERENCE_BITS)
    while (count := differences.dims[-1]) > 1:
        signs = yield from look_up(differences, _sign, 0, _DIFFERENCE_BITS)
        weighted = signs.share << np.arange(count) % _DIGIT_BITS
        differences.share = np.add.reduceat(weighted, range(0, count, _DIGIT_BITS), axis=-1)
    return (yield from look_up(differences[..., 0], lambda last: np.maximum(_sign(last), 0), 0, whole))


def digits_of(values: Ring, bits: int, digit_bits: int) -> Ring:
    """Along a new last axis, the lowest first."""
    return low(values[..., None] >> np.arange(0, bits, digit_bits), digit_bits)


def _sign(difference: Ring) -> Ring:
    return np.sign(as_signed(difference, _DIFFERENCE_BITS))


def _entry(x: Opened, table: Callable[[Ring], Ring], scale: int) -> Masked:
    return Masked(x.party, x.dims, scale, [piecewise(x, x.bits, 1, of_offset=_ones, of_end=table)])


def _ones(offset: Ring) -> Ring:
    return np.ones((*offset.shape, 1), np.int64)
