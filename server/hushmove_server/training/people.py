"""A table of check-ins as a catalogue and as people, split by user."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hushmove import InputError, Place, Visit
from hushmove.catalogue import Catalogue
from hushmove.core.plan import LIMITS
from hushmove.core.window import UNKNOWN
from hushmove.history import History, time_slot


def user_hash(user: str) -> int:
    return int.from_bytes(hashlib.sha256(user.encode()).digest()[:8])


def split_users(frame: pl.DataFrame, holdout: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of training users, and those of held-out users."""
    limit = round(100 * holdout, 9)  # 100 * 0.07 is a little over 7
    held_out = pl.col("user").is_in([u for u in frame["user"].unique() if user_hash(u) % 100 < limit])
    return frame.filter(~held_out), frame.filter(held_out)


def build_catalogue(frame: pl.DataFrame, min_users: int, zone: str | None) -> Catalogue:
    """The places that at least `min_users` users visited, by id."""
    places = (
        frame.group_by("place")
        .agg(
            pl.col("user").n_unique(),
            # A real row's longitude: a mean of two could lie across the globe.
            pl.col("lat", "lon").drop_nulls().quantile(0.5, "nearest"),
            pl.col("name", "category").drop_nulls().mode().min(),
        )
        .sort("place")
    )
    listed = places.filter(pl.col("user") >= min_users)
    least, most = LIMITS["places"]
    if len(places) < least:
        raise InputError(f"Training users visited under {least} places. Add check-ins, or lower --holdout.")
    if not least <= len(listed) <= most:
        visitors = places["user"].sort(descending=True)
        enough = visitors[least - 1] if len(listed) < least else visitors[most] + 1
        raise InputError(
            f"A catalogue holds {least} to {most:,} places, and {len(listed):,} had {min_users} or more "
            f"visitors among the training users. Use a table that fits, or --min-users {enough}; "
            "every device gets the catalogue."
        )
    rows = listed.select("place", "name", "lat", "lon", "category").iter_rows()
    return Catalogue((Place(*row) for row in rows), zone)


@dataclass(frozen=True, repr=False)
class Person:
    """One user's check-ins, oldest first."""

    table: pl.DataFrame
    rows: NDArray[np.int64]
    """Each visit's catalogue row, or UNKNOWN."""
    slots: NDArray[np.int64]
    is_first: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.rows)

    def visits(self) -> Iterator[Visit]:
        columns = self.table.select("place", "utc", "offset", "lat", "lon")
        for place, utc, offset, lat, lon in columns.iter_rows():
            yield Visit(place, datetime.fromtimestamp(utc, timezone(timedelta(seconds=offset))), lat, lon)

    def cases(self, catalogue: Catalogue, wanted: NDArray[np.int64]) -> Iterator[tuple[int, History, Visit]]:
        """The visits at the indices `wanted`, each with the history before it, which grows in place."""
        history, indices = History(catalogue), set(wanted.tolist())
        for at, visit in enumerate(islice(self.visits(), max(indices, default=-1) + 1)):
            if at in indices:
                yield at, history, visit
            history.append(visit)


def people_in(frame: pl.DataFrame, catalogue: Catalogue) -> list[Person]:
    """The users with two check-ins or more. `frame` is sorted by user and time."""
    row = pl.col("place").replace_strict(catalogue.ids, range(len(catalogue)), default=UNKNOWN)
    rows = frame.select(row).to_series().cast(pl.Int64).to_numpy(writable=True)
    slots = time_slot((frame["utc"] + frame["offset"]).to_numpy())
    is_first = (
        frame.select(pl.struct("user", "place").is_first_distinct()).to_series().to_numpy(writable=True)
    )
    counts = frame["user"].rle().struct.field("len").to_numpy()
    ends = np.cumsum(counts, dtype=np.int64)
    spans = map(slice, (ends - counts)[counts > 1].tolist(), ends[counts > 1].tolist())
    return [Person(frame[span], rows[span], slots[span], is_first[span]) for span in spans]


def as_strangers(frame: pl.DataFrame, min_users: int) -> pl.DataFrame:
    """Makes a place personal for those without whom it would not be listed.

    A real user had no part in the catalogue. Without this, training would overrate how much of their life it
    covers. No table's id starts with NUL, so a renamed place is in no catalogue.
    """
    marginal = pl.col("user").n_unique().over("place") <= min_users
    renamed = pl.format("\0{}", pl.col("place").rank("dense"))
    return frame.with_columns(place=pl.when(marginal).then(renamed).otherwise("place"))
