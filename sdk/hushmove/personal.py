"""Places outside the catalogue, found from where their owner stays. They never leave the device."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

from hushmove.catalogue import Catalogue
from hushmove.geo import EARTH_RADIUS, distance
from hushmove.visits import Place

PREFIX = "personal-"
# Degrees. An id comes from the grid cell, so a history that starts elsewhere mostly gives the same one.
CELL = 0.002


class PersonalPlaces:
    def __init__(self, catalogue: Catalogue, known: Iterable[Place], radius: float) -> None:
        self._catalogue = catalogue
        self._radius = radius
        self._ids: set[str] = set()
        self._bands: defaultdict[int, list[Place]] = defaultdict(list)
        for place in known:
            self._remember(place)

    def at(self, lat: float, lon: float) -> Place:
        """The nearest personal place within the radius; a new one if there is none."""
        band = self._band(lat)
        near = [place for index in (band - 1, band, band + 1) for place in self._bands.get(index, ())]
        metres = distance(lat, lon, [place.lat or 0 for place in near], [place.lon or 0 for place in near])
        if (metres <= self._radius).any():
            return near[int(metres.argmin())]
        place = Place(self._new_id(lat, lon), lat=round(lat, 6), lon=round(lon, 6))
        self._remember(place)
        return place

    def _new_id(self, lat: float, lon: float) -> str:
        cell = f"{round(lat / CELL)},{round(lon / CELL) % round(360 / CELL)}"
        ids = (PREFIX + hashlib.sha256(f"{cell},{attempt}".encode()).hexdigest()[:8] for attempt in count())
        return next(id for id in ids if id not in self._ids and self._catalogue.get(id) is None)

    def _remember(self, place: Place) -> None:
        self._ids.add(place.id)
        if place.lat is not None and self._catalogue.get(place.id) is None:
            self._bands[self._band(place.lat)].append(place)

    def _band(self, lat: float) -> int:
        return math.floor(math.radians(lat) * EARTH_RADIUS / self._radius)
