"""A model under the server's secret: what goes to devices, what goes to the dealer, and what stays."""

from hushmove.core import DealerHalf
from hushmove.wire import Bundle
from hushmove_daemon.keys import derive
from hushmove_daemon.link import OfferedModel
from hushmove_server.memos import Memos
from hushmove_server.model import Model


class ServedModel:
    def __init__(self, model: Model, secret: bytes) -> None:
        self.plan, self.weights = model.plan, model.layers
        # Fresh for each model, or the dealer could subtract two halves and learn how the weights changed.
        self._weight_seed = derive(secret, "seed of W1", model.digest)
        self.digest = self.dealer_half().digest
        self.memos = Memos(secret, self.digest)
        self.bundle = Bundle.pack(
            self.digest,
            self._weight_seed,
            plan=model.plan.to_json(),
            catalogue=model.catalogue.to_json(),
            ranker=model.ranker.to_json(),
        ).to_bytes()
        self.offered = OfferedModel(
            digest=self.digest, plan_digest=self.plan.digest, plan=self.plan.to_json()
        )

    def dealer_half(self) -> DealerHalf:
        """Made again on each call: it is as large as the model, and a dealer asks for it once."""
        return DealerHalf.split(self.plan, self.weights, self._weight_seed)
