"""All that a device holds of the server's model."""

from dataclasses import dataclass
from typing import Self

from hushmove.catalogue import Catalogue
from hushmove.core import Plan
from hushmove.errors import ProtocolError
from hushmove.ranker import Ranker
from hushmove.wire import Bundle


@dataclass(frozen=True, repr=False)
class PublicModel:
    digest: bytes
    weight_seed: bytes
    plan: Plan
    catalogue: Catalogue
    ranker: Ranker

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        bundle = Bundle.from_bytes(data)
        plan, catalogue = Plan.from_json(bundle.plan.load()), Catalogue.from_json(bundle.catalogue.load())
        if len(catalogue) != plan.places:
            raise ProtocolError("The server's catalogue and its plan differ in their number of places.")
        return cls(
            bundle.model_digest, bundle.weight_seed, plan, catalogue, Ranker.from_json(bundle.ranker.load())
        )
