"""Turns position fixes into visits, one fix at a time, so a live feed and a file give the same."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from numbers import Real
from statistics import median

from hushmove.catalogue import Catalogue
from hushmove.errors import InputError
from hushmove.geo import EARTH_RADIUS
from hushmove.personal import PersonalPlaces
from hushmove.visits import Place, Private, Visit, check_position, check_time

RADIUS = 100
MINIMUM = timedelta(minutes=10)

# Seconds. A phone at rest may be silent all night; any longer and it was more likely off.
LONGEST_SILENCE = 12 * 3600
# Seconds. One stray fix ends a stay only if the next is this much later: sparse logs have outliers too.
LONGEST_STRAY = 30 * 60
# Metres. Worse fixes come from cell towers, and would make each tower a place.
WORST_ACCURACY = 250
# This many fixes in a row from long before the latest mean that the latest had a wrong clock.
CLOCK_VOTES = 3

_Point = tuple[float, float, float]


@dataclass(frozen=True, slots=True, repr=False)
class Fix(Private):
    """A position at a local time. `accuracy` is the receiver's own estimate of its error, in metres."""

    time: datetime
    lat: float
    lon: float
    accuracy: float | None = None

    def __post_init__(self) -> None:
        check_time(self.time)
        if self.lat is None:
            raise InputError("A fix needs lat and lon.")
        check_position(self.lat, self.lon)
        if not (self.accuracy is None or isinstance(self.accuracy, Real)):
            raise InputError("A fix's accuracy must be a number of metres, or None.")


class _Cluster:
    """Fixes near one another. Points are in three dimensions, where no meridian or pole is special."""

    def __init__(self, time: datetime, second: float, point: _Point) -> None:
        self.centre = point
        self.count = 1
        self.start = self.end = second
        self.absence = 0.0
        self.place: str | None = None
        self.early = [(time, point)]

    def add(self, time: datetime, second: float, point: _Point) -> None:
        self.end = second
        self.count += 1
        # Once matched, the centre is fixed: otherwise a slow walk away would drag it along.
        if self.place is None:
            self.early.append((time, point))
            (x, y, z), count = self.centre, self.count
            self.centre = (x + (point[0] - x) / count, y + (point[1] - y) / count, z + (point[2] - z) / count)

    def settle(self, radius: float) -> datetime:
        """Moves the centre to the median, which the way in does not pull, and gives the time of arrival."""
        x, y, z = (median(point[axis] for _, point in self.early) for axis in range(3))
        self.centre = (x, y, z)
        early, self.early = self.early, []
        return next((time for time, point in early if math.dist(point, self.centre) <= radius), early[0][0])


class VisitFinder:
    """Finds stays of at least `minimum` within `radius` metres, and names the place of each.

    That is the nearest catalogue place within the radius, or else a personal place.
    After a restart, pass `client.personal_places()` so that those keep their ids, and the latest stored
    visit as `after` so that a stay in progress is not reported again.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        personal_places: Iterable[Place] = (),
        radius: float = RADIUS,
        minimum: timedelta = MINIMUM,
        *,
        after: Visit | None = None,
    ) -> None:
        if not (isinstance(radius, int | float) and 1 <= radius <= 10_000):
            raise InputError("The radius must be 1 to 10,000 metres.")
        if not (isinstance(minimum, timedelta) and minimum > timedelta(0)):
            raise InputError("The minimum stay must be a timedelta above zero.")
        self._catalogue = catalogue
        self._personal = PersonalPlaces(catalogue, personal_places, radius)
        self._radius = radius
        self._minimum = minimum.total_seconds()
        self._latest = -math.inf
        self._at_latest: set[tuple[float, float]] = set()
        self._clock_votes = 0
        self._here: _Cluster | None = None
        # What `_here` interrupted, in case the fixes since are outliers; when, and how many they are.
        self._paused: _Cluster | None = None
        self._left = 0.0
        self._strays = 0
        self._last_stay: _Cluster | None = None
        self._after = after

    def feed(self, fix: Fix) -> Visit | None:
        """Gives the visit, once, as soon as a stay is long enough. Late and repeated fixes are ignored."""
        if not isinstance(fix, Fix):
            raise InputError(f"feed takes a Fix, not {type(fix).__name__}.")
        second = fix.time.timestamp()
        if not _is_plausible(fix) or not self._is_news(fix, second):
            return None
        point = _to_point(fix.lat, fix.lon)
        after, self._after = self._after, None
        if after and 0 <= second - after.time.timestamp() <= LONGEST_SILENCE:
            # As if that stay had lasted until the first fix.
            self._last_stay = _Cluster(fix.time, second, point)
            self._last_stay.place = after.place
        here = self._place_fix(fix.time, second, point)
        if here.place is None and here.end - here.start - here.absence >= self._minimum:
            return self._match(here)
        return None

    def _is_news(self, fix: Fix, second: float) -> bool:
        self._clock_votes = self._clock_votes + 1 if second < self._latest - LONGEST_SILENCE else 0
        if second < self._latest and self._clock_votes < CLOCK_VOTES:
            return False
        if abs(second - self._latest) > LONGEST_SILENCE:
            self._here = self._paused = self._last_stay = None
        if second != self._latest:
            self._latest = second
            self._at_latest.clear()
        known = (fix.lat, fix.lon) in self._at_latest
        self._at_latest.add((fix.lat, fix.lon))
        return not known

    def _place_fix(self, time: datetime, second: float, point: _Point) -> _Cluster:
        """Adds the fix to the cluster that it returns to, continues or begins."""
        here, paused = self._here, self._paused
        patience = max(self._minimum, LONGEST_STRAY) if self._strays == 1 else self._minimum
        if paused and second - self._left > patience:
            paused = None
        to_here = math.dist(point, here.centre) if here else math.inf
        to_paused = math.dist(point, paused.centre) if paused else math.inf
        if paused and to_paused <= self._radius and (paused.place is not None or to_paused <= to_here):
            paused.absence += second - self._left
            here, paused = paused, None
            here.add(time, second, point)
        elif here and to_here <= self._radius:
            here.add(time, second, point)
        else:
            if here and (paused is None or (paused.place is None and here.count > paused.count)):
                paused, self._left, self._strays = here, second, 0
            here = _Cluster(time, second, point)
        self._here, self._paused = here, paused
        self._strays += 1
        return here

    def _match(self, stay: _Cluster) -> Visit | None:
        arrival = stay.settle(self._radius)
        lat, lon = _to_position(stay.centre)
        if place := self._catalogue.nearest(lat, lon, self._radius):
            visit = Visit(place.id, arrival)
        else:
            place = self._personal.at(lat, lon)
            visit = Visit(place.id, arrival, place.lat, place.lon)
        before, self._last_stay, self._paused = self._last_stay, stay, None
        stay.place = place.id
        # Moving about within one large place is not a second visit to it.
        if before and before.place == stay.place and stay.start - before.end <= self._minimum:
            return None
        return visit


def _is_plausible(fix: Fix) -> bool:
    return bool(fix.lat or fix.lon) and not (fix.accuracy or 0) > WORST_ACCURACY


def _to_point(lat: float, lon: float) -> _Point:
    up, around = math.radians(lat), math.radians(lon)
    level = EARTH_RADIUS * math.cos(up)
    return level * math.cos(around), level * math.sin(around), EARTH_RADIUS * math.sin(up)


def _to_position(point: _Point) -> tuple[float, float]:
    x, y, z = point
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))
