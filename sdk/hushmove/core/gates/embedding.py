"""Embedding: shares of the table rows that the device picks, with the server blind to which.

A lookup (see `linear`) leaves XOR shares of 16-bit values. One opening c = x XOR r turns them into
additive shares, since bit i of x is c_i + (1 - 2 c_i) r_i.

Range: 16-bit entries; a negative row selects nothing, and gives zeros. Error: none.
Cost: one opening, a bit for each table row in each lookup, and 16 dealt values for each entry fetched.
"""

from typing import cast

import numpy as np

from hushmove.core.gates.linear import Layers
from hushmove.core.gates.opening import Opened, Opening
from hushmove.core.layers import Table
from hushmove.core.link import Flow
from hushmove.core.masked import Masked, term
from hushmove.core.plan import EMBEDDING_SCALE
from hushmove.core.ring import Ring, as_signed

_BITS = 16
_POSITIONS = np.arange(_BITS, dtype=np.int64)
_PLACE_VALUES = as_signed(1 << _POSITIONS, _BITS)


def look_up(layers: Layers, **rows_by_table: Ring) -> Flow[Opening]:
    """The chosen rows of each table, side by side. The other roles pass anything of the same length."""
    parts = []
    for name, rows in rows_by_table.items():
        table = cast(Table, layers.plan.layers[name])
        selectors = np.zeros((len(rows), table.input[0]), np.int64)
        if layers.party.is_device:
            selectors[np.arange(len(rows)), rows // 8] = (rows >= 0) * (1 << rows % 8)
        parts.append(table.from_words((yield from layers.apply(name, selectors))))
    return Opening(layers.party, np.hstack(parts), EMBEDDING_SCALE, _BITS, np.bitwise_xor)


def embedding(x: Opened) -> Masked:
    def bits(values: Ring) -> Ring:
        return (values[..., None] >> _POSITIONS) & 1

    flips = term(
        x.party,
        f"{x.name}.bits",
        (*x.dims, _BITS),
        secret=lambda: bits(x.mask),
        weight=lambda: _PLACE_VALUES - 2 * _PLACE_VALUES * bits(x.value),
    )
    return Masked(x.party, x.dims, x.scale, [flips], public=as_signed(x.value, _BITS))
