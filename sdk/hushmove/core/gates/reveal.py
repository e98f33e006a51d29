"""The answer: the server sends its share of the logits, and only the device can add the other.

That share holds the dealer's blind, so it is uniform to anyone but the device. The bits below and above
the logits' range are dropped first.

Range: |x| < bound. Error: bound / 2^15 up to a bound of 128, and bound / 2^23 past that.
Cost: one flight; 2 bytes for each place (3 past a bound of 128).
"""

import numpy as np
from numpy.typing import NDArray

from hushmove.core.link import Flow
from hushmove.core.plan import log2
from hushmove.core.ring import as_signed, byte_count, pack, unpack
from hushmove.core.shared import Shared


def reveal_to_device(x: Shared, bound: int) -> Flow[NDArray[np.float64]]:
    """The other roles get an empty array."""
    bits, whole = (16 if bound <= 128 else 24), log2(bound) + 1
    share = x.fitted(bits - whole, whole)
    if x.party.is_server:
        yield from x.party.link.trade(pack(share, bits), 0)
    if not x.party.is_device:
        return np.empty(0)
    theirs = unpack((yield from x.party.link.trade(b"", byte_count(x.dims, bits))), x.dims, bits)
    return as_signed(share + theirs, bits) / 2.0 ** (bits - whole)
