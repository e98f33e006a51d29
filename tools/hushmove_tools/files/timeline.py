"""Google's Timeline, as Android and iOS export it, and Takeout's older monthly files.

A real export has few path points during a stay, so each visit that Google lists becomes fixes at its place.
Path points and raw positions fill the time between the visits.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from typing import NamedTuple

from hushmove_tools.files import values
from hushmove_tools.files.clock import as_utc, stated_zone
from hushmove_tools.files.records import as_list, dig
from hushmove_tools.files.tally import UnreadableError, UnusableError
from hushmove_tools.files.times import ZERO_OFFSET, TimeParser
from hushmove_tools.files.track import Track

SEGMENT_KEYS = frozenset({"visit", "timelinePath", "timelineMemory", "placeVisit"})
LONGEST_VISIT = timedelta(days=366)
ZONE_REACH = timedelta(days=1)

_TIMES = TimeParser()


class _Stay(NamedTuple):
    start: datetime
    end: datetime
    position: tuple[float, float]
    zone: tzinfo | None


def read_timeline(segments: Callable[[], Iterable[object]], signals: Iterable[object], track: Track) -> None:
    timeline = _Timeline(track)
    for number, segment in enumerate(segments(), 1):
        timeline.attempt(partial(timeline.learn, segment), f"segment {number}")
    timeline.add_stays()
    for number, segment in enumerate(segments(), 1):
        for point in as_list(dig(segment, "timelinePath")):
            timeline.attempt(partial(timeline.add_path_point, segment, point), f"segment {number}")
    for number, signal in enumerate(signals, 1):
        if position := dig(signal, "position"):
            timeline.attempt(partial(timeline.add_signal, position), f"raw signal {number}")


class _Timeline:
    def __init__(self, track: Track) -> None:
        self._track = track
        self._stays: list[_Stay] = []
        self._zones: list[tuple[datetime, tzinfo]] = []
        self._points: set[tuple[float, float, float]] = set()

    def attempt(self, action: Callable[[], None], where: str) -> None:
        try:
            action()
        except UnusableError as error:
            self._track.tally.skip(error, where)

    def learn(self, segment: object) -> None:
        """Notes a segment's visit and its local offset."""
        if old := dig(segment, "placeVisit"):
            start, end = (
                _time(dig(old, "duration", name) or dig(old, "duration", f"{name}Ms"))
                for name in ("startTimestamp", "endTimestamp")
            )
            lat, lon = (values.from_e7(dig(old, "location", name)) for name in ("latitudeE7", "longitudeE7"))
            self._note(_Stay(start, end, values.position(lat, lon), None))
        elif dig(segment, "visit") is not None or dig(segment, "activity") is not None:
            start = _time(dig(segment, "startTime"))
            # Android writes the times themselves in the zone where the export was made.
            zone = stated_zone(str(dig(segment, "startTimeTimezoneUtcOffsetMinutes")))
            if zone := zone or (None if start.tzinfo is UTC else start.tzinfo):
                self._zones.append((start, zone))
            if (visit := dig(segment, "visit")) is not None:
                place = dig(visit, "topCandidate", "placeLocation")
                position = _position(dig(place, "latLng") or place)
                self._note(_Stay(start, _time(dig(segment, "endTime")), position, zone))

    def add_stays(self) -> None:
        if all(zone is ZERO_OFFSET for _, zone in self._zones):
            self._zones, self._stays = [], [stay._replace(zone=None) for stay in self._stays]
        self._zones.sort(key=lambda entry: entry[0])
        listed = sorted(self._stays, key=lambda stay: (stay.start, stay.start - stay.end))
        self._stays = []
        for stay in listed:
            if self._stays and stay.end <= self._stays[-1].end:
                self._track.tally.skipped["within another visit"] += 1
                continue
            stay = stay._replace(start=max(stay.start, self._stays[-1].end)) if self._stays else stay
            self._stays.append(stay)
            for time in _moments(stay.start, stay.end):
                self._track.add_fix(time, stay.zone, stay.position)

    def add_path_point(self, segment: object, point: object) -> None:
        minutes = dig(point, "durationMinutesOffsetFromStartTime")
        if minutes is None:
            time = _time(dig(point, "time"))
        elif 0 <= values.number(minutes) <= LONGEST_VISIT / timedelta(minutes=1):
            time = _time(dig(segment, "startTime")) + timedelta(minutes=values.number(minutes))
        else:
            raise UnreadableError("with a time in no known spelling")
        self._add_point(time, _position(dig(point, "point")))

    def add_signal(self, signal: object) -> None:
        position = _position(dig(signal, "LatLng") or dig(signal, "latLng"))
        self._add_point(_time(dig(signal, "timestamp")), position, dig(signal, "accuracyMeters"))

    def _note(self, stay: _Stay) -> None:
        if not timedelta(0) <= stay.end - stay.start <= LONGEST_VISIT:
            raise UnreadableError("with an impossible duration")
        self._stays.append(stay)

    def _add_point(self, time: datetime, position: tuple[float, float], accuracy: object = None) -> None:
        index = bisect_right(self._stays, time, key=lambda stay: stay.start)
        # The export tells each moment up to three times, which is no fault to report.
        point = (time.timestamp(), *position)
        if point not in self._points and not (index and time <= self._stays[index - 1].end):
            self._points.add(point)
            self._track.add_fix(time, self._zone_near(time), position, accuracy)

    def _zone_near(self, time: datetime) -> tzinfo | None:
        """Paths have no local offset of their own, so they borrow the nearest segment's."""
        index = bisect_right(self._zones, time, key=lambda entry: entry[0])
        near = self._zones[max(index - 1, 0) : index + 1]
        start, zone = min(near, key=lambda entry: abs(entry[0] - time), default=(time, None))
        return zone if abs(start - time) <= ZONE_REACH or self._needs_zone(time) else None

    def _needs_zone(self, time: datetime) -> bool:
        return not time.utcoffset() and self._track.zone is None


def _moments(start: datetime, end: datetime) -> list[datetime]:
    """Enough to show a stay with no silence that would end it."""
    step = timedelta(hours=6)
    return [*(start + step * index for index in range(math.ceil((end - start) / step))), end]


def _time(value: object) -> datetime:
    return as_utc(_TIMES.parse(value))


def _position(text: object) -> tuple[float, float]:
    """From `40.7°, -73.9°` or `geo:40.7,-73.9`, with decimal commas or not."""
    if not isinstance(text, str) or values.is_blank(text):
        raise UnusableError("with no position")
    pair = text.strip().lower().removeprefix("geo:").partition(";")[0]
    parts = pair.split(", ") if ", " in pair else pair.split(",")
    if len(parts) == 4:
        parts = [".".join(parts[:2]), ".".join(parts[2:])]
    if len(parts) != 2:
        raise UnreadableError("with a position that is not a number")
    return values.position(*(part.strip(" °") for part in parts))
