"""The patent's five protocols, on float shares with masks from [0, 1). Brackets cite its paragraphs.

All three roles run the same code. Where an argument belongs to one role, the others pass anything of the
same shape.
"""

from collections import defaultdict
from collections.abc import Callable
from enum import StrEnum

import numpy as np

from hushmove.core.link import Flow
from hushmove.core.party import Role
from hushmove.core.ring import Dims, byte_count, low, pack, unpack
from hushmove_tools.baselines.harness import Floats, Player

Product = Callable[[Floats, Floats], Floats]

_MANTISSA_BITS = 53


class Placement(StrEnum):
    """Where `re_add` runs [0158]."""

    NOWHERE = "R-0"
    AFTER_MUL_TO_ADD = "R-7"
    AFTER_EVERY_STEP = "R-8"


class Protocols:
    """One role's side. `heard` holds the masked operands that it read off the wire, by topic."""

    def __init__(self, player: Player, placement: Placement) -> None:
        self.player, self.placement = player, placement
        self.heard: dict[str, list[Floats]] = defaultdict(list)

    def mul_to_add(self, x: Floats, y: Floats, times: Product = np.multiply, topic: str = "") -> Flow[Floats]:
        """Additive shares of the device's x times the server's y [0055]."""
        mask, c = self._triple(x.shape, y.shape, times)
        if self.player.is_device:
            theirs = yield from self._trade(x - mask, y.shape)
            share = c + times(mask, theirs)
        elif self.player.is_server:
            sent = y - mask
            theirs = yield from self._trade(sent, x.shape)
            share = c + times(theirs, mask) + times(theirs, sent)
        else:
            theirs, share = y, c
        if topic:
            self.heard[topic].append(theirs)
        return share if self.placement is Placement.NOWHERE else (yield from self.re_add(share))

    def re_add(self, x: Floats) -> Flow[Floats]:
        """New shares of the same value, the device's in [0, 1) [0098]."""
        name = self.player.label()
        if self.player.is_server:
            return x + (yield from self._receive(x.shape))
        r = self._uniform(Role.DEVICE, name, x.shape)
        yield from self._send(x - r)
        return r

    def sigmoid(self, x: Floats) -> Flow[Floats]:
        """exp(x1) / (exp(x1) + exp(-x2)) [0069], then `mul_to_add` to make the shares additive [0111].

        The text's formulas are lost. These fit all that it says: the server's message, then the device's,
        turn the denominator's two terms into two factors, by way of a * b = c1 + c2.
        """
        mask, c = self._triple(x.shape, x.shape, np.multiply)
        if self.player.is_device:
            divisor = mask + (yield from self._receive(x.shape))
            yield from self._send((np.exp(x) - c) / divisor)
            factor = np.exp(x) / divisor
        else:
            yield from self._send((np.exp(-x) - c) / mask)
            factor = 1 / (mask + (yield from self._receive(x.shape)))
        return (yield from self.mul_to_add(factor, factor))

    def tanh(self, x: Floats) -> Flow[Floats]:
        """2 sigmoid(2x) - 1 [0078]."""
        share = yield from self.sigmoid(2 * x)
        return (yield from self._end_step(2 * share - self.player.is_server))

    def softmax(self, scores: Floats) -> Flow[Floats]:
        """Both sides learn the total, times a random factor that the device picks [0089]."""
        name, factors = self.player.label(), np.exp(scores)
        if self.player.is_device:
            factors *= self._uniform(Role.DEVICE, name, (1,))
        terms = yield from self.mul_to_add(factors, factors)
        own = terms.sum(keepdims=True)
        total = own + (yield from self._trade(own, own.shape))
        return (yield from self._end_step(terms / total))

    def product(self, x: Floats, y: Floats, times: Product = np.multiply) -> Flow[Floats]:
        """Of two shared values: a local term and two cross terms [0122], [0140]."""
        first = yield from self.mul_to_add(x, y, times)
        second = yield from self.mul_to_add(y, x, lambda y, x: times(x, y))
        return (yield from self._end_step(times(x, y) + first + second))

    def linear(self, x: Floats, weight: Floats, bias: Floats, topic: str = "") -> Flow[Floats]:
        """A shared x through the server's layer [0149]."""
        share = yield from self.mul_to_add(x, weight, np.inner, topic)
        if self.player.is_server:
            share = share + np.inner(x, weight) + bias
        return (yield from self._end_step(share))

    def reveal_to_device(self, x: Floats) -> Flow[Floats]:
        """[0156]. The other roles get their share back."""
        if self.player.is_device:
            return x + (yield from self._receive(x.shape))
        yield from self._send(x)
        return x

    def _end_step(self, x: Floats) -> Flow[Floats]:
        return (yield from self.re_add(x)) if self.placement is Placement.AFTER_EVERY_STEP else x

    def _triple(self, x_dims: Dims, y_dims: Dims, times: Product) -> tuple[Floats, Floats]:
        """(a, c1) for the device and (b, c2) for the server, with a * b = c1 + c2."""
        player, name = self.player, self.player.label()
        dims = times(np.zeros(x_dims), np.zeros(y_dims)).shape
        if player.is_server:
            return self._uniform(Role.SERVER, name, y_dims), player.dealt(name, dims, 64).view(np.float64)
        a, c1 = self._uniform(Role.DEVICE, name, x_dims), self._uniform(Role.DEVICE, f"{name}.c1", dims)
        if player.is_dealer:
            player.written.append(_to_bytes(times(a, self._uniform(Role.SERVER, name, y_dims)) - c1))
        return a, c1

    def _uniform(self, owner: Role, name: str, dims: Dims) -> Floats:
        return low(self.player.private_mask(owner, name, dims, 64), _MANTISSA_BITS) / 2.0**_MANTISSA_BITS

    def _send(self, values: Floats) -> Flow[None]:
        yield from self._trade(values, (0,))

    def _receive(self, dims: Dims) -> Flow[Floats]:
        return (yield from self._trade(np.empty(0), dims))

    def _trade(self, values: Floats, dims: Dims) -> Flow[Floats]:
        if self.player.is_dealer:
            return np.ones(dims)
        data = yield from self.player.link.trade(_to_bytes(values), byte_count(dims, 64))
        return unpack(data, dims, 64).view(np.float64)


def _to_bytes(values: Floats) -> bytes:
    return pack(values.view(np.int64), 64)
