"""Bad tickets, certificates and messages against real daemons, which must say why and keep serving."""

import json
import ssl
import urllib.error
import urllib.request
from contextlib import ExitStack
from dataclasses import replace

import pytest
from websockets import ConnectionClosed, InvalidMessage
from websockets.sync.client import connect

from hushmove import CertificateError, Client, wire
from hushmove.wire import Refusal
from hushmove_daemon.link import LINK_PATH
from hushmove_dealer.issuer import Issuer
from hushmove_tools.deployment import Deployment
from tests.support.callers import (
    BareDevice,
    assert_halfway_right,
    dial,
    move_on,
    offers_resumption,
    refused,
    saved_model,
    small_model,
)
from tests.support.engines import eventually

LIMITS = {"connections": 4, "full_requests": 2}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    saved_model(folder / "model")
    no_pushes = {"push": {"megabytes_per_second": 0}}
    with Deployment(folder / "model", folder, server={"limits": LIMITS}, dealer=no_pushes) as deployment:
        yield deployment


@pytest.fixture
def device(running):
    """After each test the daemons still serve, hold nothing, and have logged no trace and no secret."""
    device = BareDevice(running.profile)
    yield device
    with device.halfway() as finish:
        assert_halfway_right(finish(), small_model())
    eventually(lambda: running.server.metric("connections") == 0)
    for daemon in (running.server, running.dealer):
        log = daemon.log.read_text()
        assert all(json.loads(line)["level"] != "error" for line in log.splitlines())
        secrets = device.profile.token, device.profile.app_key, device.profile.device, finish.ticket.id.hex()
        assert not any(secret in log + daemon.metrics_text() for secret in secrets)


def signed_again(running, ticket):
    return Issuer(running.dealer.config.key_folder.secret(), None, None, None, 1).signed(ticket)


def test_a_reused_ticket_is_refused_and_costs_the_dealer_nothing(running, device):
    ticket = device.ticket()
    device.present(ticket).close()
    dealt = running.dealer.metric("tape_seconds_count")
    with refused(Refusal.SPENT):
        device.present(ticket)
    assert running.dealer.metric("tape_seconds_count") == dealt > 0


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({"expires": 1}, Refusal.EXPIRED),
        ({"epoch": bytes(8)}, Refusal.OLD_EPOCH),
        ({"model_digest": bytes(32)}, Refusal.WRONG_MODEL),
        ({"plan_digest": bytes(32)}, Refusal.WRONG_MODEL),
        ({"key_id": bytes(8)}, Refusal.EXPIRED),
    ],
)
def test_each_bad_ticket_has_its_own_refusal(running, device, change, refusal):
    changed = replace(device.ticket(), **change)
    with refused(Refusal.FORGED):
        device.present(changed)
    with refused(refusal):
        device.present(signed_again(running, changed))


def test_a_cut_ticket_a_stale_memo_and_wrong_credentials_are_refused(device):
    ticket = device.order(step=1)[0].ticket
    with refused(Refusal.MALFORMED):
        device.present(replace(ticket, signature=b""))
    with refused(Refusal.STALE_MEMO):
        device.present(ticket, b"stale")
    swapped = replace(device.profile, token=device.profile.app_key, app_key=device.profile.token)
    with refused(Refusal.UNAUTHORISED):
        dial(wire.model_upgrade(swapped))
    with refused(Refusal.UNAUTHORISED):
        dial(wire.tickets_upgrade(swapped, wire.Order(device.bundle.model_digest, 1, 1)))


def closing_code(connection):
    with pytest.raises(ConnectionClosed) as caught:
        connection.recv()
    assert caught.value.rcvd.reason
    return caught.value.rcvd.code


@pytest.mark.parametrize(("message", "code"), [(b"short", 1002), ("text", 1002), ("oversized", 1009)])
def test_a_bad_message_closes_the_connection_with_a_reason(device, message, code):
    with device.present(device.ticket()) as connection:
        connection.send(bytes(device.plan.message_limit + 1) if message == "oversized" else message)
        assert closing_code(connection) == code


def test_a_device_that_stalls_is_cut_off(running, device):
    replica = running.add_replica(limits={"flight_seconds": 0.2})
    replica.wait_until_ready()
    profile = replace(device.profile, server=f"wss://{replica.config.listen}")
    with dial(wire.predict_upgrade(profile, device.ticket())) as connection:
        assert closing_code(connection) == 1013


def test_an_overloaded_server_says_when_to_retry_and_spends_nothing(running, device):
    *steps, first, second, third = (seeded.ticket for seeded in device.order(step=3, full=3))
    with ExitStack() as held:
        memo = wire.read_memo(held.enter_context(device.present(first)).response.headers)
        held.enter_context(device.present(second))
        with refused(Refusal.BUSY):
            device.present(third)
        for step in steps[:2]:
            held.enter_context(device.present(step, memo))
        with refused(Refusal.BUSY) as caught:
            device.present(steps[2], memo)
        assert caught.value.retry_after == 1
    eventually(lambda: running.server.metric("connections") == 0)
    device.present(third).close()
    device.present(steps[2], memo).close()


@pytest.mark.parametrize("daemon", ["server", "dealer"])
def test_a_wrong_certificate_is_an_error_on_the_device(device, tmp_path, daemon):
    other_ca = device.profile.dealer_ca if daemon == "server" else device.profile.server_ca
    profile = device.profile.to_json() | {f"{daemon}_ca": other_ca}
    with Client(profile, tmp_path) as client, pytest.raises(CertificateError, match=daemon):
        move_on(client)


@pytest.mark.parametrize("identity", ["none", "the dealer's own"])
def test_only_the_server_can_link_to_the_dealer(running, device, identity):
    tls = ssl.create_default_context(cadata=device.profile.dealer_ca)
    if identity != "none":
        tls.load_cert_chain(running.dealer.config.key_folder.identity)
    with pytest.raises((OSError, InvalidMessage, ConnectionClosed)):
        connect(f"wss://{running.dealer.config.link}{LINK_PATH}", ssl=tls, proxy=None)


def test_tls_is_1_3_with_no_resumption_and_health_but_no_metrics(running, device):
    assert not offers_resumption(device.profile)
    tls = ssl.create_default_context(cadata=device.profile.server_ca)
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    )
    origin = f"https://{running.server.config.listen}"
    assert opener.open(f"{origin}/healthz").read() == opener.open(f"{origin}/readyz").read() == b"ok\n"
    with pytest.raises(urllib.error.HTTPError, match="404"):
        opener.open(f"{origin}/metrics")
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(urllib.error.URLError):
        opener.open(f"{origin}/healthz")
