"""Makes tickets, and finds their seeds again. No network and no event loop."""

import hmac
import secrets
import time
from collections.abc import Callable
from dataclasses import replace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from hushmove.wire import Order, Refusal, RefusedError, SeededTicket, Ticket, day_of
from hushmove_daemon.keys import derive
from hushmove_dealer.devices import Devices
from hushmove_dealer.offers import Offers
from hushmove_dealer.recipe import Recipe
from hushmove_dealer.salts import EpochSalts


class Issuer:
    def __init__(
        self,
        secret: bytes,
        devices: Devices,
        salts: EpochSalts,
        offers: Offers,
        ticket_days: int,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._secret = secret
        self._devices = devices
        self._salts = salts
        self._offers = offers
        self._ticket_days = ticket_days
        self._clock = clock
        self._signing_key = Ed25519PrivateKey.from_private_bytes(derive(secret, "ticket signature"))
        self.signer = self._signing_key.public_key().public_bytes_raw()

    def issue(self, token: str, order: Order) -> list[SeededTicket]:
        """The only way a device seed leaves the dealer. Ids are drawn here, so none leaves twice."""
        self._devices.authenticate(token)
        now = self._clock()
        offer, model = self._offers.find(order.model_digest)
        # From the later of the two parties' days, so that a slow clock here does not shorten a ticket's life.
        expires = max(day_of(now), offer.void_through) + self._ticket_days + 1
        key = self._epoch_key(self._salts.for_issuing(expires))
        batch = []
        for shape, count in self._devices.take(token, order.counts, now).items():
            for _ in range(count):
                names = secrets.token_bytes(16), offer.epoch, _key_id(key), model.plan_digest, model.digest
                ticket = self.signed(Ticket(shape, expires, *names))
                batch.append(SeededTicket(ticket, _recipe(key, ticket).device_seed))
        return batch

    def recipe(self, ticket: Ticket) -> Recipe:
        """For a ticket exactly as it was issued, until it expires."""
        # Ed25519 is deterministic, so signing again checks that there is one valid spelling of the ticket.
        if not hmac.compare_digest(self.signed(ticket).signature, ticket.signature):
            raise RefusedError(Refusal.FORGED)
        if ticket.expires > day_of(self._clock()):
            for key in map(self._epoch_key, self._salts.read(ticket.expires)):
                # Without the id, a salt that was lost and made anew would give a tape that fits no device.
                if _key_id(key) == ticket.key_id:
                    return _recipe(key, ticket)
        raise RefusedError(Refusal.EXPIRED)

    def erase_expired_keys(self) -> None:
        self._salts.erase_through(day_of(self._clock()))

    def signed(self, ticket: Ticket) -> Ticket:
        return replace(ticket, signature=self._signing_key.sign(ticket.body))

    def _epoch_key(self, salt: bytes) -> bytes:
        return derive(self._secret, "epoch key", salt)


def _key_id(key: bytes) -> bytes:
    return derive(key, "key id")[:8]


def _recipe(key: bytes, ticket: Ticket) -> Recipe:
    whole = ticket.to_bytes()
    return Recipe(ticket, derive(key, "device seed", whole), derive(key, "server seed", whole))
