import time

import numpy as np

from hushmove import Client
from hushmove_server.model import MAX_ERROR
from hushmove_tools.bench.relay import Relay
from tests.support.devices import expected_logits, some_visits


def next_request(client):
    last = client.status().last_request
    while (latest := client.status().last_request) is last:
        time.sleep(0.01)
    return latest


def test_every_request_is_a_full_one_whatever_the_visits(deployment, model, tmp_path):
    visits = some_visits(30)
    with Client(deployment.profile, tmp_path, cover=0.3) as client:
        requests = [next_request(client)]
        for new in (visits[:1], [], visits[1:2], visits[2:]):
            client.add(*new)
            requests.append(next_request(client))
        while client.predict().source != "cache":
            next_request(client)
        assert np.abs(client.logits() - expected_logits(model, visits)).max() <= MAX_ERROR
        assert client.status().step_tickets == 0
    assert len({(request.sent, request.round_trips) for request in requests}) == 1


def test_predicting_under_cover_sends_nothing(deployment, tmp_path):
    with Relay() as relay, Client(relay.route(deployment.profile), tmp_path, cover=3600) as client:
        next_request(client)
        before = relay.settle()
        client.add(*some_visits(3))
        prediction = client.predict()
        assert (prediction.source, bool(prediction.guesses)) == ("device", True)
        assert "Cover is on" in prediction.fallback_reason
        assert relay.settle() == before
