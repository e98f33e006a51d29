"""Real daemons that are killed, drained, rolled over and given new keys while a device uses them."""

import json
import shutil
import signal
import ssl
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from websockets import ConnectionClosed

from hushmove import Client, wire
from hushmove.wire import Refusal
from hushmove_daemon.certificates import renew_identity
from hushmove_daemon.founding import to_toml
from hushmove_server.config import APP_KEYS
from hushmove_tools.bench.relay import Link, Relay
from hushmove_tools.cli import main
from hushmove_tools.deployment import Deployment
from tests.support.callers import (
    BareDevice,
    assert_halfway_right,
    assert_right,
    dial,
    move_on,
    refused,
    saved_model,
    small_model,
    visit,
)
from tests.support.engines import eventually, has_ended, listens

MODEL = small_model()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    MODEL.save(folder / "model")
    dealer = {"workers": 0, "push": {"megabytes_per_second": 0}}
    with Deployment(folder / "model", folder, server={"workers": 0}, dealer=dealer) as deployment:
        yield deployment


@pytest.fixture
def client(running, tmp_path):
    """A device with tickets and kept state. Whatever the test does, it ends with right answers."""
    with Client(running.profile, tmp_path / "state") as client:
        assert move_on(client) == "full"
        yield client
        assert move_on(client) == "step"
        assert_right(client, MODEL)


def restart(running, daemon):
    daemon.start()
    running.wait_until_ready()


def test_a_server_killed_mid_request_never_takes_that_ticket_again(running, client):
    device = BareDevice(running.profile)
    with device.halfway() as finish:
        running.server.kill()
        with pytest.raises(ConnectionClosed):
            finish()
    restart(running, running.server)
    with refused(Refusal.SPENT):
        device.present(finish.ticket)


def test_a_dealer_killed_mid_request_costs_one_ticket(running, client):
    device = BareDevice(running.profile)
    burnt, spare = device.ticket(), device.ticket()
    eventually(lambda: running.server.metric("connections") == 0)
    running.dealer.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(device.present, burnt)
        eventually(lambda: running.server.metric("connections") == 1)
        running.dealer.kill()
        with refused(Refusal.BUSY):
            waiting.result()
    assert not running.server.is_ready()
    with refused(Refusal.BUSY):
        device.present(spare)
    restart(running, running.dealer)
    with refused(Refusal.SPENT):
        device.present(burnt)
    device.present(spare).close()


def test_a_device_killed_mid_request_keeps_its_visits_and_burns_its_ticket(running, client, tmp_path):
    client.add(visit(1))
    tickets, reuses = client.status().step_tickets, running.server.metric("requests_total", outcome="spent")
    eventually(lambda: running.server.metric("connections") == 0)
    with Relay(Link(delay=0.3)) as relay:
        script = "import hushmove, json, sys; hushmove.Client(json.loads(input()), sys.argv[1]).predict()"
        with subprocess.Popen(
            [sys.executable, "-c", script, tmp_path / "state"], stdin=subprocess.PIPE
        ) as device:
            device.stdin.write(json.dumps(relay.route(running.profile)).encode() + b"\n")
            device.stdin.close()
            eventually(lambda: running.server.metric("connections") == 1)
            device.kill()
    assert client.visits() == [visit(0), visit(1)]
    assert client.status().step_tickets == tickets - 1
    assert client.predict().source == "step"
    assert running.server.metric("requests_total", outcome="spent") == reuses


def test_a_restored_device_whose_tickets_are_spent_moves_on_by_itself(running, tmp_path):
    with Client(running.profile, tmp_path / "live") as client:
        move_on(client)
    shutil.copytree(tmp_path / "live", tmp_path / "backup")
    with Client(running.profile, tmp_path / "live") as client:
        assert [move_on(client) for _ in range(3)] == ["step"] * 3
    reuses = running.server.metric("requests_total", outcome="spent")
    with Client(running.profile, tmp_path / "backup") as restored:
        restored.add(visit(7))
        assert restored.predict().source == "step"
        assert_right(restored, MODEL)
    assert running.server.metric("requests_total", outcome="spent") == reuses + 1


def test_sigterm_lets_a_request_finish_and_takes_no_more(running, client):
    with BareDevice(running.profile).halfway() as finish:
        running.server.process.terminate()
        eventually(lambda: not listens(running.server.config.listen.port))
        assert not running.server.is_ready()
        assert_halfway_right(finish(), MODEL)
    assert running.server.process.wait() == 0
    running.server.stop()
    restart(running, running.server)


