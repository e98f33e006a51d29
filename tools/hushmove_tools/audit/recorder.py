"""Listens in on the real core, at `Party`, `Link.trade` and `Layers.apply`, and changes nothing.

The core has no hooks of its own, so that nothing in a daemon or on a phone can be told to record.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partialmethod
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from hushmove.core.gates.linear import Layers
from hushmove.core.link import Flow, Link
from hushmove.core.party import Party
from hushmove.core.reader import Reader
from hushmove.core.ring import Dims, Ring, byte_count, pack, unpack

HEAD = 256
"""Elements kept of each dealt array. All of one array is covered by one stream, so its head speaks for it."""


class Field(NamedTuple):
    """Ring elements with all the bytes that `bits` takes, so that spare bits are examined too."""

    name: str
    values: Ring
    bits: int

    @classmethod
    def of_bytes(cls, name: str, data: bytes | memoryview) -> "Field":
        return cls(name, unpack(data, (len(data),), 8), 8)

    def to_bytes(self) -> bytes:
        return pack(self.values, self.bits)


class Cover(NamedTuple):
    """A party's share of an opening's mask, and the group that the opening is in."""

    mask: Field
    join: np.ufunc


class Opening(NamedTuple):
    cover: Cover
    mine: Ring
    theirs: Ring


class LayerUse(NamedTuple):
    """A party's shares of a layer's inputs and outputs, and the masked inputs that the device sent."""

    name: str
    inputs: Ring
    masked: Ring
    outputs: Ring


@dataclass(repr=False)
class View:
    """What passed through the device or the server in one request."""

    openings: list[Opening] = field(default_factory=list)
    layer_uses: list[LayerUse] = field(default_factory=list)
    dealt: list[Field] = field(default_factory=list)
    bit_masks: list[Field] = field(default_factory=list)


@dataclass(repr=False)
class _Seat:
    """One `Party`: its view, the masks that it drew for its next trade, and its last trade."""

    view: View = field(default_factory=View)
    covers: list[Cover] = field(default_factory=list)
    traded: bytes = b""


class Recorder:
    def __init__(self) -> None:
        self.device, self.server = View(), View()
        self._seats: dict[Link, _Seat] = {}

    @contextmanager
    def listening(self) -> Iterator[None]:
        taps: list[tuple[type, str, Callable[..., Any]]] = [
            (Party, "__init__", self._seat),
            (Party, "mask", self._mask),
            (Party, "device_mask", self._device_mask),
            (Party, "dealt", self._dealt),
            (Link, "trade", self._trade),
            (Layers, "apply", self._apply),
        ]
        with ExitStack() as stack:
            for owner, method, tap in taps:
                tapped = partialmethod(
                    lambda this, tap, *a, **k: tap(this, *a, **k), tap, getattr(owner, method)
                )
                stack.enter_context(patch.object(owner, method, tapped))
            yield

    def _seat(self, party: Party, real: Callable[..., None], *args: Any, **options: Any) -> None:
        real(party, *args, **options)
        view = self.device if party.is_device else self.server if party.is_server else View()
        self._seats[party.link] = _Seat(view)

    def _mask(
        self,
        party: Party,
        real: Callable[..., Ring],
        name: str,
        dims: Dims,
        bits: int,
        join: np.ufunc = np.add,
    ) -> Ring:
        mask = real(party, name, dims, bits, join)
        self._seats[party.link].covers.append(Cover(Field(name, mask, bits), join))
        return mask

    def _device_mask(self, party: Party, real: Callable[..., Ring], name: str, dims: Dims, bits: int) -> Ring:
        mask = real(party, name, dims, bits)
        self._seats[party.link].view.bit_masks.append(Field(name, mask, bits))
        return mask

    def _dealt(self, party: Party, real: Callable[..., Ring], name: str, dims: Dims, bits: int) -> Ring:
        share = real(party, name, dims, bits)
        self._seats[party.link].view.dealt.append(Field(name, share.flat[:HEAD], bits))
        return share

    def _trade(
        self, link: Link, real: Callable[..., Flow[memoryview]], data: bytes, size: int
    ) -> Flow[memoryview]:
        seat = self._seats[link]
        covers, seat.covers = seat.covers, []
        received = yield from real(link, data, size)
        seat.traded = data or bytes(received)
        if covers:
            seat.view.openings += map(Opening, covers, _cut(data, covers), _cut(bytes(received), covers))
        return received

    def _apply(self, layers: Layers, real: Callable[..., Flow[Ring]], name: str, inputs: Ring) -> Flow[Ring]:
        outputs = yield from real(layers, name, inputs)
        if not layers.party.is_dealer:
            seat = self._seats[layers.party.link]
            masked = unpack(seat.traded, inputs.shape, layers.plan.layers[name].input[1])
            seat.view.layer_uses.append(LayerUse(name, inputs, masked, outputs))
        return outputs


def _cut(data: bytes, covers: list[Cover]) -> list[Ring]:
    """An opening's message is its masked fields, in the order in which their masks were drawn."""
    masks = [cover.mask for cover in covers]
    if len(data) != sum(byte_count(mask.values.shape, mask.bits) for mask in masks):
        raise RuntimeError(f"The bytes sent to open {masks[0].name} are not those that its masks cover.")
    reader = Reader(data, "An opening")
    return [reader.read(mask.values.shape, mask.bits) for mask in masks]
