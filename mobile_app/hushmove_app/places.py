"""The catalogue and the user's own places, as one list with names fit to show."""

from collections.abc import Iterable

from hushmove import Catalogue, Place

FOUND_PLACE = "personal-"
"""How VisitFinder begins the ids that it makes up. Other personal ids are names that the user chose."""
LONGEST_NAME = 200
NEARBY = 400
"""Metres within which a public place lends its name to an unnamed personal one."""


def one_line(text: str) -> str:
    """Control characters would break a row, and a very long text would outgrow a texture."""
    valid = text[:LONGEST_NAME].encode(errors="replace").decode()
    return " ".join(valid.replace("\0", " ").split())


class Places:
    def __init__(self, catalogue: Catalogue, personal: Iterable[Place] = ()) -> None:
        self.catalogue = catalogue
        self.personal = {place.id: place for place in personal}
        self._names: dict[str, str] = {}

    def get(self, place_id: str) -> Place:
        return self.catalogue.get(place_id) or self.personal.get(place_id) or Place(place_id)

    def name(self, place_id: str) -> str:
        if place_id not in self._names:
            place = self.get(place_id)
            self._names[place_id] = one_line(place.name or "") or one_line(self._describe(place))
        return self._names[place_id]

    def kind(self, place_id: str) -> str:
        place = self.catalogue.get(place_id)
        return one_line(place.category or "") if place else "Your own place"

    def search(self, text: str, limit: int) -> list[str]:
        """The ids of the places that match, the user's own first."""
        own = [place_id for place_id in self.personal if matches(self.name(place_id), text)]
        return [*own, *(place.id for place in self.catalogue.search(text, limit))][:limit]

    def _describe(self, place: Place) -> str:
        if place.id not in self.personal or not place.id.startswith(FOUND_PLACE):
            return place.id
        if place.lat is None or place.lon is None:
            return "An unnamed place"
        landmark = self.catalogue.nearest(place.lat, place.lon, NEARBY)
        return f"Near {landmark.name}" if landmark and landmark.name else f"{place.lat:.4f}, {place.lon:.4f}"


def matches(label: str, text: str) -> bool:
    return all(word in label.casefold() for word in text.casefold().split())
