"""Secrets that nothing could spell by accident, and the search for them in text."""

import base64
import re
import secrets
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from hushmove import Catalogue, Place, Visit
from hushmove_server.model import Model

_HEAD = 9  # bytes; a log that shortens a value keeps its start
_DAY = datetime(2011, 3, 17, 4, 23, tzinfo=UTC)
# Shares that never reach this process cannot be searched for by value, but no honest line looks like one.
_RAW_DATA = {
    "an array of numbers": re.compile(r"[\[(]\s*(-?\d[\d.e+-]*(,\s*|\s+)){2}-?\d"),
    "raw bytes": re.compile(r"\\x[0-9a-f]{2}|[\0-\x08\x0e-\x1a]"),
}


class Canaries:
    """`model` has the given weights, and places that are marked. So are all of `visits`."""

    def __init__(self, model: Model) -> None:
        self._spellings: defaultdict[str, set[str]] = defaultdict(set)
        self._mark = secrets.token_hex(_HEAD)
        self._spellings["a place"].add(self._mark)
        self._spellings["a visit's time"].add(_DAY.date().isoformat())
        # Above 60, so that no time of day or duration has the same digits.
        self.lat, self.lon = (
            float(f"{61 + secrets.randbelow(29)}.{secrets.randbelow(1000):03}7") for _ in "xy"
        )
        places = (
            Place(f"{self._mark}-{row}", f"{self._mark} Street", self.lat, self.lon)
            for row in range(model.plan.places)
        )
        self.model = Model(model.weights, Catalogue(places), model.ranker, model.measured_error)

    def visits(self, count: int) -> list[Visit]:
        """A second apart, in turn to a personal place and to one of the catalogue's."""
        times = (_DAY + timedelta(seconds=number) for number in range(count))
        return [
            Visit(secrets.choice(self.model.catalogue.ids), time)
            if number % 2
            else Visit(f"{self._mark}-home", time, self.lat, self.lon)
            for number, time in enumerate(times)
        ]

    def watch(self, kind: str, secret: bytes | str) -> None:
        if isinstance(secret, str):
            self._spellings[kind].add(secret[: 2 * _HEAD])
        elif len(head := secret[:_HEAD]) == _HEAD:
            encoded = base64.b64encode(head).decode(), base64.urlsafe_b64encode(head).decode()
            self._spellings[kind] |= {head.hex(), head.hex().upper(), head.hex(" "), *encoded}

    @property
    def count(self) -> int:
        return sum(map(len, self._spellings.values()))

    def found_in(self, text: str) -> list[str]:
        """The kinds of secret that `text` holds."""
        found = [kind for kind, spellings in self._spellings.items() if any(s in text for s in spellings)]
        if all(re.search(rf"(?<![\d.]){re.escape(str(degrees))}", text) for degrees in (self.lat, self.lon)):
            found.append("a position")
        return found + [kind for kind, pattern in _RAW_DATA.items() if pattern.search(text)]
