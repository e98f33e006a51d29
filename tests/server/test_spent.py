import secrets
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest

from hushmove.core import Shape
from hushmove.wire import Refusal, RefusedError, Ticket
from hushmove_daemon.database import Database, StoreError
from hushmove_server.spent import SpentSet
from tests.support.callers import refused
from tests.support.engines import ENGINES, new_store, postgres


@pytest.fixture(params=ENGINES)
def store(request, tmp_path):
    return new_store(request.param, tmp_path / "spent.sqlite")


@contextmanager
def opened(store):
    with closing(Database(store)) as database:
        yield SpentSet(database)


def ticket_for(spent, expires=100):
    return Ticket(Shape.FULL, expires, secrets.token_bytes(16), spent.standing().epoch, b"", b"", b"")


def test_a_ticket_stays_spent_and_others_stay_good_across_a_restart(store):
    with opened(store) as spent:
        used, unused = ticket_for(spent), ticket_for(spent)
        spent.spend(used)
    with opened(store) as spent:
        with refused(Refusal.SPENT):
            spent.spend(used)
        spent.spend(unused)


def test_replicas_that_start_and_spend_together_have_one_winner(store):
    def race(tickets):
        won = []
        with opened(store) as spent:
            for ticket in tickets(spent):
                with suppress(RefusedError):
                    spent.spend(ticket)
                    won.append(ticket)
        return won

    def same_tickets(spent):
        epoch = spent.standing().epoch
        return [Ticket(Shape.STEP, 100, bytes([n]) * 16, epoch, b"", b"", b"") for n in range(20)]

    with ThreadPoolExecutor(4) as pool:
        winners = [ticket.id[0] for won in pool.map(race, [same_tickets] * 4) for ticket in won]
    assert sorted(winners) == list(range(20))


def test_pruning_forgets_a_ticket_but_a_clock_set_back_revives_nothing(store):
    with closing(Database(store)) as database:
        spent = SpentSet(database)
        old, recent = ticket_for(spent, expires=100), ticket_for(spent, expires=110)
        spent.spend(old)
        spent.spend(recent)
        spent.prune(today=105)
        spent.prune(today=50)
        with database.transaction() as connection:
            assert connection.exec_driver_sql("SELECT expires FROM spent_tickets").all() == [(110,)]
        assert spent.standing().pruned_through == 100
        with refused(Refusal.EXPIRED):
            spent.spend(old)
        with refused(Refusal.SPENT):
            spent.spend(recent)


def test_a_new_store_and_a_renewed_one_take_no_old_ticket(store, tmp_path):
    with opened(store) as spent, opened(tmp_path / "other.sqlite") as other:
        ticket = ticket_for(spent)
        spent.renew_epoch()
        for either in (spent, other):
            with refused(Refusal.OLD_EPOCH):
                either.spend(ticket)
        spent.spend(ticket_for(spent))


def assert_renewed(store, forgotten):
    with opened(store) as spent:
        with refused(Refusal.OLD_EPOCH):
            spent.spend(forgotten)
        assert spent.standing().epoch != forgotten.epoch
        spent.spend(ticket_for(spent))


@pytest.mark.parametrize("what", ["the database", "the folder", "a copy elsewhere"])
def test_a_restored_sqlite_store_renews_its_epoch_unasked(tmp_path, what):
    live, backup = tmp_path / "live", tmp_path / "backup"
    live.mkdir()
    with opened(live / "spent") as spent:
        ticket = ticket_for(spent)
    shutil.copytree(live, backup)
    with opened(live / "spent") as spent:
        spent.spend(ticket)
    if what == "the database":
        shutil.copy2(backup / "spent", live / "spent")
    elif what == "the folder":
        shutil.copytree(backup, live, dirs_exist_ok=True)
    assert_renewed((backup if what == "a copy elsewhere" else live) / "spent", ticket)


def test_a_restored_postgres_dump_renews_its_epoch_unasked():
    store = postgres().new_database()
    with opened(store) as spent:
        ticket = ticket_for(spent)
        dump = postgres().run("pg_dump", "--clean", store)
        spent.spend(ticket)
    postgres().run("psql", "-Xq", store, input=dump)
    assert_renewed(store, ticket)


def test_a_postgres_standby_that_is_promoted_renews_its_epoch_unasked():
    store = postgres().new_database()
    with opened(store) as spent:
        ticket = ticket_for(spent)
    postgres().crash()
    (postgres().folder / "data" / "standby.signal").touch()
    postgres().start()
    postgres().sql("postgres", "SELECT pg_promote()")
    assert_renewed(store, ticket)


def test_a_spend_survives_a_crash_even_if_the_database_defaults_to_lazy_commits():
    store = postgres().new_database()
    name = store.rpartition("/")[2]
    postgres().sql(name, f"ALTER DATABASE {name} SET synchronous_commit = off")
    with opened(store) as spent:
        ticket = ticket_for(spent)
        spent.spend(ticket)
        postgres().crash()
        try:
            with pytest.raises(StoreError) as caught:
                spent.spend(ticket)
        finally:
            postgres().start()
        assert store.split(":")[2].partition("@")[0] not in str(caught.value)
        with refused(Refusal.SPENT):
            spent.spend(ticket)


def test_a_newer_or_damaged_store_is_refused(tmp_path):
    path = tmp_path / "spent"
    with opened(path), closing(sqlite3.connect(path, isolation_level=None)) as raw:
        raw.execute("UPDATE formats SET version = 2")
    with pytest.raises(StoreError, match="Upgrade"), opened(path):
        pass
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="not a database"), opened(path):
        pass
