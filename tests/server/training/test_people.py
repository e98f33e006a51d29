import hashlib

import polars as pl
import pytest

from hushmove import InputError, Place
from hushmove.core.window import UNKNOWN
from hushmove_server.training.people import as_strangers, build_catalogue, people_in, split_users


def table(**trails):
    rows = [(user, place, 3600 * at) for user, trail in trails.items() for at, place in enumerate(trail)]
    nothing = {"lat": pl.Float64, "lon": pl.Float64, "name": pl.String, "category": pl.String}
    return pl.DataFrame(rows, ["user", "place", "utc"], orient="row").with_columns(
        offset=pl.lit(7200), **{column: pl.lit(None, kind) for column, kind in nothing.items()}
    )


@pytest.mark.parametrize("percent", [0, 7, 20, 100])
def test_users_are_held_out_by_their_hash(percent):
    users = [f"é{number}" for number in range(500)]
    expected = {u for u in users if int(hashlib.sha256(u.encode()).hexdigest()[:16], 16) % 100 < percent}
    training, held_out = split_users(table(**dict.fromkeys(users, "a")), percent / 100)
    assert set(held_out["user"]) == expected
    assert set(training["user"]) == set(users) - expected


def test_the_catalogue_counts_users_and_not_visits():
    catalogue = build_catalogue(table(u="bahhhh", v="abc", w="abc"), 3, "Asia/Tokyo")
    assert list(catalogue) == [Place("a"), Place("b")]
    assert catalogue.zone == "Asia/Tokyo"


def test_a_catalogue_too_small_is_refused_with_a_setting_that_works():
    with pytest.raises(InputError, match="--min-users 2;"):
        build_catalogue(table(u="ab", v="ab", w="a"), 3, None)


def test_people_have_rows_local_slots_and_first_visits():
    frame = table(u="abha", v="b", w="ab")
    first, second = people_in(frame, build_catalogue(frame, 2, None))
    assert first.rows.tolist() == [0, 1, UNKNOWN, 0]
    assert first.slots.tolist() == [2, 3, 4, 5]
    assert first.is_first.tolist() == [True, True, True, False]
    assert [visit.place for visit in second.visits()] == ["a", "b"]


def test_to_a_stranger_a_place_is_listed_only_if_enough_others_went():
    frame = table(u="abcb", v="abc", w="ad")
    stranger, *_ = people_in(as_strangers(frame, 2), build_catalogue(frame, 2, None))
    assert stranger.rows.tolist() == [0, UNKNOWN, UNKNOWN, UNKNOWN]
    assert stranger.is_first.tolist() == [True, True, True, False]
