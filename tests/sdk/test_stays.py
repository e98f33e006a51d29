import random
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from hushmove import InputError, Place, Visit
from hushmove.catalogue import Catalogue
from hushmove.stays import Fix, VisitFinder

START = datetime(2026, 3, 2, 9, tzinfo=timezone(timedelta(hours=1)))
METRE = 1 / 111_195
CATALOGUE = Catalogue([Place("cafe", lat=48.0, lon=11.0), Place("gym", lat=48 + 1000 * METRE, lon=11.0)])


def fix(minute, north, accuracy=None):
    return Fix(START + timedelta(minutes=minute), 48 + north * METRE, 11.0, accuracy)


def stay(first, last, north):
    return [fix(minute, north) for minute in range(first, last + 1, 5)]


def visits(fixes, catalogue=CATALOGUE, **options):
    return list(filter(None, map(VisitFinder(catalogue, **options).feed, fixes)))


def found(fixes, **options):
    return [(visit.place, (visit.time - START) / timedelta(minutes=1)) for visit in visits(fixes, **options)]


def test_a_visit_comes_once_as_soon_as_the_stay_is_long_enough():
    finder = VisitFinder(CATALOGUE)
    answers = [finder.feed(each) for each in stay(0, 20, 10)]
    assert [answer is not None for answer in answers] == [False, False, True, False, False]
    assert (answers[2].place, answers[2].time.isoformat()) == ("cafe", "2026-03-02T09:00:00+01:00")


@pytest.mark.parametrize(
    ("fixes", "expected"),
    [
        pytest.param(stay(0, 5, 0) + stay(10, 15, 1000), [], id="too short"),
        pytest.param([fix(m, 40 * m) for m in range(60)], [], id="a slow walk"),
        pytest.param(
            [fix(0, 0), *(fix(m, 300 * m) for m in range(1, 10)), fix(10, 0)], [], id="passing twice"
        ),
        pytest.param([fix(0, 0), fix(5, 5000), *stay(10, 20, 0)], [("cafe", 0)], id="an early outlier"),
        pytest.param(
            [*stay(0, 20, 0), fix(22, 900), fix(23, 4000), *stay(25, 60, 0)], [("cafe", 0)], id="outliers"
        ),
        pytest.param(
            [fix(m, 900 * (m == 60)) for m in range(0, 200, 20)], [("cafe", 0)], id="a sparse outlier"
        ),
        pytest.param([fix(0, 0), fix(600, 0), fix(610, 0)], [("cafe", 0)], id="a silent night"),
        pytest.param([fix(0, 0), fix(1440, 0)], [], id="two passes a day apart"),
        pytest.param(stay(0, 20, 0) + stay(1440, 1460, 0), [("cafe", 0), ("cafe", 1440)], id="off for a day"),
        pytest.param([fix(0, 0), fix(300, 1000)], [], id="silence while moving"),
        pytest.param(
            stay(0, 20, 0) + stay(25, 35, 1000) + stay(40, 50, 0),
            [("cafe", 0), ("gym", 25), ("cafe", 40)],
            id="there and back",
        ),
        pytest.param(stay(0, 20, -80) + stay(25, 60, 80), [("cafe", 0)], id="across one place"),
        pytest.param([fix(0, 0), fix(5, 0), fix(-30, 0), fix(5, 0)], [], id="late and repeated"),
        pytest.param([fix(10**6, 0), *stay(0, 30, 0)], [("cafe", 10)], id="a clock in the future"),
        pytest.param([fix(m, 0, accuracy=1500) for m in range(30)], [], id="a cell tower"),
        pytest.param([Fix(each.time, 0, 0) for each in stay(0, 30, 0)], [], id="no signal"),
    ],
)
def test_stays(fixes, expected):
    assert found(fixes) == expected


@pytest.mark.parametrize("seed", range(10))
def test_a_noisy_walk_in_and_a_long_stay_make_one_visit(seed):
    noise = random.Random(seed)
    track = [
        fix(step / 6, min(0, 14 * step - 840) + noise.gauss(0, 30) + 2000 * (noise.random() < 0.03))
        for step in range(1200)
    ]
    ((place, minute),) = found(track)
    assert place == "cafe"
    assert 8 <= minute <= 12


def test_the_nearest_place_wins():
    catalogue = Catalogue([*CATALOGUE, Place("kiosk", lat=48 + 60 * METRE, lon=11.0), Place("nowhere")])
    assert found(stay(0, 10, 40), catalogue=catalogue) == [("kiosk", 0)]


def test_a_stay_on_the_antimeridian():
    fixes = [Fix(START + timedelta(minutes=5 * n), -16.8, 179.9999 * (-1) ** n) for n in range(4)]
    assert found(fixes, catalogue=Catalogue([Place("line", lat=-16.8, lon=-180.0)])) == [("line", 0)]


def test_the_hour_that_repeats_in_autumn_is_in_order():
    change = datetime(2026, 10, 25, 1, tzinfo=UTC)
    times = [(change + timedelta(minutes=m)).astimezone(ZoneInfo("Europe/Berlin")) for m in (-5, 0, 5)]
    assert len(visits(Fix(time, 48, 11) for time in times)) == 1


def test_a_personal_place_keeps_its_id_on_later_days_and_in_a_longer_history():
    days = stay(0, 20, 5000) + stay(60, 80, 5150) + stay(1440, 1460, 5030)
    home, neighbour, again = visits(days)
    assert (home.place, home.lat, home.lon) == (again.place, again.lat, again.lon)
    assert home.lat == pytest.approx(48 + 5000 * METRE)
    assert neighbour.place != home.place
    assert visits(days[:5]) == [home]
    assert visits(stay(-900, -880, 9000) + days)[1] == home


def test_a_personal_place_keeps_its_id_after_a_restart():
    known = [Place("no position"), Place("home", lat=48 + 5000 * METRE, lon=11.0)]
    assert found(stay(0, 10, 5090), personal_places=known) == [("home", 0)]


def test_a_personal_id_is_never_one_of_the_catalogue():
    (visit,) = visits(stay(0, 10, 5000))
    (other,) = visits(stay(0, 10, 5000), Catalogue([Place(visit.place)]))
    assert other.place != visit.place


@pytest.mark.parametrize(
    "make",
    [
        lambda: Fix(START.replace(tzinfo=None), 1, 1),
        lambda: Fix(START, float("nan"), 1),
        lambda: Fix(START, None, None),
        lambda: Fix(START, 1, 1, "good"),
        lambda: VisitFinder(CATALOGUE, radius=0),
        lambda: VisitFinder(CATALOGUE, minimum=10),
        lambda: VisitFinder(CATALOGUE).feed((START, 1, 1)),
    ],
)
def test_bad_arguments_are_refused(make):
    with pytest.raises(InputError):
        make()


def test_a_fix_shows_nothing_in_its_repr():
    assert "48." not in repr(fix(0, 0))
    assert "2026-" not in repr(fix(0, 0))


@pytest.mark.parametrize(
    ("fixes", "expected"),
    [
        pytest.param(stay(60, 90, 0), [], id="still there"),
        pytest.param(stay(60, 90, 1000), [("gym", 60)], id="elsewhere"),
        pytest.param([fix(60, 500), fix(70, 3000), *stay(80, 95, 0)], [("cafe", 80)], id="back again"),
        pytest.param(stay(1440, 1460, 0), [("cafe", 1440)], id="the next day"),
    ],
)
def test_a_restart_does_not_repeat_the_stay_in_progress(fixes, expected):
    assert found(fixes, after=Visit("cafe", START)) == expected
