from datetime import timedelta

import pytest

from hushmove import InputError
from hushmove_tools.files.clock import stated_zone
from hushmove_tools.files.tally import UnusableError
from hushmove_tools.files.times import TimeParser
from hushmove_tools.files.values import position

LOCAL, UTC, NAIVE = "2025-03-14T18:05:00+01:00", "2025-03-14T17:05:00+00:00", "2025-03-14T18:05:00"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2025-03-14 18:05+01:00", LOCAL),
        ("2025-03-14T18:05:00+0100", LOCAL),
        ("2025-03-14 18:05:00+01", LOCAL),
        ("2025-03-14 18:05:00 +0100 CET", LOCAL),
        ("2025-03-14T18:05:00+01:00[Europe/Berlin]", LOCAL),
        ("Fri, 14 Mar 2025 18:05:00 +0100", LOCAL),
        ("Fri Mar 14 2025 18:05:00 GMT+0100 (Central European Standard Time)", LOCAL),
        ("Fri Mar 14 17:05:00 +0000 2025", UTC),
        ("2025-03-14t17:05:00,000z", UTC),
        ("2025-03-14 17:05:00 UTC", UTC),
        ("20250314T170500Z", UTC),
        (1741971900, UTC),
        ("1741971900000", UTC),
        ("1.7419719E+09", UTC),
        ("20250314180500", NAIVE),
        ("2025/3/14 18:05", NAIVE),
        ("14.03.2025 18:05", NAIVE),
        ("14/03/25 18:05", NAIVE),
        ("3/14/2025 6:05\N{NARROW NO-BREAK SPACE}PM", NAIVE),
        ("14-Mar-25 18:05", NAIVE),
        ("March 14th, 2025 at 6:05 p.m.", NAIVE),
        ("2025年3月14日 18:05", NAIVE),
        ("3/14/2025 12:05 AM", "2025-03-14T00:05:00"),
    ],
)
def test_times(written, meant):
    assert TimeParser(lambda: [str(written)]).parse(written).isoformat() == meant


@pytest.mark.parametrize(
    "written",
    [None, "", 0, True, [], "soon", "2025-03-14", "18:05", "2025-02-30T10:00:00Z", "1970-01-01T00:00:00Z",
     "2025-03-14 18:05 EST", "2025-03-14 18:05 +99", "1.74197E+12", "45730.75", "9" * 500],
)  # fmt: skip
def test_what_is_not_a_time(written):
    with pytest.raises(UnusableError):
        TimeParser().parse(written)


@pytest.mark.parametrize(("other", "month"), [("13/04/2025 10:00", 4), ("04/13/2025 10:00", 3)])
def test_the_rest_of_the_column_settles_day_and_month(other, month):
    assert TimeParser(lambda: [other]).parse("03/04/2025 10:00").month == month


@pytest.mark.parametrize("column", [["05/04/2025 10:00"], ["13/04/2025 10:00", "04/13/2025 10:00"]])
def test_day_and_month_are_never_guessed(column):
    with pytest.raises(InputError, match="day/month or month/day"):
        TimeParser(lambda: column).parse("03/04/2025 10:00")


@pytest.mark.parametrize("written", ["-210", "-3.5", "-12600", "-03:30", "-0330", "UTC-3:30"])
def test_offsets(written):
    assert stated_zone(written).utcoffset(None) == timedelta(hours=-3.5)


@pytest.mark.parametrize(
    "lon",
    [-70.5, " -70,5", "\N{MINUS SIGN}70.5", "-7.05E+01", "70.5-", "(70.5)", "70.5° W", "W70.5", "70°30'0\"W"],
)
def test_degrees(lon):
    assert position("33.25S", lon) == (-33.25, -70.5)


@pytest.mark.parametrize(
    "pair",
    [(0, 0), (91, 5), (5, "-181"), ("nan", 5), ("inf", 5), (None, 5), (True, 5), ("5E", "5N"), (10**400, 5)],
)
def test_what_is_not_a_position(pair):
    with pytest.raises(UnusableError):
        position(*pair)
