"""Fixes written as JSON objects: Google's Records.json, OwnTracks, GeoJSON, and plain lists."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

from hushmove_tools.files import values
from hushmove_tools.files.clock import as_utc
from hushmove_tools.files.columns import find_columns, says_utc
from hushmove_tools.files.opening import read_lines
from hushmove_tools.files.tally import UnreadableError, UnusableError
from hushmove_tools.files.times import TimeParser
from hushmove_tools.files.track import Track

OWNTRACKS_LINE = re.compile(r"^(?P<time>[^\t\n{]*)\t[^\t\n{]*\t *(?P<message>\{.*)", re.MULTILINE)

_TIMES = TimeParser()


def dig(record: object, *keys: str) -> Any:
    """The value at a path of keys, or None."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def add_record(track: Track, record: object, where: str) -> None:
    try:
        if not isinstance(record, dict):
            raise UnusableError("with no position")
        if "geometry" in record:
            _add_feature(track, record, where)
        else:
            _add_object(track, record)
    except UnusableError as error:
        track.tally.skip(error, where)


def read_owntracks(path: Path, track: Track) -> None:
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        parts = OWNTRACKS_LINE.match(line)
        try:
            message = json.loads(parts["message"] if parts else "")
        except (ValueError, RecursionError):
            track.tally.skip(UnreadableError("with no valid JSON"), f"line {number}")
            continue
        if parts and not message.get("tst"):
            message["tst"] = parts["time"]
        add_record(track, message, f"line {number}")


def _add_object(track: Track, record: dict[str, Any]) -> None:
    # OwnTracks' waypoints and transitions have coordinates too, but not the phone's.
    if str(record.get("_type", "location")).strip().lower() != "location":
        raise UnusableError("of another type than location")
    keys = _meanings(tuple(record))
    lat, lon = record.get(keys.get("lat", "")), record.get(keys.get("lon", ""))
    if keys.get("lat", "").lower().endswith("e7"):
        lat, lon = values.from_e7(lat), values.from_e7(lon)
    if isinstance(place := record.get("place"), str | int):
        position = (None, None) if lat is None and lon is None else values.position(lat, lon)
        track.add_visit(_time(record, keys), None, values.identifier(str(place).strip(), "place"), *position)
    else:
        accuracy, tag = record.get(keys.get("accuracy", "")), record.get("deviceTag")
        device = None if tag is None else str(tag)
        track.add_fix(_time(record, keys), None, values.position(lat, lon), accuracy, device)


def _add_feature(track: Track, feature: dict[str, Any], where: str) -> None:
    properties = feature["properties"] if isinstance(feature.get("properties"), dict) else {}
    shape = str(dig(feature, "geometry", "type")).strip().lower()
    coordinates = as_list(dig(feature, "geometry", "coordinates"))
    if shape == "point":
        keys = _meanings(tuple(properties))
        lon, lat, _, fourth = _padded(coordinates)
        time = _time(properties, keys) if "time" in keys else _TIMES.parse(fourth)
        track.add_fix(time, None, values.position(lat, lon), properties.get(keys.get("accuracy")))
    elif shape in ("multipoint", "linestring", "multilinestring"):
        for point, written in _timed_points(shape, coordinates, properties):
            try:
                lon, lat, _, fourth = _padded(point)
                track.add_fix(_TIMES.parse(written or fourth), None, values.position(lat, lon))
            except UnusableError as error:
                track.tally.skip(error, where)
    else:
        raise UnusableError("with no point or line")


def _timed_points(shape: str, coordinates: list[Any], properties: object) -> Iterator[tuple[object, object]]:
    """GeoJSON has no times of its own; these are the places where converters put them."""
    paths = (("coordinateProperties", "times"), ("coordTimes",), ("times",), ("timestamps",), ("time",))
    times = next(filter(None, (as_list(dig(properties, *path)) for path in paths)), [])
    if shape == "multilinestring":
        coordinates = [point for line in coordinates for point in as_list(line)]
        times = [time for line in times for time in (line if isinstance(line, list) else [line])]
    # With a time missing there is no telling which point each of the others belongs to.
    return zip_longest(coordinates, times if len(times) == len(coordinates) else ())


def _padded(point: object) -> list[object]:
    return [*as_list(point), None, None, None, None][:4]


def _time(record: dict[str, Any], keys: dict[str, str]) -> datetime:
    key = keys.get("time", "")
    time = _TIMES.parse(record.get(key))
    return as_utc(time) if time.tzinfo is None and says_utc(key) else time


@lru_cache(maxsize=256)
def _meanings(keys: tuple[str, ...]) -> dict[str, str]:
    return {meaning: keys[places[0]] for meaning, places in find_columns(keys).items()}
