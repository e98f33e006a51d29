"""What people call each column, and the published layouts that have no header."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

Names = Mapping[str, str]

PLACE_IDS = "placeid venueid poiid locationid locid spotid businessid place"
PLACE_WORDS = "venue poi location loc spot pid"

# Lower case, without spaces or punctuation. Where a table has several, the earliest here is used.
NAMES: Names = {
    "user": "userid user uid person personid useridentifier username member memberid customer customerid",
    "place": f"{PLACE_IDS} {PLACE_WORDS}",
    "time": "localtime timelocal localdatetime localtimestamp datetime timestamp checkintime checkinat "
    "time utctime timeutc utctimestamp timestamputc datetimeutc utcdatetime utc timestampms unixtime epoch "
    "visittime visitedat arrival arrivaltime arrivedat starttime startedat start recordedat trackedat "
    "fixtime gpstime isotst tst ts createdat when checkin checkindate date localdate utcdate dateutc",
    "date": "date localdate checkindate utcdate dateutc day",
    "zone": "timezoneoffset timezoneoffsetminutes timezoneoffsetinminutes utcoffset utcoffsetminutes "
    "tzoffset offsetminutes offset timezone tz",
    "lat": "lat latitude latdeg gpslatitude locationlat venuelat placelat latitudee7",
    "lon": "lon longitude lng long londeg gpslongitude locationlong venuelon placelon longitudee7",
    "name": "placename venuename poiname locationname spotname name title",
    "category": "category categoryname venuecategory venuecategoryname placecategory poicategory "
    "poicategoryname poicatname catname cat categoryid venuecategoryid poicategoryid poicatid catid",
    "accuracy": "accuracy horizontalaccuracy accuracymeters accuracym acc",
}


class Layout(NamedTuple):
    """A table with no header. Its unmarked times are UTC."""

    columns: tuple[str, ...]
    latin1: bool = False


FOURSQUARE = Layout(("user", "place", "", "category", "lat", "lon", "zone", "time"), latin1=True)
SNAP = Layout(("user", "time", "lat", "lon", "place"))
GEOLIFE = Layout(("lat", "lon", "", "", "", "date", "time"))


def find_columns(header: Sequence[str], names: Names = NAMES) -> dict[str, list[int]]:
    """For each meaning, where its best name stands: in more than one place if the header repeats it."""
    places: dict[str, list[int]] = {}
    for index, cell in enumerate(header):
        places.setdefault(_key(cell), []).append(index)
    found = {}
    for meaning, spellings in names.items():
        if best := next((spelling for spelling in spellings.split() if spelling in places), None):
            found[meaning] = places[best]
    return found


def says_utc(name: str) -> bool:
    return re.search(r"(utc|gmt)(?! ?[-+] ?\d)", name.lower()) is not None


def _key(cell: str) -> str:
    without_unit = re.split(r"(?<=.)[(\[]", unicodedata.normalize("NFKC", cell), maxsplit=1)[0]
    return re.sub(r"[\W_]", "", without_unit.casefold())
