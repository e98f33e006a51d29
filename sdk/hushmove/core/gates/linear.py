"""The server's weights times a shared input, or a table row that the device picks.

The device sends its input minus r, a fresh uniform mask. The server applies W to that, and both add their
shares of W r (see `weights`). A lookup is the same over bits: the input has one bit for each table row.

Range: the result mod 2^bits, which the certificate keeps from wrapping. Error: none.
Cost: no flight of its own; the input rides in the device's next message.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from hushmove.core.link import Flow
from hushmove.core.party import Party
from hushmove.core.plan import WEIGHT_SCALE, Plan
from hushmove.core.ring import Ring, byte_count, pack, unpack
from hushmove.core.shared import Shared
from hushmove.core.weights import ServerWeights


@dataclass(repr=False)
class Layers:
    """One role's view of the model in one request. The dealer did its part ahead, and needs none of it."""

    party: Party
    plan: Plan
    products: Mapping[str, Ring] = field(default_factory=dict)
    device_masks: Mapping[str, Ring] = field(default_factory=dict)
    server_weights: ServerWeights | None = None
    _used: Counter[str] = field(default_factory=Counter)

    def linear(self, name: str, x: Shared) -> Flow[Shared]:
        """W x + b along the last axis of x."""
        layer = self.plan.layers[name]
        rows = x.fitted(x.scale, layer.bits - x.scale).reshape(-1, x.dims[-1])
        share = yield from self.apply(name, rows)
        if self.server_weights:
            share = share + (self.server_weights.biases[name] << x.scale)
        scale = x.scale + WEIGHT_SCALE
        return Shared(self.party, share.reshape(*x.dims[:-1], -1), scale, layer.bits - scale)

    def apply(self, name: str, inputs: Ring) -> Flow[Ring]:
        """Shares of the layer's outputs, from shares of its inputs, one to a row."""
        layer, link = self.plan.layers[name], self.party.link
        if self.party.is_dealer:
            return np.zeros((len(inputs), layer.outputs), np.int64)
        fresh = slice(self._used[name], self._used[name] + len(inputs))
        self._used[name] = fresh.stop
        product = self.products[name][fresh].reshape(len(inputs), layer.outputs)
        _, bits = layer.input
        if not self.server_weights:
            yield from link.trade(pack(layer.subtract(inputs, self.device_masks[name][fresh]), bits), 0)
            return product
        masked = unpack((yield from link.trade(b"", byte_count(inputs.shape, bits))), inputs.shape, bits)
        applied = layer.apply([self.server_weights.matrices[name]], layer.add(inputs, masked))
        return np.asarray(layer.add(product, applied))
