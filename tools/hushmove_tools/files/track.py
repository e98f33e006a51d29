"""What a history's reader collects: fixes, in columns so that millions stay small, and listed visits."""

from array import array
from collections.abc import Iterator
from datetime import datetime, tzinfo

import numpy as np
from numpy.typing import NDArray

from hushmove import Visit
from hushmove.stays import WORST_ACCURACY, Fix
from hushmove_tools.files.clock import Clock, local_time
from hushmove_tools.files.tally import Tally, UnusableError, check_count
from hushmove_tools.files.values import number

DAY = 86_400
BATCH = 10_000


class Fixes:
    """A file's fixes, oldest first."""

    def __init__(self, columns: list[NDArray[np.generic]], tally: Tally) -> None:
        self._columns = columns
        self.tally = tally

    def __len__(self) -> int:
        return len(self._columns[0])

    def __iter__(self) -> Iterator[Fix]:
        for start in range(0, len(self), BATCH):
            batch = (column[start : start + BATCH].tolist() for column in self._columns)
            for utc, offset, lat, lon in zip(*batch, strict=True):
                yield Fix(local_time(utc, offset), lat, lon)


class Track:
    def __init__(self, zone: tzinfo | None, tally: Tally) -> None:
        self.zone = zone
        self.tally = tally
        self.visits: list[Visit] = []
        self._clock = Clock(zone, tally)
        self._utc, self._offset, self._device = array("q"), array("i"), array("i")
        self._lat, self._lon = array("d"), array("d")
        self._devices: dict[str | None, int] = {None: 0}

    def add_fix(
        self,
        time: datetime,
        stated: tzinfo | None,
        position: tuple[float, float],
        accuracy: object = None,
        device: str | None = None,
    ) -> None:
        if accuracy and number(accuracy) > WORST_ACCURACY:
            raise UnusableError(f"with an accuracy worse than {WORST_ACCURACY} m")
        utc, offset = self._clock.localize(time, stated)
        self._utc.append(utc)
        self._offset.append(offset)
        self._lat.append(position[0])
        self._lon.append(position[1])
        self._device.append(self._devices.setdefault(device, len(self._devices)))
        check_count(len(self._utc))

    def add_visit(
        self, time: datetime, stated: tzinfo | None, place: str, lat: float | None, lon: float | None
    ) -> None:
        self.visits.append(Visit(place, local_time(*self._clock.localize(time, stated)), lat, lon))
        check_count(len(self.visits))

    def finish(self) -> Fixes:
        """Checks the file as a whole, puts it in order and drops what is repeated."""
        self.tally.check(len(self._utc) + len(self.visits), "fixes or visits")
        self._clock.check()
        distinct = {(visit.time, visit.place): visit for visit in self.visits}
        self._count("repeated", len(self.visits) - len(distinct))
        self.visits = sorted(distinct.values(), key=lambda visit: visit.time)

        utc, lat, lon = np.asarray(self._utc), np.asarray(self._lat), np.asarray(self._lon)
        order = np.argsort(utc, kind="stable")
        if len(self._devices) > 2:
            idle = _left_behind(order, utc, lat, lon, np.asarray(self._device))
            order = self._without("from a second device", order, idle)
        order = self._without("repeated", order, _repeats(order, utc, lat, lon))
        return Fixes([utc[order], np.asarray(self._offset)[order], lat[order], lon[order]], self.tally)

    def _without(self, reason: str, order: NDArray[np.intp], dropped: NDArray[np.bool_]) -> NDArray[np.intp]:
        self._count(reason, int(dropped.sum()))
        return order[~dropped]

    def _count(self, reason: str, count: int) -> None:
        if count:
            self.tally.skipped[reason] += count


def _repeats(order: NDArray[np.intp], *columns: NDArray[np.generic]) -> NDArray[np.bool_]:
    """Which fixes are the same as the one before."""
    same = np.ones(len(order), bool)
    same[:1] = False
    for column in columns:
        same[1:] &= column[order[1:]] == column[order[:-1]]
    return same


def _left_behind(
    order: NDArray[np.intp],
    utc: NDArray[np.int64],
    lat: NDArray[np.float64],
    lon: NDArray[np.float64],
    device: NDArray[np.int32],
) -> NDArray[np.bool_]:
    """A tablet at home reports between a phone's fixes. Each day, follows the device that got about most."""
    dropped = []
    for day in np.split(order, np.flatnonzero(np.diff(utc[order] // DAY)) + 1):
        devices = device[day]
        spots = np.unique(np.stack([devices, lat[day].round(3), lon[day].round(3)]), axis=1)
        followed = np.bincount(spots[0].astype(int)).argmax()
        first, last = utc[day][devices == followed][[0, -1]]
        others = (devices != followed) & (devices != 0) & (followed != 0)
        dropped.append(others & (utc[day] >= first) & (utc[day] <= last))
    return np.concatenate(dropped)
