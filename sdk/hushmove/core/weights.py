"""The split W = W1 + W2, and the work on it that needs no visit.

The server holds W. Devices expand W1 from a seed, and the dealer holds W2; each half alone is uniform.
For the mask r that will cover a layer's input, the device computes W1 r + a and the dealer W2 r - a,
which goes on the tape. Those are shares of W r.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hushmove.core.layers import Layer, Matrix
from hushmove.core.plan import Plan, Shape
from hushmove.core.reader import Reader
from hushmove.core.ring import Ring, draw, pack

CHUNK_ROWS = 2048
"""W1 is defined chunk by chunk, so that a device never holds all of it."""


@dataclass(frozen=True, repr=False)
class ServerWeights:
    """W and the biases in fixed point, by layer name."""

    matrices: Mapping[str, Matrix]
    biases: Mapping[str, Ring]


@dataclass(frozen=True, repr=False)
class DealerHalf:
    """W2, by layer name."""

    plan: Plan
    matrices: Mapping[str, Matrix]

    @classmethod
    def split(cls, plan: Plan, weights: ServerWeights, weight_seed: bytes) -> Self:
        matrices = {}
        for name, layer in plan.layers.items():
            device_half = np.concatenate(list(_device_half(layer, weight_seed)))
            matrices[name] = layer.subtract(weights.matrices[name], device_half)
        return cls(plan, matrices)

    @classmethod
    def from_bytes(cls, plan: Plan, data: bytes) -> Self:
        reader = Reader(data, "The dealer's half of the weights")
        matrices = {
            name: layer.stored(reader.read(layer.dims, layer.bits)) for name, layer in plan.layers.items()
        }
        reader.finish()
        return cls(plan, matrices)

    def to_bytes(self) -> bytes:
        return b"".join(pack(self.matrices[name], layer.bits) for name, layer in self.plan.layers.items())

    @cached_property
    def digest(self) -> bytes:
        """Names this version of the model, and says nothing of its weights."""
        return hashlib.sha256(b"hushmove W2" + self.plan.digest + self.to_bytes()).digest()

    def products(self, shape: Shape, device_seed: bytes) -> bytes:
        """The server's shares of W r, for every layer."""
        parts = []
        for name, layer in self.plan.layers.items():
            product = layer.apply([self.matrices[name]], input_masks(self.plan, layer, shape, device_seed))
            parts.append(pack(layer.subtract(product, _blind(layer, product, device_seed)), layer.bits))
        return b"".join(parts)


def prepare(plan: Plan, weight_seed: bytes, tickets: Sequence[tuple[Shape, bytes]]) -> list[bytes]:
    """The device's shares of W r for each (shape, seed), in one streamed pass over W1."""
    parts: list[list[bytes]] = [[] for _ in tickets]
    for layer in plan.layers.values() if tickets else ():
        masks = [layer.narrowed(input_masks(plan, layer, shape, seed)) for shape, seed in tickets]
        together = layer.apply(_device_half(layer, weight_seed), np.concatenate(masks))
        products = np.split(together, np.cumsum([len(mask) for mask in masks])[:-1])
        for packed, product, (_, seed) in zip(parts, products, tickets, strict=True):
            packed.append(pack(layer.add(product, _blind(layer, product, seed)), layer.bits))
    return [b"".join(packed) for packed in parts]


def read_products(plan: Plan, shape: Shape, reader: Reader) -> dict[str, Ring]:
    """Either party's shares of W r, as `prepare` and `DealerHalf.products` wrote them."""
    return {
        name: reader.read((plan.uses(layer, shape), layer.outputs), layer.bits)
        for name, layer in plan.layers.items()
    }


def input_masks(plan: Plan, layer: Layer, shape: Shape, device_seed: bytes) -> Ring:
    """r: a row for each use of the layer in one request."""
    size, bits = layer.input
    return draw(device_seed, f"input:{layer.name}", (plan.uses(layer, shape), size), bits)


def _blind(layer: Layer, product: Ring, device_seed: bytes) -> Ring:
    return draw(device_seed, f"blind:{layer.name}", product.shape, layer.bits)


def _device_half(layer: Layer, weight_seed: bytes) -> Iterator[Matrix]:
    rows, columns = layer.dims
    for index, start in enumerate(range(0, rows, CHUNK_ROWS)):
        dims = (min(CHUNK_ROWS, rows - start), columns)
        yield layer.stored(draw(weight_seed, f"weights:{layer.name}:{index}", dims, layer.bits))
