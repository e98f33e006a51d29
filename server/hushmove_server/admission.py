"""Decides whether a ticket may start a prediction. No network and no event loop."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from hushmove.core import Shape, kept_key
from hushmove.wire import Refusal, RefusedError, Ticket, day_of
from hushmove_daemon.link import Offer
from hushmove_server.served import ServedModel
from hushmove_server.spent import SpentSet


@dataclass(frozen=True, repr=False)
class Checked:
    """A ticket that is good unless it turns out to be spent."""

    ticket: Ticket
    model: ServedModel
    earlier_key: bytes | None

    def memo(self, tape: bytes) -> bytes:
        return self.model.memos.seal(self.ticket, kept_key(tape))


class Admission:
    """For each request: `check`, then `spend`, and only then take the tape and accept the upgrade."""

    def __init__(
        self, spent: SpentSet, models: Sequence[ServedModel], clock: Callable[[], float] = time.time
    ) -> None:
        self.models = models  # the first is the one that devices are given
        self.signers: dict[str, bytes] = {}  # each dealer's public key, as it last told us
        self._spent = spent
        self._clock = clock

    def model(self, digest: bytes) -> ServedModel:
        for model in self.models:
            if model.digest == digest:
                return model
        raise RefusedError(Refusal.WRONG_MODEL)

    def check(self, ticket: Ticket, memo: bytes | None) -> Checked:
        """Cheap, and changes nothing: this is all that a stranger can make the server do."""
        if not self.signers:
            raise RefusedError(Refusal.BUSY)
        if not any(_is_signed(ticket, signer) for signer in set(self.signers.values())):
            raise RefusedError(Refusal.FORGED)
        model = self.model(ticket.model_digest)
        if ticket.plan_digest != model.plan.digest:
            raise RefusedError(Refusal.WRONG_MODEL)
        if ticket.expires <= day_of(self._clock()):
            raise RefusedError(Refusal.EXPIRED)
        return Checked(ticket, model, model.memos.open(memo or b"") if ticket.shape is Shape.STEP else None)

    def spend(self, checked: Checked) -> None:
        """Blocks until the database has committed."""
        self._spent.spend(checked.ticket)

    def offer(self) -> Offer:
        """The tickets that would be accepted now, for the dealer."""
        standing = self._spent.standing()
        return Offer(
            epoch=standing.epoch,
            void_through=max(standing.pruned_through, day_of(self._clock())),
            models=[model.offered for model in self.models],
        )

    def prune(self) -> None:
        self._spent.prune(day_of(self._clock()))


def _is_signed(ticket: Ticket, signer: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(signer).verify(ticket.signature, ticket.body)
    except InvalidSignature:
        return False
    return True
