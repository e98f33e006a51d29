"""Tests that fields are uniform, by treating their bits as coins.

Each bit position is one coin, tossed once in each sample. Each of the 255 parities of an element's n-th
byte is another, tossed once for every element as well. Parities catch what single bits miss: under a mask
that is one bit short, the top two bits can each be fair and yet never agree.
"""

from collections.abc import Iterable

import numpy as np

from hushmove.core.ring import byte_count
from hushmove_tools.audit.recorder import Field
from hushmove_tools.audit.tails import FALSE_ALARM, as_lopsided

_BYTES = np.arange(256, dtype=np.uint8)
_PARITIES = np.unpackbits((_BYTES[:, None] & _BYTES[1:])[..., None], axis=2).sum(2) % 2.0


class _Tally:
    def __init__(self, size: int, width: int) -> None:
        self.samples = 0
        self.ones = np.zeros(8 * size, np.uint8)  # so at most 255 samples
        self.byte_counts = np.zeros((width, 256), np.int64)

    def add(self, data: bytes) -> None:
        octets = np.frombuffer(data, np.uint8)
        self.samples += 1
        self.ones += np.unpackbits(octets)
        for counts, lane in zip(self.byte_counts, octets.reshape(-1, len(self.byte_counts)).T, strict=True):
            counts += np.bincount(lane, minlength=256)

    @property
    def coins(self) -> int:
        return self.ones.size + 255 * len(self.byte_counts)

    def least_likely(self) -> float:
        """The probability that one fair coin is as lopsided as the worst here."""
        families = (self.ones, self.samples), (self.byte_counts @ _PARITIES, int(self.byte_counts[0].sum()))
        return min(as_lopsided(max(int(ones.max()), n - int(ones.min())), n) for ones, n in families)


class Coins:
    """Samples of one `series` must come from one input, with fresh tickets."""

    def __init__(self) -> None:
        self._tallies: dict[tuple[str, int, str, int], _Tally] = {}

    def add(self, series: str, fields: Iterable[Field]) -> None:
        for position, field in enumerate(fields):
            if data := field.to_bytes():
                key = series, position, field.name, len(data)
                if key not in self._tallies:
                    self._tallies[key] = _Tally(len(data), byte_count((), field.bits))
                self._tallies[key].add(data)

    @property
    def count(self) -> int:
        return sum(tally.coins for tally in self._tallies.values())

    def unfair(self) -> list[str]:
        """The fields that hold a coin too lopsided for chance, in the order in which they were seen."""
        limit = FALSE_ALARM / self.count
        names = (
            f"{name} ({series})"
            for (series, _, name, _), tally in self._tallies.items()
            if tally.least_likely() < limit
        )
        return list(dict.fromkeys(names))
