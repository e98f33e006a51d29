"""A fixed-point array split between device and server, and all that they can do to it without talking."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hushmove.core.party import Party
from hushmove.core.ring import Dims, Ring, encode


@dataclass(slots=True, repr=False)
class Shared:
    """The two shares add up to the value times 2^scale, and the value is known mod 2^whole."""

    party: Party
    share: Ring
    scale: int
    whole: int

    @classmethod
    def from_device(cls, party: Party, values: ArrayLike, scale: int) -> "Shared":
        """The device's own values. The other roles pass anything of the same shape."""
        return cls(party, encode(values, scale) * party.is_device, scale, 64 - scale)

    @property
    def bits(self) -> int:
        return self.scale + self.whole

    @property
    def dims(self) -> Dims:
        return self.share.shape

    def __add__(self, other: "Shared") -> "Shared":
        scale = max(self.scale, other.scale)
        total = self.at_scale(scale).share + other.at_scale(scale).share
        return Shared(self.party, total, scale, min(self.whole, other.whole, 64 - scale))

    def __getitem__(self, index: Any) -> "Shared":
        return self._with(self.share[index])

    def reshape(self, *dims: int) -> "Shared":
        return self._with(self.share.reshape(dims))

    def swap(self, first: int, second: int) -> "Shared":
        return self._with(self.share.swapaxes(first, second))

    def sum(self, axis: int) -> "Shared":
        return self._with(self.share.sum(axis, keepdims=True))

    def halved(self, times: int) -> "Shared":
        """Exactly the value divided by 2^times."""
        return Shared(self.party, self.share, self.scale + times, self.whole - times)

    def at_scale(self, scale: int) -> "Shared":
        """Narrowing is unbiased and off by at most one new unit. It cannot wrap, since `whole` stays."""
        if scale == self.scale:
            return self
        if scale > self.scale:
            return Shared(self.party, self.share << (scale - self.scale), scale, min(self.whole, 64 - scale))
        # Both sides round down, and so lose one unit on average.
        share = (self.share >> (self.scale - scale)) + int(self.party.is_server)
        return Shared(self.party, share, scale, self.whole)

    def fitted(self, scale: int, whole: int) -> Ring:
        """The share at `scale`, for a gate that needs the value mod 2^whole."""
        fitted = self.at_scale(scale)
        if fitted.whole < whole:
            raise RuntimeError(f"A gate needs {whole} bits before the point, and has {fitted.whole}.")
        return fitted.share

    def _with(self, share: Ring) -> "Shared":
        return Shared(self.party, share, self.scale, self.whole)


def concatenate(parts: Sequence[Shared], axis: int = 0) -> Shared:
    """At the scale of the first."""
    scale = parts[0].scale
    parts = [part.at_scale(scale) for part in parts]
    share = np.concatenate([part.share for part in parts], axis)
    return Shared(parts[0].party, share, scale, min(part.whole for part in parts))
