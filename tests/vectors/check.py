"""Checks the SDK against a file of test vectors. It needs only the SDK, so that it runs on any platform."""

import json
from base64 import b64decode
from pathlib import Path

import numpy as np

from hushmove import ProtocolError
from hushmove.client.public_model import PublicModel
from hushmove.core import Query, Shape, ask, prepare, ring, tables
from hushmove.wire import Ticket, unpack_batch


def check(path):
    """Returns how many requests and refusals it checked."""
    vectors = json.loads(Path(path).read_text())
    model = PublicModel.from_bytes(b64decode(vectors["bundle"]))
    assert tables.digest() == b64decode(vectors["tables_digest"])
    assert (model.plan.to_json(), model.plan.digest) == (vectors["plan"], b64decode(vectors["plan_digest"]))

    draw = vectors["draw"]
    assert ring.draw(b64decode(draw["seed"]), draw["label"], (4,), draw["bits"]).tolist() == draw["values"]

    batch = vectors["batch"]
    (seeded,) = unpack_batch(b64decode(batch["data"]))
    assert (seeded.ticket.to_bytes(), seeded.seed) == (b64decode(batch["ticket"]), b64decode(batch["seed"]))
    assert (seeded.ticket.shape, seeded.ticket.expires) == (batch["shape"], batch["expires"])

    earlier = None
    for request in vectors["requests"]:
        query, exchange = start(model, request, earlier)
        messages = [b64decode(message) for message in request["messages"]]
        assert [exchange.first, *map(exchange.reply, messages[1::2])] == [*messages[::2], b""]
        assert exchange.result.logits.tolist() == request["logits"]
        earlier = query.held, exchange.result.kept

    readers = {
        "bundle": PublicModel.from_bytes,
        "batch": unpack_batch,
        "ticket": Ticket.from_bytes,
        "first reply": lambda data: start(model, vectors["requests"][0], None)[1].reply(data),
    }
    for bad in vectors["refused"]:
        try:
            readers[bad["kind"]](b64decode(bad["data"]))
        except ProtocolError:
            continue
        raise AssertionError(f"Accepted a {bad['kind']}: {bad['fault']}")
    return len(vectors["requests"]), len(vectors["refused"])


def start(model, request, earlier):
    seed, rows, slots = b64decode(request["seed"]), request["rows"], request["slots"]
    (prepared,) = prepare(model.plan, model.weight_seed, [(Shape(request["shape"]), seed)])
    assert prepared == b64decode(request["prepared"])
    held, kept = earlier or (None, None)
    query = (
        Query.step(rows[-1], slots[-1], held)
        if kept
        else Query.full(np.array(rows), np.array(slots), len(rows))
    )
    return query, ask(model.plan, seed, prepared, query, kept)
