"""A ticket is one prediction's randomness: a signed part for the server, and a seed that it never sees."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from hushmove.core import Shape
from hushmove.core.ring import SEED_SIZE
from hushmove.errors import ProtocolError

VERSION = 1
EPOCH_SIZE = 8
MOST_PER_SHAPE = 256

_SHAPES = (Shape.STEP, Shape.FULL)
_BODY = struct.Struct(f">BBI16s{EPOCH_SIZE}s8s32s32s")
TICKET_SIZE = _BODY.size + 64
_SEEDED_SIZE = TICKET_SIZE + SEED_SIZE
_BATCH_HEAD = struct.Struct(">BH")

BATCH_LIMIT = _BATCH_HEAD.size + len(_SHAPES) * MOST_PER_SHAPE * _SEEDED_SIZE


def day_of(unix_time: float) -> int:
    """Whole UTC days since 1970: the only unit of time in a ticket."""
    return int(unix_time // 86400)


@dataclass(frozen=True, repr=False)
class Ticket:
    shape: Shape
    expires: int  # the first day on which it is void
    id: bytes
    epoch: bytes  # of the server's spent set
    key_id: bytes  # of the dealer's key that its seeds derive from
    plan_digest: bytes
    model_digest: bytes  # of W2
    signature: bytes = b""

    def __repr__(self) -> str:
        return f"<{self.shape} ticket>"

    @property
    def body(self) -> bytes:
        """What the dealer signs."""
        names = self.id, self.epoch, self.key_id, self.plan_digest, self.model_digest
        return _BODY.pack(VERSION, _SHAPES.index(self.shape), self.expires, *names)

    def to_bytes(self) -> bytes:
        return self.body + self.signature

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        _check_version(data, "ticket")
        if len(data) != TICKET_SIZE:
            raise ProtocolError(f"A ticket has {TICKET_SIZE} bytes, not {len(data)}.")
        _, shape, expires, ticket_id, epoch, key_id, plan, model = _BODY.unpack_from(data)
        if shape >= len(_SHAPES):
            raise ProtocolError("The ticket names an unknown shape.")
        return cls(_SHAPES[shape], expires, ticket_id, epoch, key_id, plan, model, bytes(data[_BODY.size :]))


@dataclass(frozen=True)
class SeededTicket:
    """A ticket as its device holds it."""

    ticket: Ticket
    seed: bytes = field(repr=False)


def pack_batch(tickets: Sequence[SeededTicket]) -> bytes:
    entries = (seeded.ticket.to_bytes() + seeded.seed for seeded in tickets)
    return _BATCH_HEAD.pack(VERSION, len(tickets)) + b"".join(entries)


def unpack_batch(data: bytes) -> list[SeededTicket]:
    _check_version(data, "batch of tickets")
    count = int.from_bytes(data[1 : _BATCH_HEAD.size])
    if len(data) != _BATCH_HEAD.size + count * _SEEDED_SIZE or len(data) > BATCH_LIMIT:
        raise ProtocolError("The dealer's batch of tickets has the wrong length.")
    entries = (
        data[start : start + _SEEDED_SIZE] for start in range(_BATCH_HEAD.size, len(data), _SEEDED_SIZE)
    )
    batch = [SeededTicket(Ticket.from_bytes(entry[:-SEED_SIZE]), entry[-SEED_SIZE:]) for entry in entries]
    if len({seeded.ticket.id for seeded in batch}) < count:
        raise ProtocolError("The dealer's batch holds a ticket twice.")
    return batch


def _check_version(data: bytes, what: str) -> None:
    if data and data[0] != VERSION:
        raise ProtocolError(
            f"The {what} has version {data[0]}, and this Hushmove reads {VERSION}. Upgrade it."
        )
