"""Dealing one tape. Worker processes import this, so it stays clear of the stores."""

from dataclasses import dataclass

from hushmove.core import DealerHalf, deal
from hushmove.wire import Refusal, RefusedError, Ticket
from hushmove_daemon.workers import held


@dataclass(frozen=True, repr=False)
class Recipe:
    """All that one tape is made from, but for W2."""

    ticket: Ticket
    device_seed: bytes
    server_seed: bytes

    def tape(self, half: DealerHalf) -> bytes:
        if (half.digest, half.plan.digest) != (self.ticket.model_digest, self.ticket.plan_digest):
            raise RefusedError(Refusal.WRONG_MODEL)
        return deal(half, self.ticket.shape, self.device_seed, self.server_seed)

    def tape_in_worker(self) -> bytes:
        if (half := held.get(self.ticket.model_digest)) is None:
            raise RefusedError(Refusal.WRONG_MODEL)
        return self.tape(half)
