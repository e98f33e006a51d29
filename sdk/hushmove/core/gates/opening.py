"""Opening: device and server both learn c = x + r, for a fresh uniform r that neither knows.

Each sends its share of x plus its own share of r, which covers every byte sent and is used for nothing
else that the other party sees.

Range: x mod 2^whole. Error: one unit of `scale`, from narrowing.
Cost: one flight for any number of values opened together; `scale + whole` bits each way for each.
"""

from dataclasses import dataclass

import numpy as np

from hushmove.core.link import Flow
from hushmove.core.party import Party
from hushmove.core.reader import Reader
from hushmove.core.ring import Dims, Ring, low, pack
from hushmove.core.shared import Shared


@dataclass(slots=True, repr=False)
class Opening:
    """A share that is about to be opened, in the group that `join` adds in."""

    party: Party
    share: Ring
    scale: int
    bits: int
    join: np.ufunc = np.add

    @classmethod
    def of(cls, x: Shared, scale: int, whole: int) -> "Opening":
        return cls(x.party, x.fitted(scale, whole), scale, scale + whole)


@dataclass(slots=True, repr=False)
class Opened:
    """`value` is c, which is zero for the dealer. `mask` is r for the dealer, and a share for the others."""

    party: Party
    name: str
    value: Ring
    mask: Ring
    scale: int
    bits: int

    @property
    def dims(self) -> Dims:
        return self.value.shape


def open_together(stage: str, **openings: Opening) -> Flow[list[Opened]]:
    party = next(iter(openings.values())).party
    opened, fields = [], []
    for name, x in openings.items():
        mask = party.mask(f"{stage}.{name}", x.share.shape, x.bits, x.join)
        mine = np.zeros_like(mask) if party.is_dealer else x.join(x.share, mask)
        opened.append(Opened(party, f"{stage}.{name}", mine, low(mask, x.bits), x.scale, x.bits))
        fields.append(pack(mine, x.bits))
    if not party.is_dealer:
        sent = b"".join(fields)
        theirs = Reader((yield from party.link.trade(sent, len(sent))), "An opening")
        for result, x in zip(opened, openings.values(), strict=True):
            result.value = low(x.join(result.value, theirs.read(result.dims, x.bits)), x.bits)
    return opened
