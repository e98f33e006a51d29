"""Which request the client picks, and that each gives plaintext's answer, through real daemons."""

import asyncio
import logging
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from hushmove import AsyncClient, Client, UnavailableError, Visit
from hushmove_server.model import MAX_ERROR
from hushmove_server.synthetic import random_model
from hushmove_tools.bench.relay import Relay
from hushmove_tools.deployment import Deployment
from hushmove_tools.processes import free_port
from tests.support.devices import expected_logits, profile_of, some_visits

VISITS = some_visits(330)


def source_of_a_right_answer(client, model):
    prediction = client.predict()
    assert prediction.fallback_reason is None
    assert np.abs(client.logits() - expected_logits(model, client.visits())).max() <= MAX_ERROR
    return prediction.source


def test_full_then_cache_then_step_then_full_after_two_visits(client, model):
    sources = []
    for new in (VISITS[:12], [], VISITS[12:13], VISITS[13:15]):
        client.add(*new)
        sources.append(source_of_a_right_answer(client, model))
    assert sources == ["full", "cache", "step", "full"]


def test_traffic_is_what_a_relay_sees_and_the_cache_sends_nothing(deployment, tmp_path):
    with Relay() as relay, Client(relay.route(deployment.profile), tmp_path) as client:
        client.refill()
        for visit, round_trips in zip(VISITS, (16, 7), strict=False):
            relay.settle(), relay.reset()
            client.add(visit)
            traffic, seen = client.predict().traffic, relay.settle()
            assert (traffic.sent, traffic.round_trips, seen.flights) == (
                seen.up,
                round_trips,
                2 * round_trips,
            )
            assert 0 <= seen.down - traffic.received < 100  # the server's goodbye may come too late
        relay.reset()
        assert client.predict(top=3, new=True).source == "cache"
        assert relay.count().bytes == 0
        assert client.status().last_request == traffic


def test_300_steps_across_restarts_of_every_party(model, tmp_path):
    model.save(tmp_path / "model")
    for start in range(0, 300, 100):
        with Deployment(tmp_path / "model", tmp_path / "daemons") as deployment:
            for first in range(start, start + 100, 25):
                with Client(deployment.profile, tmp_path / "state") as client:
                    if not first:
                        client.add(VISITS[0])
                        assert client.predict().source == "full"
                    for visit in VISITS[first + 1 : first + 26]:
                        client.add(visit)
                        assert client.predict().source == "step"
                    chained = client.logits()
            with Client(deployment.profile, tmp_path / f"fresh-{start}") as fresh:
                assert np.abs(chained - fresh.logits(visits=VISITS[: start + 101])).max() <= MAX_ERROR
            assert np.abs(chained - expected_logits(model, VISITS[: start + 101])).max() <= MAX_ERROR


@pytest.mark.parametrize(
    "change",
    [
        lambda client: client.add(VISITS[5]),
        lambda client: client.remove(VISITS[6]) and client.add(VISITS[5]),
        lambda client: client.forget(before=VISITS[2].time),
    ],
    ids=["a late visit", "one swapped", "the oldest forgotten"],
)
def test_kept_state_is_not_used_once_the_past_has_changed(client, model, change):
    client.add(*VISITS[:5], *VISITS[6:9])
    client.predict()
    assert change(client)
    assert source_of_a_right_answer(client, model) == "full"


def test_given_visits_are_not_stored_and_can_step(client, model):
    client.add(*VISITS[50:53])
    assert client.predict(visits=VISITS[:3]).source == "full"
    assert client.predict(visits=reversed(VISITS[:4] * 2)).source == "step"
    assert np.abs(client.logits(visits=VISITS[:4]) - expected_logits(model, VISITS[:4])).max() <= MAX_ERROR
    assert client.visits() == VISITS[50:53]
    assert source_of_a_right_answer(client, model) == "full"


@pytest.mark.parametrize(
    ("table", "column"),
    [("answer", "answer"), ("tickets", "prepared"), ("tickets", "seed"), ("model", "bundle")],
)
def test_a_damaged_record_is_never_used(deployment, model, tmp_path, table, column):
    with Client(deployment.profile, tmp_path) as client:
        client.add(VISITS[0])
        client.predict()
    with closing(sqlite3.connect(tmp_path / "tickets.sqlite3")) as database, database:
        for number, blob in database.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
            damaged = blob[:-30] + bytes([blob[-30] ^ 0x40]) + blob[-29:]
            database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (damaged, number))
    with Client(deployment.profile, tmp_path) as client:
        client.add(VISITS[1])
        assert source_of_a_right_answer(client, model) == ("step" if table == "tickets" else "full")


def test_a_restored_backup_moves_on_to_fresh_tickets(deployment, model, tmp_path):
    with Client(deployment.profile, tmp_path / "phone") as client:
        client.refill()
    shutil.copytree(tmp_path / "phone", tmp_path / "backup")
    for folder, visit in (("phone", VISITS[0]), ("backup", VISITS[1])):
        with Client(deployment.profile, tmp_path / folder) as client:
            client.add(visit)
            assert source_of_a_right_answer(client, model) == "full"


