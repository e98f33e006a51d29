"""The state folder: visits as they really arrive, forgetting, damage and a full disk."""

import resource
import signal
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from hushmove import Client, InputError, StateError, Visit
from hushmove.history import RECALL
from tests.support.devices import START, profile_of, some_visits

VISITS = some_visits(60)


@pytest.fixture
def alone(tmp_path):
    with Client(None, tmp_path) as client:
        yield client


@contextmanager
def disk_full():
    """No file of this process may be written past its first 512 bytes."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (512, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def test_late_visits_take_their_place_and_repeats_count_once(alone):
    assert alone.add(*VISITS[30:]) == 30
    assert alone.add(*reversed(VISITS), VISITS[0]) == 30
    assert alone.add(Visit(VISITS[0].place, VISITS[0].time.astimezone(UTC))) == 0
    assert alone.visits() == VISITS
    assert (alone.visits(2), alone.visits(0)) == (VISITS[-2:], [])


def test_visits_come_back_exactly(alone):
    times = ["0001-01-01T00:00:00+14:00", "1969-12-31T23:59:59.000001-03:30", "9999-12-31T23:59:59-12:00"]
    ids = ["007", "'; DROP TABLE visits; --\0", "Café 🏠"]
    visits = [
        Visit(place, datetime.fromisoformat(time), -33.9, 151.2)
        for place, time in zip(ids, times, strict=True)
    ]
    alone.add(*visits)
    assert [(v.place, v.time.isoformat(), v.lat) for v in alone.visits()] == [
        (place, time, -33.9) for place, time in zip(ids, times, strict=True)
    ]
    assert {guess.place for guess in alone.predict().guesses} == set(ids)


def test_the_history_in_memory_follows_the_one_on_disk(alone, tmp_path):
    visits = some_visits(RECALL + 50)
    alone.add(*visits[:-3])
    alone.predict()
    with Client(None, tmp_path) as other:
        other.add(visits[-3])
        for change in (visits[-1:], visits[-2:-1], [Visit("later", visits[-1].time)]):
            alone.add(*change)
            assert alone.predict().guesses == other.predict().guesses


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda client: Visit("1", START.replace(tzinfo=None)), "UTC offset"),
        (lambda client: Visit(101, START), "must be a string"),
        (lambda client: Visit("", START), "1 to 256"),
        (lambda client: Visit("1", START.isoformat()), "must be a datetime"),
        (lambda client: Visit("1", START, lat=40.0), "both lat"),
        (lambda client: Visit("1", START, float("nan"), 0), "both lat"),
        (lambda client: client.add(VISITS[0], VISITS), r"add\(\*visits\)"),
        (lambda client: client.predict(top=0), "`top`"),
        (lambda client: client.visits(-1), "`limit`"),
        (lambda client: client.forget(START.replace(tzinfo=None)), "UTC offset"),
        (lambda client: Client(None, "state", timeout=0), "`timeout`"),
        (lambda client: Client(None, None), "`state_dir`"),
        (lambda client: Client("absent.json", "state"), "absent.json: No such file"),
        (lambda client: Client('{"token": "secret"}', "state"), "json.loads"),
    ],
)
def test_a_slip_is_named_and_stores_nothing(alone, call, cause):
    with pytest.raises(InputError, match=cause):
        call(alone)
    assert alone.visits() == []


def test_a_damaged_ca_is_refused_before_the_folder_is_made(deployment, tmp_path):
    with pytest.raises(InputError, match="CA certificate"):
        Client(profile_of(deployment, server_ca="-----BEGIN CERTIFICATE-----\nAAAA"), tmp_path / "state")
    assert not (tmp_path / "state").exists()


def test_a_closed_client_says_so(alone):
    alone.close()
    with pytest.raises(InputError, match="closed"):
        alone.add(VISITS[0])


def test_only_the_owner_can_read_the_state(client, tmp_path):
    client.refill()
    folder = tmp_path / "state"
    assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.glob("*.sqlite3*")])


@pytest.mark.parametrize("kept", [0, 200])
def test_forgetting_leaves_no_trace_on_disk(client, tmp_path, kept):
    folder = tmp_path / "state"
    visits = [Visit(f"secret-{n}" if n < 500 - kept else "5", START + timedelta(hours=n)) for n in range(500)]
    for first in range(0, 500, 100):
        client.add(*visits[first : first + 100])
        client.predict()
    with closing(sqlite3.connect(folder / "tickets.sqlite3")) as database:
        (answer,) = database.execute("SELECT answer FROM answer").fetchone()
    assert b"secret-" in on_disk(folder)
    assert client.forget(visits[-kept].time if kept else None) == 500 - kept
    remains = on_disk(folder)
    assert b"secret-" not in remains
    assert not any(piece in remains for piece in (answer[:32], answer[1000:1032], answer[-32:]))
    assert (client.visits(), client.personal_places()) == (visits[500 - kept :], [])
    assert client.predict().source == ("full" if kept else "device")


def test_an_answer_that_arrives_after_forgetting_is_not_kept(client, deployment, tmp_path, monkeypatch):
    request = client._remote._daemons.request

    def forget_meanwhile(*arguments):
        with Client(deployment.profile, tmp_path / "state") as other:
            other.forget()
        return request(*arguments)

    monkeypatch.setattr(client._remote._daemons, "request", forget_meanwhile)
    client.add(*VISITS)
    client.predict()
    with closing(sqlite3.connect(tmp_path / "state" / "tickets.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM answer").fetchone() == (0,)


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: b"not a database" * 999,
    "a page zeroed": lambda content: content[:4096] + bytes(4096) + content[8192:],
}


@pytest.mark.parametrize(
    "damage", [*DAMAGE.values(), lambda c: c.replace(b"own-1", b"own-7", 1)], ids=[*DAMAGE, "a row"]
)
def test_a_damaged_visits_file_is_refused_and_left_as_it_is(tmp_path, damage):
    with Client(None, tmp_path) as client:
        client.add(*VISITS)
    path = tmp_path / "visits.sqlite3"
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(StateError, match=r"visits\.sqlite3 is damaged"):
        Client(None, tmp_path)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_tickets_file_is_replaced(deployment, tmp_path, damage):
    with Client(deployment.profile, tmp_path) as client:
        client.add(*VISITS)
        client.predict()
    path = tmp_path / "tickets.sqlite3"
    path.write_bytes(damage(path.read_bytes()))
    with Client(deployment.profile, tmp_path) as client:
        assert (client.predict().source, client.visits()) == ("full", VISITS)


def test_a_later_format_asks_for_an_upgrade(alone, tmp_path):
    with closing(sqlite3.connect(tmp_path / "visits.sqlite3")) as database:
        database.execute("PRAGMA user_version=2")
    with pytest.raises(StateError, match="Upgrade"):
        Client(None, tmp_path)


def test_on_a_full_disk_nothing_is_lost_or_sent(client):
    client.add(*VISITS[:-1])
    client.refill()
    with disk_full():
        with pytest.raises(StateError, match="Nothing stored was lost"):
            client.add(VISITS[-1])
        prediction = client.predict()
    assert (prediction.source, bool(prediction.guesses)) == ("device", True)
    assert (client.visits(), client.status().full_tickets, client.status().last_request) == (
        VISITS[:-1],
        4,
        None,
    )
    assert client.add(VISITS[-1]) == 1
    assert client.predict().source == "full"
