"""Check-in tables, for training and evaluation."""

import os
from collections import Counter
from dataclasses import dataclass
from datetime import tzinfo
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from hushmove_tools.files.clock import Clock
from hushmove_tools.files.columns import FOURSQUARE, SNAP
from hushmove_tools.files.opening import naming
from hushmove_tools.files.table import Kind, Row, Table
from hushmove_tools.files.tally import Tally, check_count
from hushmove_tools.files.values import FLOAT_ID, identifier, label, note_float_ids

if TYPE_CHECKING:
    import polars as pl

CHECKINS = Kind(needs=(("user", "place", "time"),), layouts=(FOURSQUARE, SNAP))
BATCH_ROWS = 20_000


@dataclass(frozen=True, repr=False)
class Checkins:
    """`frame` has user, place, utc, offset (both in seconds), lat, lon, name and category.

    It is sorted by user and time. Ties keep the file's order, and exact duplicates stay.
    """

    frame: "pl.DataFrame"
    tally: Tally

    @property
    def skipped(self) -> Counter[str]:
        return self.tally.skipped


def read_checkins(path: str | os.PathLike[str], zone: tzinfo | None = None) -> Checkins:
    """`zone` is the local zone for times that are in UTC or have no offset."""
    import polars as pl  # Here, so that the other readers work without it.

    schema = pl.Schema(
        {
            "user": pl.String,
            "place": pl.String,
            "utc": pl.Int64,
            "offset": pl.Int32,
            "lat": pl.Float64,
            "lon": pl.Float64,
            "name": pl.String,
            "category": pl.String,
        }
    )
    path = Path(path)
    tally = Tally(path)
    clock = Clock(zone, tally)

    def convert(row: Row) -> tuple[object, ...]:
        return (
            identifier(row["user"], "user"),
            identifier(row["place"], "place"),
            *clock.localize(*table.time(row)),
            *table.optional_position(row, tally),
            label(row.get("name", "")),
            label(row.get("category", "")),
        )

    with naming(path):
        table = Table(path, CHECKINS)
        rows = table.read(convert, tally)
        frame = pl.DataFrame(schema=schema)
        while batch := list(islice(rows, BATCH_ROWS)):
            frame.vstack(pl.DataFrame(list(zip(*batch, strict=True)), schema, orient="col"), in_place=True)
            check_count(frame.height)
        tally.check(frame.height, "check-ins")
        clock.check()
    floats = pl.any_horizontal(pl.col("user", "place").str.contains(f"^(?:{FLOAT_ID.pattern})$"))
    note_float_ids(frame.select(floats.sum()).item(), tally)
    return Checkins(frame.sort("user", "utc", maintain_order=True), tally)
