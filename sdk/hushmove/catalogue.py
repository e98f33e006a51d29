"""The public list of places that a model knows."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from hushmove.core.window import UNKNOWN
from hushmove.errors import InputError, ModelError
from hushmove.geo import EARTH_RADIUS, distance, to_points
from hushmove.visits import Place, check_place_id, check_position


class Catalogue(Sequence[Place]):
    """Places in the order of the model's rows, kept as columns so that 100,000 stay small.

    `zone` is the IANA name of the city's time zone, if the operator gave one.
    """

    def __init__(self, places: Iterable[Place] = (), zone: str | None = None) -> None:
        self.zone = zone
        self.ids: list[str] = []
        self._names: list[str | None] = []
        self._categories: list[str | None] = []
        lats, lons = [], []
        for place in places:
            check_place_id(place.id)
            check_position(place.lat, place.lon)
            self.ids.append(place.id)
            self._names.append(place.name)
            self._categories.append(place.category)
            lats.append(place.lat)
            lons.append(place.lon)
        self.lat = np.array(lats, np.float64)  # None becomes NaN
        self.lon = np.array(lons, np.float64)
        self._rows = {place: row for row, place in enumerate(self.ids)}
        if len(self._rows) < len(self.ids):
            raise InputError("The catalogue lists a place id twice.")

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, row: int) -> Place: ...
    @overload
    def __getitem__(self, row: slice) -> list[Place]: ...
    def __getitem__(self, row: int | slice) -> Place | list[Place]:
        if isinstance(row, slice):
            return [self[index] for index in range(len(self))[row]]
        lat, lon = _known(self.lat[row]), _known(self.lon[row])
        return Place(self.ids[row], self._names[row], lat, lon, self._categories[row])

    def __repr__(self) -> str:
        return f"<Catalogue of {len(self)} places>"

    def row(self, place: str) -> int:
        """The place's row in the model, or UNKNOWN."""
        return self._rows.get(place, UNKNOWN)

    def get(self, place: str) -> Place | None:
        row = self.row(place)
        return None if row == UNKNOWN else self[row]

    def nearest(self, lat: float, lon: float, radius: float) -> Place | None:
        """The nearest place within `radius` metres."""
        band = np.flatnonzero(np.abs(self.lat - lat) <= math.degrees(radius / EARTH_RADIUS))
        metres = distance(lat, lon, self.lat[band], self.lon[band])
        return self[int(band[metres.argmin()])] if (metres <= radius).any() else None

    def search(self, text: str, limit: int = 20) -> list[Place]:
        """Places whose name, category or id holds every word of `text`; those that start with it first."""
        words = text.casefold().split()
        labels = self._labels
        rows = [row for row, label in enumerate(labels) if all(word in label for word in words)]
        start = " ".join(words)
        rows.sort(key=lambda row: not labels[row].startswith(start))
        return [self[row] for row in rows[:limit]]

    @cached_property
    def points(self) -> NDArray[np.float64]:
        """Each place's `to_points` position."""
        return to_points(self.lat, self.lon)

    @cached_property
    def kinds(self) -> NDArray[np.int64]:
        """Each place's category as a number from 1, or 0 if it has none."""
        numbers: dict[str | None, int] = {None: 0}
        return np.array([numbers.setdefault(name, len(numbers)) for name in self._categories], np.int64)

    @cached_property
    def _labels(self) -> list[str]:
        columns = zip(self._names, self._categories, self.ids, strict=True)
        return [" ".join(filter(None, parts)).casefold() for parts in columns]

    def to_json(self) -> dict[str, Any]:
        return {
            "zone": self.zone,
            "id": self.ids,
            "name": self._names,
            "lat": [_known(lat) for lat in self.lat.tolist()],
            "lon": [_known(lon) for lon in self.lon.tolist()],
            "category": self._categories,
        }

    @classmethod
    def from_json(cls, data: Any) -> Self:
        try:
            columns = [data[name] for name in ("id", "name", "lat", "lon", "category")]
            texts = [data["zone"], *data["name"], *data["category"]]
            if {type(column) for column in columns} != {list} or {type(t) for t in texts} - {str, type(None)}:
                raise TypeError
            return cls((Place(*fields) for fields in zip(*columns, strict=True)), data["zone"])
        except (KeyError, TypeError, ValueError):
            raise ModelError("The model's catalogue is damaged.") from None


def _known(degrees: float) -> float | None:
    return None if math.isnan(degrees) else float(degrees)
