import gzip
import json
import tracemalloc
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hushmove import InputError, Place
from hushmove.catalogue import Catalogue
from hushmove.stays import VisitFinder
from hushmove_tools.files import json_stream, read_fixes, read_visits

ZONE = ZoneInfo("America/Sao_Paulo")
CATALOGUE = Catalogue([Place("12", lat=-23.5, lon=-46.6), Place("park", lat=-23.6, lon=-46.7)])
START = datetime(2025, 3, 15, 1, tzinfo=UTC)
FIXES = [(START + timedelta(minutes=5 * n), *((-23.5, -46.6) if n < 4 else (-23.6, -46.7))) for n in range(8)]
EXPECTED = [("12", "2025-03-14T22:00:00-03:00"), ("park", "2025-03-14T22:20:00-03:00")]


def iso(time):
    return time and f"{time:%Y-%m-%dT%H:%M:%SZ}"


def csv(fixes):
    return "Time,Lat,Lon\n" + "".join(f"{iso(t) or ''},{lat},{lon}\n" for t, lat, lon in fixes)


def gpx(fixes):
    points = "".join(
        f'<g:trkpt lat="{lat}" lon="{lon}"><g:time>{iso(t) or ""}</g:time>'
        "<g:extensions><time>2001-01-01T00:00:00Z</time></g:extensions></g:trkpt>"
        for t, lat, lon in fixes
    )
    return (
        f'<?xml version="1.0"?><g:gpx xmlns:g="urn:gpx"><g:trk><g:trkseg>{points}</g:trkseg></g:trk></g:gpx>'
    )


def geolife(fixes):
    head = "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n0,2,255,My Track,0,0,2,8421376\n0\n"
    rows = ((lat, lon, f"{t:%Y-%m-%d,%H:%M:%S}" if t else ",") for t, lat, lon in fixes)
    return head + "".join(f"{lat},{lon},0,-777,45731.0,{time}\n" for lat, lon, time in rows)


def owntracks(fixes):
    messages = (
        {"_type": "location", "lat": lat, "lon": lon, "tst": t and t.timestamp()} for t, lat, lon in fixes
    )
    return "".join(f"-\t*   \t{json.dumps(message)}\n" for message in messages)


def records(fixes):
    locations = [
        {
            "latitudeE7": round(lat * 1e7) % 2**32,
            "longitudeE7": round(lon * 1e7),
            "timestamp": iso(t),
            "placeId": "x",
        }
        for t, lat, lon in fixes
    ]
    return json.dumps({"note": {"features": []}, "locations": locations})


def geojson_points(fixes):
    features = [
        {"geometry": {"type": "Point", "coordinates": [lon, lat, 5]}, "properties": {"Timestamp": iso(t)}}
        for t, lat, lon in fixes
    ]
    return json.dumps({"features": features, "type": "FeatureCollection"})


def geojson_line(fixes):
    line = {"type": "LineString", "coordinates": [[lon, lat] for _, lat, lon in fixes]}
    return json.dumps({"geometry": line, "properties": {"coordTimes": [iso(t) for t, _, _ in fixes]}})


def json_lines(fixes):
    return "\n".join(json.dumps({"time": iso(t), "lat": str(lat), "lng": lon}) for t, lat, lon in fixes)


def android(fixes):
    signals = [{"position": {"LatLng": f"{lat}°, {lon}°", "timestamp": iso(t)}} for t, lat, lon in fixes]
    return json.dumps({"rawSignals": [{"wifiScan": {}}, *signals], "semanticSegments": []})


def ios(fixes):
    point = {"durationMinutesOffsetFromStartTime": "0"}
    return json.dumps(
        [
            {"startTime": iso(t), "timelinePath": [{**point, "point": f"geo:{lat},{lon}"}]}
            for t, lat, lon in fixes
        ]
    )


FORMATS = [csv, gpx, geolife, owntracks, records, geojson_points, geojson_line, json_lines, android, ios]
each_format = pytest.mark.parametrize("spell", FORMATS)


def listed(visits):
    return [(visit.place, visit.time.isoformat()) for visit in visits]


def visits_in(path, zone=ZONE):
    return listed(read_visits(path, CATALOGUE, zone).visits)


@each_format
def test_every_format_gives_the_same_visits_live_or_from_the_file(write, spell):
    path = write(spell(FIXES))
    assert visits_in(path) == EXPECTED
    assert listed(filter(None, map(VisitFinder(CATALOGUE).feed, read_fixes(path, ZONE)))) == EXPECTED


@each_format
def test_every_format_survives_every_kind_of_fault(write, spell):
    faults = [
        (None, -23.5, -46.6),
        (START, 0, 0),
        (START, 95.0, -46.6),
        (START.replace(year=1970), -23.5, -46.6),
    ]
    text = "\ufeff\n" + spell([*FIXES[::-1], *faults, *FIXES]).replace("\n", "\r\n")
    found = read_visits(write(gzip.compress(text.encode())), CATALOGUE, ZONE)
    assert listed(found.visits) == EXPECTED
    assert found.fixes == len(FIXES)
    assert found.tally.skipped.total() - found.tally.skipped["repeated"] == len(faults)


@each_format
def test_utc_needs_a_zone_or_the_catalogues(write, spell):
    path = write(spell(FIXES))
    assert listed(read_visits(path, Catalogue(CATALOGUE, ZONE.key)).visits) == EXPECTED
    with pytest.raises(InputError, match=r"UTC.*--tz"):
        read_visits(path, CATALOGUE)


