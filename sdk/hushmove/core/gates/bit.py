"""Bits that only the device knows, as a factor.

The device sends p = b XOR r for fresh uniform bits r, in whole bytes. Then b = p + (1 - 2p) r.

Range: 0 or 1. Error: none. Cost: no flight of its own; it rides in the device's next message.
"""

import numpy as np
from numpy.typing import NDArray

from hushmove.core.link import Flow
from hushmove.core.masked import Masked, term
from hushmove.core.party import Party
from hushmove.core.ring import Ring, pack, unpack


def device_bits(party: Party, name: str, bits: NDArray[np.bool_]) -> Flow[Masked]:
    """The other roles pass anything of the same length."""
    size = (len(bits) + 7) // 8
    mask = sent = np.zeros(size, np.int64)
    if party.is_server:
        sent = unpack((yield from party.link.trade(b"", size)), (size,), 8)
    else:
        mask = party.device_mask(name, (size,), 8)
    if party.is_device:
        sent = mask ^ np.packbits(bits, bitorder="little")
        yield from party.link.trade(pack(sent, 8), 0)

    def spread(packed: Ring) -> Ring:
        return np.unpackbits(packed.astype(np.uint8), count=len(bits), bitorder="little").astype(np.int64)

    p = spread(sent)
    flip = term(
        party, name, (len(bits), 1), secret=lambda: spread(mask)[:, None], weight=lambda: 1 - 2 * p[:, None]
    )
    return Masked(party, bits.shape, 0, [flip], public=p)
