import gzip
from zoneinfo import ZoneInfo

import pytest

from hushmove import InputError
from hushmove_tools.files import read_checkins, read_places

BERLIN = ZoneInfo("Europe/Berlin")
CLEAN = """user,place,time,lat,lon,name,category
7,NA,2025-03-14T19:05:00+01:00,48.5,11.5,Post,Office
007,01,2025-03-14T18:05:00+01:00,48.25,11.75,Zum Bär,Café
007,01,2025-03-14T18:05:00+01:00,48.25,11.75,Zum Bär,Café
"""
BEAR = ("007", "01", 1741971900, 3600, 48.25, 11.75, "Zum Bär", "Café")
ROWS = [BEAR, BEAR, ("7", "NA", 1741975500, 3600, 48.5, 11.5, "Post", "Office")]
HEADER, BODY = CLEAN.split("\n", 1)

SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "title": "Check-ins by user and place and time\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n ,,,\n"),
    "rows end in a separator": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "header repeated": HEADER + "\n" + CLEAN,
    "other names": "User ID,venueId,Timestamp,Latitude (deg),LNG,Venue_Name,venueCategory\n" + BODY,
    "combining accents": CLEAN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it(write, content):
    checkins = read_checkins(write(content))
    assert checkins.frame.rows() == ROWS
    assert checkins.tally.remarks() == []


def test_foursquare(write):
    path = write("9\t4b\t4c\tCafé\t48.25\t11.75\t60\tFri Mar 14 17:05:00 +0000 2025\n".encode("latin-1"))
    assert read_checkins(path).frame.rows() == [("9", "4b", 1741971900, 3600, 48.25, 11.75, None, "Café")]


def test_snap_follows_the_zone_through_summer_time(write):
    path = write("9\t2025-07-01T10:00:00Z\t48.2\t11.7\tb\n9\t2025-01-01T10:00:00Z\t48.2\t11.7\ta\n")
    assert read_checkins(path, BERLIN).frame.select("place", "offset").rows() == [("a", 3600), ("b", 7200)]
    with pytest.raises(InputError, match=r"UTC.*--tz"):
        read_checkins(path)


@pytest.mark.parametrize(
    ("columns", "cells", "zone"),
    [
        ("date,time", "14.03.2025,18:05", BERLIN),
        ("time (UTC)", "2025-03-14 17:05", BERLIN),
        ("time", "2025-03-14T17:05:00+00:00", BERLIN),
        ("timezoneOffset,utcTimestamp", "60,2025-03-14 17:05", None),
        ("timestamp,tz", "1741971900,Europe/Berlin", None),
        ("time", "2025-03-14T18:05:00+01:00", ZoneInfo("Asia/Tokyo")),
    ],
)
def test_local_time(write, columns, cells, zone):
    frame = read_checkins(write(f"user,place,{columns}\nu,p,{cells}\n"), zone).frame
    assert frame.rows() == [("u", "p", 1741971900, 3600, None, None, None, None)]


def test_a_zero_offset_is_local_only_beside_others(write):
    winter = "user,place,time\nu,p,2025-01-01T10:00:00+00:00\n"
    assert list(read_checkins(write(winter + "u,p,2025-07-01T10:00:00+01:00\n")).frame["offset"]) == [0, 3600]
    with pytest.raises(InputError, match="--tz"):
        read_checkins(write(winter))


def test_bad_rows_are_counted_and_a_bad_position_costs_no_row(write):
    extra = "8,,2025-03-14T18:05:00+01:00\n8,x,yesterday\n8,x,2025-03-14T18:05:00+01:00,99,11\n"
    checkins = read_checkins(write(CLEAN + extra))
    assert checkins.frame.row(-1) == ("8", "x", 1741971900, 3600, None, None, None, None)
    assert checkins.skipped == {"with no place": 1, "with no readable time of day": 1}
    assert "out of range" in checkins.tally.remarks()[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "no check-ins"),
        (CLEAN.replace("place", "thing"), "no place column"),
        (CLEAN.replace("name", "lat"), "lat column twice"),
        (CLEAN.replace(".", ","), "line 2 has 9 fields"),
        (CLEAN.replace("Post", '"Post'), "line 2: a quotation mark"),
        (CLEAN.replace("+01:00", ""), "no UTC offset"),
        (CLEAN.replace("T18:05", "T38:05"), "most records cannot be read"),
        (CLEAN.replace("NA", "5.1E+17"), "rounded the place id"),
        (CLEAN.encode("cp1252"), "line 3: the text is not UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        ("who,at,x,y,what\n9,2025-07-01T10:00:00Z,11.7,48.2,b\n", "not recognised"),
    ],
)
def test_refusals_name_the_cause_and_no_value(write, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_checkins(write(content))
    message = str(refusal.value).partition("export: ")[2]
    assert "48." not in message
    assert "2025" not in message


def test_places(write):
    catalogue, _ = read_places(
        write("My places\nID;Name;Latitude;Longitude\n007;Zum Bär;48,25;11,75\n8;;;\n")
    )
    assert [(p.id, p.name, p.lat) for p in catalogue] == [("007", "Zum Bär", 48.25), ("8", None, None)]


@pytest.mark.parametrize(
    ("rows", "cause"), [("a,1,2\na,3,4", "line 3.*listed above"), ("a,x,y", "no place has")]
)
def test_places_that_cannot_be_matched_are_refused(write, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_places(write(f"place,lat,lon\n{rows}\n"))
