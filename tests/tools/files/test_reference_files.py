"""One invented week in every format, kept outside the repository."""

import json
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from hushmove_tools.cli import main
from hushmove_tools.files import read_checkins

FILES = Path(__file__).parents[4] / "shared" / "files"
SAMPLES = FILES / "samples"
pytestmark = pytest.mark.skipif(not FILES.is_dir(), reason=f"the reference files are not in {FILES}")

HISTORIES = ["visits.csv", "Records.json", "Timeline-android.json", "Timeline-ios.json"]
HISTORIES += [f"week.{format}" for format in ("csv", "gpx", "plt", "geojson", "rec")]


def visits(capsys, path, *options):
    status = main(["visits", str(path), "--places", str(SAMPLES / "places.csv"), "--json", *options])
    out, err = capsys.readouterr()
    return json.loads(out) if status == 0 else None, err


def expected():
    return json.loads((SAMPLES / "expected.json").read_text())


@pytest.mark.parametrize("name", HISTORIES)
def test_samples(capsys, name):
    assert visits(capsys, SAMPLES / name, "--tz", "America/New_York") == (expected(), "")
    found, err = visits(capsys, SAMPLES / name)
    assert found == expected() if name.endswith(".csv") or "Timeline" in name else "--tz" in err


def test_traps(capsys):
    for trap in json.loads((FILES / "traps" / "index.json").read_text()):
        found, err = visits(capsys, FILES / "traps" / trap["file"], "--tz", "America/New_York")
        assert found == expected() if trap["expect"] == "same" else "Decimal commas" in err, trap["file"]


@pytest.mark.parametrize("name", ["foursquare-tsmc2014.txt", "snap-gowalla.txt"])
def test_tables(name):
    def rows(name):
        frame = read_checkins(FILES / "tables" / name, ZoneInfo("America/New_York")).frame
        return [(user, place[-3:], *rest) for user, place, *rest, _, _ in frame.rows()]

    assert rows(name) == rows("checkins.csv")
    assert len(rows(name)) == 30