@each_format
@pytest.mark.parametrize("fixes", [[], [(None, -23.5, -46.6)]])
def test_no_fixes_is_an_error(write, spell, fixes):
    with pytest.raises(InputError):
        visits_in(write(spell(fixes)))


@each_format
@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_damage_is_read_or_refused_but_never_crashes(write, spell, data):
    content = spell(FIXES).encode()
    start = data.draw(st.integers(0, len(content)))
    junk = data.draw(st.binary(max_size=3) | st.sampled_from([b"null", b"[]", b"{}", b'"', b"1e999", b"\n"]))
    try:
        visits = visits_in(write(content[:start] + junk + content[start + data.draw(st.integers(0, 30)) :]))
    except InputError:
        return
    assert len(visits) <= len(EXPECTED)


def test_a_list_of_visits(write):
    rows = "place;time;lat;lon\nhome;14.03.2025 23:00;1,5;2,5\n" + "12,0;14.03.2025 22:00;;\n" * 2
    found = read_visits(write(rows), CATALOGUE, ZONE)
    assert [(visit.place, visit.lat) for visit in found.visits] == [("12", None), ("home", 1.5)]
    assert found.tally.skipped == {"repeated": 1}
    assert "not in the catalogue" in found.tally.remarks()[1]


def segment(start, end, **rest):
    return {"startTime": f"2025-03-15T{start}:00.000+01:00", "endTime": f"2025-03-{end}:00.000+01:00", **rest}


def test_a_sparse_timeline_exported_in_another_zone(write):
    def visit(place):
        return {
            "visit": {"topCandidate": {"placeLocation": {"latLng": place}}},
            "startTimeTimezoneUtcOffsetMinutes": -180,
        }

    def path(place, *times):
        return [{"point": place, "time": f"2025-03-15T{time}:00.000+01:00"} for time in times]

    segments = [
        segment("03:00", "15T03:30", **visit("-23.4°, -46.5°")),  # within the long one
        segment("02:20", "18T09:00", **visit("-23,6°, -46,7°")),
        segment("02:00", "15T04:00", timelinePath=path("-23.5°, -46.6°", "02:00", "02:15", "02:40", "03:55")),
        segment("09:00", "15T10:00", visit={}),
    ]
    found = read_visits(write(json.dumps({"semanticSegments": segments})), CATALOGUE)
    assert listed(found.visits) == EXPECTED
    assert found.tally.skipped == {"within another visit": 1, "with no position": 1}


def test_takeouts_monthly_files(write):
    visit = {
        "location": {"latitudeE7": -235000000, "longitudeE7": -466000000},
        "duration": {
            "startTimestamp": iso(START),
            "endTimestampMs": str(1000 * int(START.timestamp() + 900)),
        },
    }
    path = write(json.dumps({"timelineObjects": [{"activitySegment": {}}, {"placeVisit": visit}]}))
    assert visits_in(path) == EXPECTED[:1]


def test_a_tablet_left_at_home_does_not_hide_the_phone(write):
    phone = [{**record, "deviceTag": 2} for record in json.loads(records(FIXES))["locations"]]
    tablet = [
        {**record, "deviceTag": 1, "latitudeE7": -235000000, "longitudeE7": -466000000} for record in phone
    ]
    both = [record for pair in zip(tablet, phone, strict=True) for record in pair]
    assert visits_in(write(json.dumps({"locations": both}))) == EXPECTED


def test_owntracks_messages_of_other_types_are_not_fixes(write):
    others = owntracks([(time, 5, 5) for time, _, _ in FIXES]).replace("location", "waypoint")
    assert len(read_fixes(write(others + owntracks(FIXES) + "cut sho"), ZONE)) == len(FIXES)


REFUSED = {
    "nested more than 64 deep, so it is not a history": '{"locations": ' + "[" * 10**6,
    "nested more than 64 deep, so it is not GPX": "<gpx>" + "<a>" * 1000,
    "defines entities": '<!DOCTYPE gpx [<!ENTITY a "aa">]><gpx>&a;</gpx>',
    "not GPX": "<kml></kml>",
    "encoding": '<?xml version="1.0" encoding="nonsense"?><gpx/>',
    "XML is not valid .it is cut short": gpx(FIXES)[:-30],
    "JSON is cut short": records(FIXES)[:-30],
    "JSON is not valid": records(FIXES).replace("}]", "},]"),
    "line 1 is a comment": "// mine\n" + records(FIXES),
    "unpacks to more than": gzip.compress(b'{"locations": [' + b" " * 2**24),
    "line is longer": "x" * 2**18,
    "zip archive": b"PK\x03\x04",
    "a second user": "user,place,time\na,1,1741971900\nb,1,1741971900\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(write, cause):
    with pytest.raises(InputError, match=cause):
        visits_in(write(REFUSED[cause]))


def test_brackets_in_json_strings_are_not_nesting(write, monkeypatch):
    monkeypatch.setattr(json_stream, "CHUNK", 7)
    text = records(FIXES).replace('"x"', json.dumps('\\"[[[[[[[[[[[\\' * 9))
    assert visits_in(write(text)) == EXPECTED


def test_a_huge_json_record_is_refused(write, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_RECORD_BYTES", 2**19)
    with pytest.raises(InputError, match="one record is larger"):
        visits_in(write(json.dumps({"locations": [{"wifi": [[1]] * 2**18}]})))


def test_records_are_read_as_a_stream(write):
    path = write(records(FIXES * 250).replace('"x"', f'"{"x" * 10_000}"'))
    tracemalloc.start()
    try:
        assert visits_in(path) == EXPECTED
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()