def test_a_new_epoch_voids_tickets_and_devices_recover(running, client):
    device = BareDevice(running.profile)
    ticket = device.ticket()
    assert main(["server", "new-epoch", "--config", str(running.server.config_file)]) == 0
    with refused(Refusal.OLD_EPOCH):
        device.present(ticket)


def test_a_rollover_lets_requests_finish_and_visits_survive_a_changed_catalogue(running, client):
    client.add(visit(35))
    with BareDevice(running.profile).halfway() as finish:
        new = saved_model(running.model_path, seed=1, places=30)
        running.server.reload()
        assert_halfway_right(finish(), MODEL)
    assert [move_on(client), move_on(client)] == ["full", "step"]
    assert len(client.places) == 30
    assert visit(35) in client.visits()
    assert_right(client, new)
    MODEL.save(running.model_path)
    running.server.reload()
    assert move_on(client) == "full"


def test_tickets_for_the_old_model_work_for_as_long_as_it_is_listed(running, client):
    file = running.server.config_file
    settings, old = file.read_text(), BareDevice(running.profile)
    saved_model(file.with_name("next"), seed=1)
    changes = {"model": "next", "other_models": [str(running.model_path)]}
    file.write_text(to_toml(tomllib.loads(settings) | changes))
    running.server.reload()
    for device, model in [(old, MODEL), (BareDevice(running.profile), small_model(seed=1))]:
        with device.halfway() as finish:
            assert_halfway_right(finish(), model)
    assert move_on(client) == "step"
    file.write_text(settings)
    running.server.reload()


def test_a_reload_that_fails_leaves_the_server_as_it_was(running, client):
    for path in (running.model_path, running.server.config.key_folder.identity):
        content = path.read_bytes()
        path.write_bytes(content[:-200])
        running.server.reload()
        path.write_bytes(content)
        line = json.loads(running.server.log.read_text().splitlines()[-1])
        assert (line["event"], path.name in line["error"]) == ("reload failed; serving as before", True)


@pytest.mark.parametrize(("role", "next_source"), [("dealer", "step"), ("server", "full")])
def test_certificates_and_secrets_change_with_no_new_enrolment(running, client, role, next_source):
    daemon, device = getattr(running, role), BareDevice(running.profile)
    ticket, before = device.ticket(), ssl.get_server_certificate(daemon.config.listen)
    renew_identity(daemon.config.key_folder, daemon.config.hosts)
    daemon.config.key_folder.rotate_secret()
    daemon.reload()
    assert ssl.get_server_certificate(daemon.config.listen) != before
    with refused(Refusal.FORGED if role == "dealer" else Refusal.WRONG_MODEL):
        device.present(ticket)
    assert move_on(client) == next_source


def test_an_old_app_key_works_until_it_is_retired(running):
    keys, profile = running.server.config.key_folder, BareDevice(running.profile).profile
    original = (keys.path / APP_KEYS).read_bytes()
    keys.add_credential(APP_KEYS)
    running.server.reload()
    dial(wire.model_upgrade(profile)).close()
    keys.retire_credentials(APP_KEYS)
    running.server.reload()
    with refused(Refusal.UNAUTHORISED):
        dial(wire.model_upgrade(profile))
    (keys.path / APP_KEYS).write_bytes(original)
    running.server.reload()


def test_worker_processes_serve_are_replaced_and_die_with_their_daemon(tmp_path):
    MODEL.save(tmp_path / "model")
    with (
        Deployment(tmp_path / "model", tmp_path, server={"workers": 1}, dealer={"workers": 1}) as running,
        Client(running.profile, tmp_path / "state") as client,
    ):
        client.refill()
        eventually(lambda: running.server.metric("stock_tapes") == 20)
        assert [move_on(client), move_on(client)] == ["full", "step"]
        assert running.dealer.metric("tape_seconds_count", reason="miss") == 0
        children = psutil.Process(running.server.pid).children()
        (worker,) = (child for child in children if "spawn_main" in " ".join(child.cmdline()))
        worker.kill()
        client.add(visit(2))
        assert move_on(client) == "full"
        assert_right(client, MODEL)
        children = [
            child for d in (running.server, running.dealer) for child in psutil.Process(d.pid).children()
        ]
        running.server.kill()
        running.dealer.kill()
        eventually(lambda: all(map(has_ended, children)))
