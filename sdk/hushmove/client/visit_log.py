"""The stored visits, in order of time. Two with the same place and instant are one visit."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from hushmove.catalogue import Catalogue
from hushmove.client.database import Database
from hushmove.history import RECALL, History
from hushmove.visits import Place, Visit

VERSION = 1
_SCHEMA = """
    CREATE TABLE visits (
        micros INTEGER NOT NULL, offset_seconds INTEGER NOT NULL, place TEXT NOT NULL, lat REAL, lon REAL,
        UNIQUE (micros, place)
    )
"""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass
class _Loaded:
    """The history in memory, which is good until another process writes or a visit arrives late."""

    history: History
    catalogue: Catalogue
    data_version: int
    latest: int


def in_order(visits: Iterable[Visit]) -> list[Visit]:
    """The visits as the log would give them back."""
    distinct: dict[tuple[int, str], Visit] = {}
    for visit in visits:
        distinct.setdefault((_micros(visit.time), visit.place), visit)
    return [distinct[key] for key in sorted(distinct, key=lambda key: key[0])]


class VisitLog:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "visits.sqlite3", VERSION, _SCHEMA, disposable=False)
        self._loaded: _Loaded | None = None

    def add(self, visits: Iterable[Visit]) -> int:
        with self._database.lock:
            with self._database.writing() as connection:
                insert = "INSERT OR IGNORE INTO visits VALUES (?, ?, ?, ?, ?)"
                added = [
                    visit for visit in in_order(visits) if connection.execute(insert, _row(visit)).rowcount
                ]
            if added and self._loaded and _micros(added[0].time) < self._loaded.latest:
                self._loaded = None
            if added and self._loaded:
                for visit in added:
                    self._loaded.history.append(visit)
                self._loaded.latest = _micros(added[-1].time)
            return len(added)

    def remove(self, visit: Visit) -> int:
        return self._erase("micros = ? AND place = ?", _micros(visit.time), visit.place)

    def forget(self, before: datetime | None) -> int:
        return self._erase("1") if before is None else self._erase("micros < ?", _micros(before))

    def scrub(self) -> None:
        self._database.scrub()

    def count(self) -> int:
        with self._database.reading() as connection:
            return _count(connection)

    def latest(self, limit: int | None) -> list[Visit]:
        with self._database.reading() as connection:
            return self._latest(connection, limit)

    def places(self) -> list[Place]:
        """Each place visited, in order of first visit, at the first position recorded for it."""
        with self._database.reading() as connection:
            return _places(connection)

    @contextmanager
    def history(self, catalogue: Catalogue) -> Iterator[History]:
        """It does not change inside the block."""
        with self._database.lock:
            with self._database.reading() as connection:
                (data_version,) = connection.execute("PRAGMA data_version").fetchone()
                loaded = self._loaded
                if not loaded or loaded.catalogue is not catalogue or loaded.data_version != data_version:
                    recent = self._latest(connection, RECALL)
                    earlier = _count(connection) - len(recent)
                    history = History(catalogue, recent, visited=_places(connection), earlier=earlier)
                    latest = _micros(recent[-1].time) if recent else 0
                    loaded = self._loaded = _Loaded(history, catalogue, data_version, latest)
            yield loaded.history

    def close(self) -> None:
        self._database.close()

    def _erase(self, condition: str, *values: int | str) -> int:
        with self._database.writing() as connection:
            self._loaded = None
            return connection.execute(f"DELETE FROM visits WHERE {condition}", values).rowcount

    def _latest(self, connection: sqlite3.Connection, limit: int | None) -> list[Visit]:
        query = "SELECT * FROM visits ORDER BY micros DESC, rowid DESC LIMIT ?"
        rows = connection.execute(query, (-1 if limit is None else min(limit, 1 << 62),)).fetchall()
        try:
            return [_visit(*row) for row in reversed(rows)]
        except (TypeError, ValueError, OverflowError):
            raise self._database.damaged() from None


def _count(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT count(*) FROM visits").fetchone()[0])


def _places(connection: sqlite3.Connection) -> list[Place]:
    query = "SELECT place, lat, lon, min(micros) FROM visits GROUP BY place, lat IS NULL ORDER BY 4, rowid"
    places: dict[str, Place] = {}
    for place, lat, lon, _ in connection.execute(query):
        if place not in places or lat is not None:
            places[place] = Place(place, lat=lat, lon=lon)
    return list(places.values())


def _micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def _row(visit: Visit) -> tuple[int, int, str, float | None, float | None]:
    offset = (visit.time.utcoffset() or timedelta()) // timedelta(seconds=1)
    lat, lon = (None if degrees is None else float(degrees) for degrees in (visit.lat, visit.lon))
    return _micros(visit.time), offset, visit.place, lat, lon


def _visit(micros: int, offset_seconds: int, place: str, lat: float | None, lon: float | None) -> Visit:
    offset = timedelta(seconds=offset_seconds)
    return Visit(
        place, (_EPOCH + (micros * _MICROSECOND + offset)).replace(tzinfo=timezone(offset)), lat, lon
    )
