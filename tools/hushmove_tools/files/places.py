"""A table of places, for matching stays with no server."""

import os
from pathlib import Path

from hushmove import InputError, Place
from hushmove.catalogue import Catalogue
from hushmove_tools.files.columns import NAMES, PLACE_IDS, PLACE_WORDS
from hushmove_tools.files.opening import naming
from hushmove_tools.files.table import Kind, Row, Table
from hushmove_tools.files.tally import Tally, check_count
from hushmove_tools.files.values import FLOAT_ID, identifier, label, note_float_ids

# With no id column, a place goes by its name.
PLACES = Kind(
    needs=(("place", "lat", "lon"),),
    names={
        **{meaning: NAMES[meaning] for meaning in ("lat", "lon", "name", "category")},
        "place": f"{PLACE_IDS} id {PLACE_WORDS} name",
    },
)


def read_places(path: str | os.PathLike[str]) -> tuple[Catalogue, Tally]:
    path = Path(path)
    tally = Tally(path)
    places: dict[str, Place] = {}

    def convert(row: Row) -> Place:
        id = identifier(row["place"], "place")
        lat, lon = table.optional_position(row, tally)
        known = places.get(id)
        if known and (known.lat, known.lon) != (lat, lon):
            raise InputError("this place id is listed above at another position. Give each place one id.")
        return Place(id, label(row.get("name", "")), lat, lon, label(row.get("category", "")))

    with naming(path):
        table = Table(path, PLACES)
        for place in table.read(convert, tally):
            places.setdefault(place.id, place)
            check_count(len(places))
        tally.check(len(places), "places")
        if tally.noted and all(place.lat is None for place in places.values()):
            raise InputError("no place has a usable position. Write lat and lon in decimal degrees.")
    note_float_ids(sum(bool(FLOAT_ID.fullmatch(id)) for id in places), tally)
    return Catalogue(places.values()), tally
