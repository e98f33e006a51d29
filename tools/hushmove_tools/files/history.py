"""One person's history, in any format, told apart by content."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from functools import partial
from itertools import islice
from pathlib import Path

from hushmove import InputError, Place, Visit
from hushmove.catalogue import Catalogue
from hushmove.stays import MINIMUM, RADIUS, VisitFinder
from hushmove_tools.files.clock import find_zone
from hushmove_tools.files.columns import FOURSQUARE, GEOLIFE, SNAP
from hushmove_tools.files.gpx import read_gpx
from hushmove_tools.files.opening import naming, open_bytes
from hushmove_tools.files.records import OWNTRACKS_LINE, add_record, read_owntracks
from hushmove_tools.files.table import Kind, Row, Table
from hushmove_tools.files.tally import Tally
from hushmove_tools.files.timeline import SEGMENT_KEYS, read_timeline
from hushmove_tools.files.track import Fixes, Track
from hushmove_tools.files.values import identifier, respelled

HISTORY = Kind(needs=(("time", "lat", "lon"), ("time", "place")), layouts=(GEOLIFE, FOURSQUARE, SNAP))
TIMELINE_LISTS = ("semanticSegments", "rawSignals", "timelineObjects")
RECORD_LISTS = ("locations", "features", "data")
HEAD_BYTES = 2**16

_JSON_START = r'(?:\{\s*["}]|\[\s*[\[\]{])'


@dataclass(frozen=True, repr=False)
class Visits:
    """A file's visits, oldest first, and how many fixes they were found in."""

    visits: list[Visit]
    fixes: int
    tally: Tally


def read_fixes(path: str | os.PathLike[str], zone: tzinfo | None = None) -> Fixes:
    """`zone` is the local zone for times that are in UTC or have no offset."""
    fixes, _ = _read(Path(path), zone)
    if not fixes:
        raise InputError(f"{path}: it lists visits, not fixes.")
    return fixes


def read_visits(
    path: str | os.PathLike[str],
    catalogue: Catalogue,
    zone: tzinfo | None = None,
    *,
    personal_places: Iterable[Place] = (),
    radius: float = RADIUS,
    minimum: timedelta = MINIMUM,
) -> Visits:
    """The visits that the file lists, and the stays in its fixes. `zone` defaults to the catalogue's."""
    finder = VisitFinder(catalogue, personal_places, radius, minimum)
    if zone is None and catalogue.zone:
        # With no zone database, a file that has its own offsets is still readable.
        with suppress(InputError):
            zone = find_zone(catalogue.zone)
    fixes, listed = _read(Path(path), zone)
    visits = [_in_catalogue(visit, catalogue, fixes.tally) for visit in listed]
    visits += filter(None, map(finder.feed, fixes))
    return Visits(sorted(visits, key=lambda visit: visit.time), len(fixes), fixes.tally)


def _in_catalogue(visit: Visit, catalogue: Catalogue, tally: Tally) -> Visit:
    if place := catalogue.get(visit.place) or catalogue.get(respelled(visit.place)):
        return Visit(place.id, visit.time)
    if catalogue:
        tally.noted["with a place id that is not in the catalogue, taken as a personal place"] += 1
    return visit


def _read(path: Path, zone: tzinfo | None) -> tuple[Fixes, list[Visit]]:
    track = Track(zone, Tally(path))
    with naming(path):
        with open_bytes(path) as stream:
            head = stream.read(HEAD_BYTES).decode("utf-8-sig", "replace").lstrip().replace("\r", "\n")
        if head.startswith("<"):
            read_gpx(path, track)
        elif re.match(_JSON_START, head):
            _read_json(path, track)
        elif any("_type" in line["message"] for line in OWNTRACKS_LINE.finditer(head)):
            read_owntracks(path, track)
        elif re.match(rf".*\n\s*(?:{_JSON_START}|<\?xml)", head):
            raise InputError("line 1 is a comment or a title, which JSON and GPX do not allow. Remove it.")
        else:
            _read_table(path, track)
        return track.finish(), track.visits


def _read_json(path: Path, track: Track) -> None:
    # Here, because it needs the `files` extra and the other formats do not.
    from hushmove_tools.files.json_stream import find_prefix, read_records

    prefix = find_prefix(path, TIMELINE_LISTS + RECORD_LISTS)
    records = partial(read_records, path)
    if prefix in ("semanticSegments.item", "rawSignals.item"):
        read_timeline(partial(records, "semanticSegments.item"), records("rawSignals.item"), track)
    elif prefix == "timelineObjects.item" or (prefix == "item" and _has_segments(records(prefix))):
        read_timeline(partial(records, prefix), (), track)
    else:
        for number, record in enumerate(records(prefix), 1):
            add_record(track, record, f"record {number}")


def _has_segments(records: Iterable[object]) -> bool:
    return any(isinstance(record, dict) and record.keys() & SEGMENT_KEYS for record in islice(records, 1000))


def _read_table(path: Path, track: Track) -> None:
    table = Table(path, HISTORY)
    users = set()

    def add(row: Row) -> None:
        time, stated = table.time(row)
        if row.get("place") or not {"lat", "lon"} <= row.keys():
            place = identifier(row["place"], "place")
            track.add_visit(time, stated, place, *table.optional_position(row, track.tally))
        else:
            track.add_fix(time, stated, table.position(row), row.get("accuracy"))
        if row.get("user"):
            users.add(row["user"])
        if len(users) > 1:
            raise InputError("a second user appears, but a history is one person's. Keep one user's rows.")

    for _ in table.read(add, track.tally):
        pass
