"""What the server's replicas accept, and the W2 of each model that they serve."""

from collections.abc import Hashable

from hushmove import ProtocolError
from hushmove.core import DealerHalf, Plan
from hushmove.wire import Refusal, RefusedError
from hushmove_daemon.link import Offer, OfferedModel


def read_half(model: OfferedModel, data: bytes) -> DealerHalf:
    """The digests are computed here, never taken on trust: one ticket must not get tapes for two halves."""
    half = DealerHalf.from_bytes(Plan.from_json(model.plan), data)
    if half.plan.digest != model.plan_digest:
        raise ProtocolError("The dealer and the server would compute differently. Run one release on both.")
    if half.digest != model.digest:
        raise ProtocolError("The dealer's half of the weights does not match its digest.")
    return half


class Offers:
    """The last offer outlasts its replica, so that devices can refill while the server restarts."""

    def __init__(self) -> None:
        self.by_replica: dict[Hashable, Offer] = {}  # the latest last
        self.halves: dict[bytes, DealerHalf] = {}
        self._standing: list[Offer] = []

    def lacks(self, offer: Offer) -> list[OfferedModel]:
        return [model for model in offer.models if model.digest not in self.halves]

    def accept(self, replica: Hashable, offer: Offer, halves: list[DealerHalf]) -> None:
        """`halves` has one for each model that is lacking. Halves that nobody offers any more are dropped."""
        self.by_replica.pop(replica, None)
        self.by_replica[replica] = offer
        standing = list(self.by_replica.values())
        known = self.halves | {half.digest: half for half in halves}
        self.halves = {model.digest: known[model.digest] for offer in standing for model in offer.models}
        self._standing = standing

    def withdraw(self, replica: Hashable) -> None:
        self.by_replica.pop(replica, None)
        self._standing = list(self.by_replica.values()) or self._standing

    def find(self, model_digest: bytes) -> tuple[Offer, OfferedModel]:
        standing = self._standing
        for offer in reversed(standing):
            for model in offer.models:
                if model.digest == model_digest:
                    return offer, model
        raise RefusedError(Refusal.WRONG_MODEL if standing else Refusal.BUSY)
