"""One person's visits, in the form that the network and the ranker read."""

from array import array
from collections.abc import Iterable
from datetime import timedelta

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hushmove.catalogue import Catalogue
from hushmove.core.window import UNKNOWN
from hushmove.visits import Place, Visit

RECALL = 1000
"""The ranker reads this many of the latest visits, so years of them cost no more."""


def time_slot(local_seconds: ArrayLike) -> NDArray[np.int64]:
    """The slot of a local time, given as seconds since 1970 on the local clock."""
    days, seconds = np.divmod(np.asarray(local_seconds, np.int64), 86_400)
    weekend = (days + 3) % 7 >= 5  # 1 January 1970 was a Thursday
    return np.asarray(seconds // 3600 + 24 * weekend, np.int64)


class History:
    """Every place that the user has been to, and the latest RECALL visits as arrays, oldest first.

    `earlier` is the number of visits before `visits`, and `visited` holds the places of those.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        visits: Iterable[Visit] = (),
        *,
        visited: Iterable[Place] = (),
        earlier: int = 0,
    ) -> None:
        self.count = earlier
        self.ids: list[str] = []
        self._catalogue = catalogue
        self._numbers: dict[str, int] = {}
        self._rows, self._lat, self._lon = array("q"), array("d"), array("d")
        self._place, self._utc, self._offset = array("q"), array("q"), array("q")
        for place in visited:
            self._number(place.id, place.lat, place.lon)
        for visit in visits:
            self.append(visit)

    def append(self, visit: Visit) -> None:
        """Adds a visit that is no older than the last."""
        self.count += 1
        self._place.append(self._number(visit.place, visit.lat, visit.lon))
        self._utc.append(int(visit.time.timestamp() // 1))
        self._offset.append((visit.time.utcoffset() or timedelta()) // timedelta(seconds=1))

    def number(self, place: str) -> int | None:
        """The place's index in `ids`, if the user has been there."""
        return self._numbers.get(place)

    def _number(self, place: str, lat: float | None, lon: float | None) -> int:
        number = self._numbers.setdefault(place, len(self.ids))
        if number == len(self.ids):
            row = self._catalogue.row(place)
            self.ids.append(place)
            self._rows.append(row)
            self._lat.append(np.nan if row == UNKNOWN else self._catalogue.lat[row])
            self._lon.append(np.nan if row == UNKNOWN else self._catalogue.lon[row])
        if lat is not None and lon is not None and np.isnan(self._lat[number]):
            self._lat[number], self._lon[number] = lat, lon
        return number

    @property
    def rows(self) -> NDArray[np.int64]:
        """For each place in `ids`, its catalogue row or UNKNOWN."""
        return np.array(self._rows, np.int64)

    @property
    def lat(self) -> NDArray[np.float64]:
        """For each place in `ids`; NaN if unknown."""
        return np.array(self._lat, np.float64)

    @property
    def lon(self) -> NDArray[np.float64]:
        return np.array(self._lon, np.float64)

    @property
    def place(self) -> NDArray[np.int64]:
        """For each recalled visit, its place as an index into `ids`."""
        return np.array(self._place[-RECALL:], np.int64)

    @property
    def utc(self) -> NDArray[np.int64]:
        """For each recalled visit, seconds since 1970."""
        return np.array(self._utc[-RECALL:], np.int64)

    @property
    def local(self) -> NDArray[np.int64]:
        """For each recalled visit, seconds since 1970 on the local clock."""
        return self.utc + np.array(self._offset[-RECALL:], np.int64)
