"""Finds stays in a location history and matches them to places. Nothing leaves this machine."""

import argparse
import json
import sys
from datetime import timedelta
from itertools import groupby
from pathlib import Path

from hushmove import InputError, Visit
from hushmove.catalogue import Catalogue
from hushmove.stays import MINIMUM, RADIUS
from hushmove_tools.files import find_zone, read_places, read_visits
from hushmove_tools.files.display import describe_place
from hushmove_tools.files.tally import count_of

MINUTE = timedelta(minutes=1)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="CSV, GPX, GeoJSON, Geolife, OwnTracks, or a Google export"
    )
    parser.add_argument(
        "--places", type=Path, required=True, metavar="PLACES_CSV", help="a table with place, lat and lon"
    )
    parser.add_argument("--tz", metavar="ZONE", help="the local zone of times in UTC or with no offset")
    parser.add_argument(
        "--radius", type=float, default=RADIUS, metavar="METRES", help="of a stay (default %(default)s)"
    )
    parser.add_argument(
        "--minutes", type=float, default=MINIMUM // MINUTE, help="the shortest stay (default %(default)s)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.minutes <= 1440:
        raise InputError("--minutes must be 1 to 1440.")
    zone = find_zone(args.tz) if args.tz else None
    catalogue, tally = read_places(args.places)
    tally.report()
    found = read_visits(args.file, catalogue, zone, radius=args.radius, minimum=args.minutes * MINUTE)
    found.tally.report()
    if not found.visits:
        print(f"{args.file}: no stay of {args.minutes:g} minutes within {args.radius:g} m.", file=sys.stderr)
    if args.json:
        print(json.dumps([_as_json(visit) for visit in found.visits], indent=2))
    elif found.visits:
        _print_days(found.visits, catalogue)


def _as_json(visit: Visit) -> dict[str, object]:
    position = {} if visit.lat is None else {"lat": visit.lat, "lon": visit.lon}
    return {"place": visit.place, "time": visit.time.isoformat(), **position}


def _print_days(visits: list[Visit], catalogue: Catalogue) -> None:
    for day, of_day in groupby(visits, lambda visit: visit.time.date()):
        print(f"{day:%a} {day}")
        for visit in of_day:
            print(f"  {visit.time:%H:%M}  {describe_place(visit.place, catalogue, [visit])}")
    places = {visit.place for visit in visits}
    print(f"{count_of(len(visits), 'visit')} to {count_of(len(places), 'place')}.")
