"""Three replicas behind the shipped nginx example, and two dealers, all on PostgreSQL."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from hushmove import Client, wire
from hushmove.wire import Refusal, RefusedError
from hushmove_tools.deployment import Deployment
from hushmove_tools.processes import free_port
from tests.support.callers import (
    BareDevice,
    assert_right,
    move_on,
    offers_resumption,
    refused,
    small_model,
)
from tests.support.engines import eventually, nginx, postgres

MODEL = small_model()
RACERS = 50


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    MODEL.save(folder / "model")
    links = free_port(), free_port()
    server = {"database": postgres().new_database(), "dealers": [f"wss://127.0.0.1:{port}" for port in links]}
    dealer = {"database": postgres().new_database(), "link": links[0], "push": {"megabytes_per_second": 0}}
    threads = {"workers": 0}
    with Deployment(folder / "model", folder, server=server | threads, dealer=dealer | threads) as deployment:
        replicas = [deployment.server, deployment.add_replica(), deployment.add_replica()]
        dealers = [deployment.dealer, deployment.add_dealer(link=links[1])]
        for replica in replicas:
            replica.wait_until(lambda replica=replica: replica.metric("links") == 2, "link")
        with nginx(folder / "nginx", folder / "server", [r.config.listen.port for r in replicas]) as port:
            profile = json.loads(deployment.profile.read_text()) | {"server": f"wss://127.0.0.1:{port}"}
            yield SimpleNamespace(deployment=deployment, replicas=replicas, dealers=dealers, profile=profile)


def predictions(fleet, outcome):
    return [r.metric("requests_total", endpoint=wire.PREDICT_PATH, outcome=outcome) for r in fleet.replicas]


def test_fifty_racers_for_one_ticket_have_one_winner(fleet):
    device, start = BareDevice(fleet.profile), threading.Barrier(RACERS)

    def race(ticket):
        start.wait()
        try:
            device.present(ticket).close()
        except RefusedError as error:
            return error.refusal
        return "won"

    with ThreadPoolExecutor(RACERS) as pool:
        for _ in range(3):
            assert Counter(pool.map(race, [device.ticket()] * RACERS)) == {
                "won": 1,
                Refusal.SPENT: RACERS - 1,
            }
    assert all(predictions(fleet, "spent"))


def test_nginx_offers_no_resumption(fleet):
    assert not offers_resumption(wire.Profile.from_json(fleet.profile))


def test_dealers_share_one_quota(fleet):
    device = BareDevice(fleet.deployment.enrol(unlimited=False)[0])
    assert len(device.order(step=150)) == 150
    device.profile = replace(device.profile, dealer=f"wss://{fleet.dealers[1].config.listen}")
    assert len(device.order(step=150)) == 50


def test_with_postgres_down_nothing_is_served_and_then_all_is_as_it_was(fleet):
    device = BareDevice(fleet.profile)
    used, unused = device.ticket(), device.ticket()
    device.present(used).close()
    postgres().crash()
    try:
        for ticket in (used, unused):
            with refused(Refusal.BUSY):
                device.present(ticket)
        with refused(Refusal.BUSY):
            device.ticket()
        assert not any(replica.is_ready() for replica in fleet.replicas)
    finally:
        postgres().start()
    with refused(Refusal.SPENT):
        device.present(used)
    device.present(unused).close()
    eventually(lambda: all(daemon.is_ready() for daemon in fleet.replicas + fleet.dealers))


def test_a_chain_of_steps_moves_between_replicas_and_outlives_one_and_its_dealer(fleet, tmp_path):
    with Client(fleet.profile, tmp_path) as client:
        assert [move_on(client) for _ in range(10)] == ["full"] + ["step"] * 9
        assert all(replica.metric("prediction_seconds_count", shape="step") for replica in fleet.replicas)
        lost = fleet.replicas[1], fleet.dealers[0]
        for daemon in lost:
            daemon.kill()
        assert [move_on(client) for _ in range(6)] == ["step"] * 6
        assert_right(client, MODEL)
    for daemon in lost:
        daemon.start()
    eventually(lambda: all(replica.metric("links") == 2 for replica in fleet.replicas))
