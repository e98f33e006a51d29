"""The exact interval test on full-width shares, and the ReLU and decision tree that its claims name.

With x = x_server + x_device mod 2^64, x lies in [start, stop) exactly if x_server lies in that interval
moved down by x_device. The device can compute the moved ends, and knows whether they now wrap round the
ring. The server is the text's first party and the device its second.

Range: every 64-bit value. Error: none. Cost: five flights; a ReLU or a level of a tree adds one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hushmove import InputError
from hushmove.core.gates.product import whole_bits
from hushmove.core.link import Flow
from hushmove.core.ring import Ring
from hushmove.core.shared import Shared
from hushmove_tools.baselines.primitives import (
    minus,
    multiply,
    plus,
    select,
    server_is_less,
    times,
)

PAST_LARGEST = -(1 << 63)
"""As a `stop`, this takes in the largest value: 2^63 is this number mod 2^64."""

_BIT_BOUND = 2
_BIT_WHOLE = whole_bits(_BIT_BOUND)


def within(x: Shared, start: ArrayLike, stop: ArrayLike) -> Flow[Shared]:
    """Shares of [start <= x < stop], mod 8. The ends are ring elements, and only the device reads them.

    An interval runs upwards round the ring, so it wraps if `stop` is below `start` and is empty if equal.
    """
    party = x.party
    share = x.fitted(x.scale, 64 - x.scale)
    own = np.stack([share, share])
    if party.is_device:
        own = np.stack([np.asarray(end, np.int64) - share for end in (start, stop)])

    below = yield from server_is_less(party, own, 64, _BIT_WHOLE)
    after_start, before_stop = plus(times(below[0], -1), 1), below[1]
    both = yield from multiply(after_start, before_stop, _BIT_BOUND, scale=0)
    either = minus(after_start + before_stop, both)

    moved_start, moved_stop = own.view(np.uint64)
    wraps = Shared.from_device(party, moved_start > moved_stop, 0)
    return both + (yield from select(wraps, minus(either, both)))


def relu(x: Shared) -> Flow[Shared]:
    return (yield from select((yield from within(x, 0, PAST_LARGEST)), x))


@dataclass(frozen=True)
class Tree:
    """A complete binary tree in heap order. Only `features` need be public: the device alone reads the rest.

    Node i goes on to 2i + 2 if its feature lies in [start, stop), and otherwise to 2i + 1.
    """

    features: Ring
    starts: Ring
    stops: Ring
    leaves: Ring

    def __post_init__(self) -> None:
        nodes = len(self.leaves) - 1
        lengths = {len(self.features), len(self.starts), len(self.stops)}
        if nodes < 1 or nodes & (nodes + 1) or lengths != {nodes}:
            raise InputError("A tree of depth d needs 2^d leaves, and 2^d - 1 features, starts and stops.")


def decide(tree: Tree, samples: Shared) -> Flow[Shared]:
    """Shares of the leaf that each row of `samples` reaches. Every node is tested, so no path shows."""
    party = samples.party
    inside = yield from within(samples[:, tree.features], tree.starts, tree.stops)
    values = Shared(party, np.tile(tree.leaves * party.is_device, (samples.dims[0], 1)), 0, 64)
    while (count := values.dims[1]) > 1:
        left, right = values[:, 0::2], values[:, 1::2]
        values = left + (yield from select(inside[:, count // 2 - 1 : count - 1], minus(right, left)))
    return values[:, 0]
