"""Chooses which tape to push next, and when. No network and no event loop."""

import secrets
from collections.abc import Sequence

from hushmove.wire import Ticket
from hushmove_dealer.config import Push

MOST_WAITING = 4096
# Pushes may run this far ahead of their rate. At the default rate that is one default stock.
_BURST_SECONDS = 256

_random = secrets.SystemRandom()


class Mixer:
    """Tapes pushed together would tell the server that their tickets belong to one device.

    So tickets gather until several orders are in, or the first has waited long enough, and then go out
    in random order. Pushing is only a head start: a ticket that is dropped here is served on a miss.
    """

    def __init__(self, settings: Push) -> None:
        self._settings = settings
        self._gathering: dict[Ticket, None] = {}
        self._orders = 0
        self._deadline = 0.0
        self._mixed: dict[Ticket, None] = {}
        self._paid_until = float("-inf")

    def __len__(self) -> int:
        return len(self._gathering) + len(self._mixed)

    def add(self, tickets: Sequence[Ticket], now: float) -> None:
        if tickets and self._settings.megabytes_per_second and len(self._gathering) < MOST_WAITING:
            if not self._gathering:
                self._orders, self._deadline = 0, now + self._settings.mix_seconds
            self._gathering.update(dict.fromkeys(tickets))
            self._orders += 1

    def discard(self, ticket: Ticket) -> None:
        self._gathering.pop(ticket, None)
        self._mixed.pop(ticket, None)

    def delay(self, now: float) -> float | None:
        """Seconds until `take` may be called, or None if no ticket waits."""
        if not self:
            return None
        is_mixed = self._mixed or self._orders >= self._settings.mix_orders
        return max(0, self._paid_until - now, 0 if is_mixed else self._deadline - now)

    def take(self) -> Ticket:
        if not self._mixed:
            self._mixed = dict.fromkeys(_random.sample(list(self._gathering), len(self._gathering)))
            self._gathering = {}
        return self._mixed.popitem()[0]

    def charge(self, size: int, now: float) -> None:
        seconds = size / (self._settings.megabytes_per_second * 2**20)
        self._paid_until = max(self._paid_until, now - _BURST_SECONDS) + seconds
