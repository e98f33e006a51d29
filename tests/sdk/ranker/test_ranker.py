import json
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushmove import Catalogue, ModelError, Place, Visit
from hushmove.history import RECALL, History
from hushmove.ranker import Ranker
from hushmove_server.model import Model
from hushmove_tools.city import MODEL

pytestmark = pytest.mark.filterwarnings("error")

START = datetime(2025, 3, 3, tzinfo=UTC)
STREET = Catalogue(Place(str(row), lat=50 + row / 500, lon=8.0, category="AB"[row % 2]) for row in range(30))
RANKERS = {"default": Ranker.default(), "trained": Model.load(MODEL).ranker}
each_ranker = pytest.mark.parametrize("ranker", RANKERS.values(), ids=RANKERS)


def guesses(ranker, places, catalogue=STREET, logits=None, top=5, new=False):
    visits = [Visit(place, START + timedelta(hours=8 * at)) for at, place in enumerate(places)]
    return ranker.rank(History(catalogue, visits), catalogue, logits, top=top, new=new)


def ids(found):
    return [guess.place for guess in found]


def test_a_routine_is_followed_through_personal_and_listed_places():
    ranker, routine = Ranker.default(), ["3", "20", "home"] * 10
    assert [guesses(ranker, routine[:stop])[0].place for stop in (28, 29, 30)] == ["20", "home", "3"]


@each_ranker
def test_new_places_are_unvisited_and_nearby(ranker):
    found = ids(guesses(ranker, ["home", "11", "10"], top=100, new=True))
    assert sorted(found) == sorted(set(STREET.ids) - {"10", "11"})
    assert abs(int(found[0]) - 10) <= 2


@each_ranker
def test_logits_lift_a_place_and_their_level_does_not_matter(ranker):
    logits = 4 * np.eye(30)[14]
    alone, advised, shifted = (
        {guess.place: guess.probability for guess in guesses(ranker, ["10"], logits=given, top=30, new=True)}
        for given in (None, logits, logits + 40)
    )
    assert advised["14"] > 2 * alone["14"]
    assert shifted == pytest.approx(advised, rel=1e-4)


@each_ranker
def test_nothing_to_go_on(ranker):
    assert guesses(ranker, [], Catalogue()) == []
    assert ids(guesses(ranker, ["home"], Catalogue())) == ["home"]
    assert guesses(ranker, ["home"], Catalogue(), new=True) == []
    assert guesses(ranker, STREET.ids, logits=np.zeros(30), new=True) == []
    assert guesses(ranker, [], logits=np.eye(30)[7])[0].place == "7"


def test_a_place_from_before_the_recalled_visits_is_known_but_not_new():
    places = ["1", *["2", "3"] * RECALL]
    assert "1" in ids(guesses(Ranker.default(), places, top=100))
    assert "1" not in ids(guesses(Ranker.default(), places, top=100, new=True))


def test_distance_is_right_across_the_date_line():
    spots = {"here": 179.999, "across": -179.999, "same_side": 179.9}
    catalogue = Catalogue(Place(name, lat=-17.0, lon=lon) for name, lon in spots.items())
    assert ids(guesses(Ranker.default(), ["here"], catalogue, new=True)) == ["across", "same_side"]


positions = st.just((None, None)) | st.tuples(st.floats(-90, 90), st.floats(-180, 180))
times = st.datetimes(
    datetime.min.replace(year=2),  # noqa: DTZ901
    datetime.max.replace(year=9998),  # noqa: DTZ901
    timezones=st.integers(-23, 23).map(lambda hours: timezone(timedelta(hours=hours))),
)


@each_ranker
@given(
    listed=st.lists(st.tuples(positions, st.sampled_from([None, "A", "B"])), max_size=8),
    been=st.lists(st.tuples(st.integers(0, 11), times, positions), max_size=20),
    scale=st.sampled_from([None, 0, 1, 500]),
    new=st.booleans(),
)
def test_any_history_gives_each_allowed_place_once_in_order(ranker, listed, been, scale, new):
    catalogue = Catalogue(Place(str(row), None, *at, kind) for row, (at, kind) in enumerate(listed))
    visits = sorted((Visit(str(place), time, *at) for place, time, at in been), key=lambda visit: visit.time)
    logits = None if scale is None else scale * np.cos(np.arange(len(catalogue)))
    history = History(catalogue, visits)
    found = ranker.rank(history, catalogue, logits, top=50, new=new)
    chances = [guess.probability for guess in found]
    allowed = set(catalogue.ids) - set(history.ids) if new else {*catalogue.ids, *history.ids}
    assert sorted(ids(found)) == sorted(allowed)
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) <= 1 + 1e-9
    assert ranker.rank(history, catalogue, logits, top=2, new=new) == found[:2]


@each_ranker
def test_json_keeps_every_weight(ranker):
    copy = Ranker.from_json(json.loads(json.dumps(ranker.to_json())))
    case = {"places": ["1", "home", "4"], "logits": np.arange(30.0)}
    assert guesses(copy, **case) == guesses(ranker, **case)


@pytest.mark.parametrize("weight", [float("nan"), float("inf"), 1e9, 10**400, "1", None, True, [1.0]])
def test_a_bad_weight_is_refused(weight):
    data = Ranker.default().to_json()
    data["firsts"]["linear"][0] = weight
    with pytest.raises(ModelError, match="damaged"):
        Ranker.from_json(data)


@pytest.mark.parametrize(
    "change",
    [{"returns": None}, {"returns": {}}, {"version": "1"}, {"firsts": Ranker.default().to_json()["returns"]}],
)
def test_a_bad_layout_is_refused(change):
    with pytest.raises(ModelError, match="damaged"):
        Ranker.from_json(Ranker.default().to_json() | change)


def test_a_later_version_is_refused():
    with pytest.raises(ModelError, match="Upgrade"):
        Ranker.from_json({"version": 2})
