"""The valid things that the fuzzers start from. They are the same in every run, so a finding replays."""

import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from hushmove import Visit
from hushmove.core import Query, Shape, ask, deal, kept_key, prepare, serve
from hushmove.core.simulation import converse
from hushmove.history import History
from hushmove.wire import Bundle, Profile, Ticket
from hushmove_daemon.database import Database
from hushmove_server.admission import Admission
from hushmove_server.served import ServedModel
from hushmove_server.spent import SpentSet
from tests.support.tiny import tiny_model

SECRET = bytes(range(32))
TODAY = 20_000
MODEL = tiny_model()
SERVED = ServedModel(MODEL, SECRET)
HALF = SERVED.dealer_half()
PROFILE = Profile("wss://localhost:8443/prefix", "wss://[::1]:8444", "k" * 48, "t" * 48, device="watch")

_SIGNING_KEY = Ed25519PrivateKey.from_private_bytes(SECRET)
_START = datetime(2024, 5, 1, tzinfo=UTC)
_VISITS = [Visit(place, _START + timedelta(hours=5 * n)) for n, place in enumerate(["0", "1", "home", "0"])]


def signed(ticket):
    return replace(ticket, signature=_SIGNING_KEY.sign(ticket.body))


TICKETS = {
    shape: signed(
        Ticket(shape, TODAY + 7, shape.encode() * 4, b"e" * 8, b"k" * 8, MODEL.plan.digest, SERVED.digest)
    )
    for shape in Shape
}
MEMO = SERVED.memos.seal(TICKETS[Shape.FULL], SECRET)


@cache
def admission():
    """For `check` alone, which needs no store."""
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder) / "spent.sqlite")
        door = Admission(SpentSet(database), [SERVED], lambda: TODAY * 86400)
        database.close()
    door.signers["dealer"] = _SIGNING_KEY.public_key().public_bytes_raw()
    return door


class Request:
    """One recorded request, either side of which can be started again."""

    def __init__(self, shape, earlier=None):
        self._shape, self._earlier, self._seed = shape, earlier, shape.encode() * 8
        self.tape = deal(HALF, shape, self._seed, self._seed[::-1])
        weight_seed = Bundle.from_bytes(SERVED.bundle).weight_seed
        (self._prepared,) = prepare(MODEL.plan, weight_seed, [(shape, self._seed)])
        first = np.array([1])
        self.query = Query.step(2, 3, earlier.query.held) if earlier else Query.full(first, first, 1)
        device = self.device()
        self.messages = converse(device, self.server(self.tape))
        self.kept = device.result.kept

    def device(self):
        return ask(MODEL.plan, self._seed, self._prepared, self.query, self._earlier and self._earlier.kept)

    def server(self, tape):
        return serve(
            MODEL.plan, MODEL.layers, self._shape, tape, self._earlier and kept_key(self._earlier.tape)
        )


FULL = Request(Shape.FULL)
STEP = Request(Shape.STEP, FULL)


def use_on_device(model, logits):
    """What was accepted must also work: the device lists, searches and ranks with it."""
    catalogue = model.catalogue
    assert len(list(catalogue)) == model.plan.places
    catalogue.search("place")
    catalogue.nearest(40.0, -74.0, 100)
    for guess in model.ranker.rank(History(catalogue, _VISITS), catalogue, logits, top=3, new=False):
        assert 0 < guess.probability <= 1
