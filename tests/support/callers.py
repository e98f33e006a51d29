"""Devices for the daemons' tests: the SDK with its answers checked, and a bare one that breaks rules."""

import json
import ssl
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from websockets import InvalidStatus
from websockets.sync.client import connect

from hushmove import Client, Visit, wire
from hushmove.core import Plan, Query, Shape, ask, prepare
from hushmove.core.simulation import Simulation
from hushmove.history import time_slot
from hushmove_server.synthetic import random_model

START = datetime(2026, 6, 8, tzinfo=UTC)
HOUR = timedelta(hours=1)


def small_model(seed=0, places=40):
    return random_model(places=places, hidden=16, seed=seed)


def saved_model(path, **options):
    model = small_model(**options)
    model.save(path)
    return model


def visit(number):
    return Visit(str(number % 40), START + number * HOUR)


def move_on(client):
    """Adds a visit, and says who answered for it."""
    hours = [(last.time - START) // HOUR + 1 for last in client.visits(limit=1)]
    client.add(visit(max(hours, default=0)))
    prediction = client.predict()
    return prediction.source if prediction.source != "device" else f"device: {prediction.fallback_reason}"


def assert_right(client: Client, model):
    visits = client.visits()
    rows, slots = (
        [model.catalogue.row(v.place) for v in visits],
        [int(time_slot(v.time.timestamp())) for v in visits],
    )
    expected = Simulation(model.plan, model.layers).logits(rows, slots)
    assert np.abs(client.logits() - expected).max() < 0.02


@contextmanager
def refused(refusal):
    with pytest.raises(wire.RefusedError) as caught:
        yield caught
    assert caught.value.refusal is refusal


def dial(upgrade, **options):
    """A websocket, or the daemon's refusal."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.load_verify_locations(cadata=upgrade.ca)
    options |= {"compression": None, "proxy": None, "max_size": None, "open_timeout": 60, "legacy": True}
    try:
        return connect(upgrade.url, ssl=tls, additional_headers=upgrade.headers, **options)
    except InvalidStatus as error:
        response = error.response
        raise wire.RefusedError.from_response(response.status_code, response.headers) or error from None


def offers_resumption(profile):
    with dial(wire.model_upgrade(profile)) as connection:
        return connection.socket.session is not None and connection.socket.session.has_ticket


def fetch(upgrade):
    with dial(upgrade) as connection:
        return connection.recv()


class BareDevice:
    def __init__(self, profile):
        data = json.loads(profile.read_text()) if isinstance(profile, Path) else profile
        self.profile = wire.Profile.from_json(data)
        self.bundle = wire.Bundle.from_bytes(fetch(wire.model_upgrade(self.profile)))
        self.plan = Plan.from_json(self.bundle.plan.load())

    def order(self, step=0, full=0):
        order = wire.Order(self.bundle.model_digest, step, full)
        return wire.unpack_batch(fetch(wire.tickets_upgrade(self.profile, order)))

    def ticket(self):
        return self.order(full=1)[0].ticket

    def present(self, ticket, memo=None):
        return dial(wire.predict_upgrade(self.profile, ticket, memo))

    @contextmanager
    def halfway(self):
        """A full request that has had one reply. What it gives finishes it, and returns the logits."""
        (seeded,) = self.order(full=1)
        (prepared,) = prepare(self.plan, self.bundle.weight_seed, [(Shape.FULL, seeded.seed)])
        exchange = ask(self.plan, seeded.seed, prepared, Query.full(np.array([3]), np.array([5]), 1), None)
        with self.present(seeded.ticket) as connection:
            connection.send(exchange.first)
            first_reply = connection.recv()

            def finish():
                message = exchange.reply(first_reply)
                while not exchange.done:
                    connection.send(message)
                    message = exchange.reply(connection.recv())
                return exchange.result.logits

            finish.ticket = seeded.ticket
            yield finish


def assert_halfway_right(logits, model):
    assert np.abs(logits - Simulation(model.plan, model.layers).logits([3], [5])).max() < 0.02
