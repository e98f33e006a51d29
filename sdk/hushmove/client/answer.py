"""What the network is asked about, and what its last answer left on the device."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from hushmove.core import Plan, Query
from hushmove.core.gates.kept import STATE_BITS
from hushmove.core.network import Outcome, kept_dims
from hushmove.core.reader import Reader
from hushmove.core.ring import Ring, pack
from hushmove.core.window import SLOTS, UNKNOWN
from hushmove.history import History, time_slot

_DIGEST_SIZE = 32


@dataclass(frozen=True, repr=False)
class Trail:
    """The latest of `count` visits, as the model's rows and time slots."""

    rows: Ring
    slots: Ring
    count: int

    @classmethod
    def of(cls, history: History) -> Self:
        if not history.count:  # only cover asks without a visit, and it must look like any other request
            return cls(np.array([UNKNOWN], np.int64), np.array([UNKNOWN], np.int64), 1)
        latest = slice(-SLOTS - 1, None)
        return cls(history.rows[history.place[latest]], time_slot(history.local[latest]), history.count)

    @property
    def digest(self) -> bytes:
        """Of all that the network's state depends on."""
        numbers = np.concatenate([[self.count], self.rows[-SLOTS:], self.slots[-SLOTS:]])
        return hashlib.sha256(pack(numbers, 64)).digest()

    def follows(self, answer: "Answer") -> bool:
        """Whether this is exactly one visit more than `answer` saw."""
        return Trail(self.rows[:-1], self.slots[:-1], self.count - 1).digest == answer.trail_digest

    def query(self, earlier: "Answer | None") -> Query:
        if earlier:
            return Query.step(int(self.rows[-1]), int(self.slots[-1]), earlier.held)
        return Query.full(self.rows, self.slots, self.count)


@dataclass(frozen=True, repr=False)
class Answer:
    """The logits and kept state for one trail. `memo` is the server's sealed key to that state."""

    trail_digest: bytes
    held: Ring
    outcome: Outcome
    memo: bytes

    def to_bytes(self) -> bytes:
        shares = (pack(share, STATE_BITS) for share in self.outcome.kept.values())
        logits = self.outcome.logits.astype("<f4").tobytes()  # exact: they have at most 24 bits
        return b"".join([self.trail_digest, pack(self.held, 64), *shares, logits, self.memo])

    @classmethod
    def from_bytes(cls, plan: Plan, data: bytes) -> Self:
        reader = Reader(data, "The kept state")
        trail_digest, held = bytes(reader.take(_DIGEST_SIZE)), reader.read((SLOTS,), 64)
        kept = {name: reader.read(dims, STATE_BITS) for name, dims in kept_dims(plan).items()}
        logits = np.frombuffer(reader.take(4 * plan.places), "<f4").astype(np.float64)
        return cls(trail_digest, held, Outcome(logits, kept), reader.rest())
