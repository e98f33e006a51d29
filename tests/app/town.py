"""An invented town, and one person's days in it."""

from datetime import datetime, timedelta, timezone

from hushmove import Visit

NAMES = [
    "[b]x[/b]",
    "The Exceedingly Long Name of the Municipal Library and Reading Rooms, East Wing",
    "Café Quillon",
    "東京駅",
    "Tin Heron Gym",
    *(f"Quay {letter}" for letter in "ABCDEFG"),
]
START = datetime(2025, 6, 2, 8, tzinfo=timezone(timedelta(hours=-4)))
ROUTE = [0, 1, 0, 2, 0, 1, 3, 0, 1, 2, 0, 1, 0, 2, 4]
VISITS = [Visit(str(row), START + timedelta(hours=5 * number)) for number, row in enumerate(ROUTE)]


def position(row):
    return 40.7 + row // 4 * 0.01, -74.0 + row % 4 * 0.01


def write_track(path):
    """VISITS as a GPX file in UTC, with a fix every five minutes of each stay."""
    points = []
    for visit in VISITS:
        lat, lon = position(int(visit.place))
        for minutes in range(0, 30, 5):
            time = visit.time.replace(tzinfo=None) + timedelta(hours=4, minutes=minutes)
            points.append(f'<trkpt lat="{lat}" lon="{lon}"><time>{time.isoformat()}Z</time></trkpt>')
    path.write_text(f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>")
    return path


def write_visits(path, visits=VISITS):
    path.write_text("place,time\n" + "".join(f"{visit.place},{visit.time.isoformat()}\n" for visit in visits))
    return path