def test_another_deployment_keeps_the_visits_and_nothing_else(deployment, model, tmp_path):
    other = random_model(places=30, hidden=4, seed=1)
    other.save(tmp_path / "model")
    with Client(deployment.profile, tmp_path / "state") as client:
        client.add(*VISITS[:4])
        client.predict()
    with (
        Deployment(tmp_path / "model", tmp_path / "other") as d,
        Client(d.profile, tmp_path / "state") as client,
    ):
        assert (client.status().places, client.status().step_tickets) == (0, 0)
        assert source_of_a_right_answer(client, other) == "full"
        assert (len(client.places), client.visits()) == (30, VISITS[:4])


def test_refill_tops_up_to_a_fixed_level(client):
    client.refill()
    client.add(VISITS[0])
    client.predict()
    assert client.status().full_tickets == 3
    client.refill()
    assert (client.status().step_tickets, client.status().full_tickets) == (16, 4)


def test_with_the_dealer_away_full_tickets_stand_in_for_steps(deployment, model, tmp_path):
    with Client(deployment.profile, tmp_path) as client:
        client.refill()
    sources = []
    with Client(profile_of(deployment, dealer=f"wss://127.0.0.1:{free_port()}"), tmp_path) as client:
        for visit in VISITS[:20]:
            client.add(visit)
            sources.append(source_of_a_right_answer(client, model))
        client.add(VISITS[20])
        assert "Cannot reach the dealer" in client.predict().fallback_reason
    assert sources == ["full"] + ["step"] * 16 + ["full"] * 3


def test_offline_the_device_answers_alone_and_says_why(deployment, tmp_path):
    with Client(profile_of(deployment, server=f"wss://127.0.0.1:{free_port()}"), tmp_path) as client:
        assert "no visit" in client.predict().fallback_reason
        client.add(*VISITS[:30])
        prediction = client.predict(top=3)
        assert (prediction.source, len(prediction.guesses), prediction.traffic) == ("device", 3, None)
        assert "Cannot reach the server" in prediction.fallback_reason
        with pytest.raises(UnavailableError):
            client.refill()


def test_new_ranks_only_places_not_visited_and_personal_places_can_win(client):
    client.add(*(Visit("home" if n % 2 else str(n % 6), visit.time) for n, visit in enumerate(VISITS[:41])))
    assert client.predict().guesses[0].place == "home"
    assert [place.id for place in client.personal_places()] == ["home"]
    guesses = client.predict(top=100, new=True).guesses
    assert {guess.place for guess in guesses} == set(client.places.ids) - {"0", "2", "4"}


def test_threads_and_processes_share_a_folder(deployment, model, tmp_path):
    script = """if True:
        import sys
        from datetime import UTC, datetime
        from hushmove import Client, Visit
        with Client(*sys.argv[1:3]) as client:
            for day in range(1, 9):
                client.add(Visit(sys.argv[3], datetime(2026, 7, day, int(sys.argv[3]), tzinfo=UTC)))
                assert client.predict().source != "device"
    """
    command = [sys.executable, "-c", script, deployment.profile, tmp_path / "state"]
    others = [subprocess.Popen([*command, place]) for place in ("1", "2")]
    with Client(deployment.profile, tmp_path / "state") as client, ThreadPoolExecutor(4) as threads:
        reasons = threads.map(
            lambda visit: client.add(visit) and client.predict().fallback_reason, VISITS[:16]
        )
        assert list(reasons) == [None] * 16
        assert [other.wait() for other in others] == [0, 0]
        assert client.status().visits == 32
        source_of_a_right_answer(client, model)


def test_async_client_has_the_same_methods_and_answers(deployment, model, tmp_path):
    async def use():
        async with AsyncClient(deployment.profile, tmp_path) as client:
            await client.refill()
            await client.add(*VISITS[:3])
            both = await asyncio.gather(client.predict(), client.predict())
            return sorted(prediction.source for prediction in both), await client.logits(), len(client.places)

    sources, logits, places = asyncio.run(use())
    assert (sources, places) == (["cache", "full"], 40)
    assert np.abs(logits - expected_logits(model, VISITS[:3])).max() <= MAX_ERROR
    assert {name for name in dir(Client) if name[0] != "_"} == {n for n in dir(AsyncClient) if n[0] != "_"}


def test_nothing_is_logged_and_no_repr_shows_a_visit(client, caplog):
    caplog.set_level(logging.DEBUG)
    visit = Visit("the clinic", VISITS[0].time, 12.345, 54.321)
    client.add(visit)
    prediction = client.predict()
    shown = repr([client, visit, prediction, prediction.guesses, client.status(), client.personal_places()])
    assert not caplog.records
    assert not any(secret in shown for secret in ("clinic", "12.345", "2026,"))
