"""The town's places: districts with street grids, and what stands in each."""

import cmath
import math
import random
from dataclasses import dataclass
from typing import NamedTuple

from hushmove import Place

# Positions are complex numbers: km east, plus km north times j. The centre lies in the open Atlantic,
# so that no simulated place is anybody's address.
CENTRE_LAT, CENTRE_LON = 44.0, -20.0
KM_PER_DEGREE = 111.195
BLOCK_KM = 0.13
PLACES_PER_DISTRICT = 48


class District(NamedTuple):
    name: str
    centre: complex
    tilt: float
    speciality: str


DISTRICTS = (
    District("Old Town", 0, 0.0, "Restaurant"),
    District("Harbour", 1.1 - 1.3j, 0.5, "Pub"),
    District("Millbank", 1.7 + 0.3j, 0.2, "Office"),
    District("College Hill", 0.6 + 1.6j, -0.3, "Café"),
    District("Orchard End", -1.2 + 1.5j, 0.6, "Park"),
    District("Weavers' Quarter", -1.6 - 0.1j, -0.15, "Shop"),
    District("Saltmarsh", -0.7 - 1.6j, 0.3, "Market"),
    District("Beacon Heights", 2.3 + 1.9j, 0.8, "Office"),
)

# For each category: its share of a district's places, and how its names end.
CATEGORIES = {
    "Café": (6, ("Café", "Coffee House", "Tea Room")),
    "Bakery": (3, ("Bakery", "Bakehouse")),
    "Restaurant": (7, ("Kitchen", "Bistro", "Noodle Bar", "Trattoria")),
    "Pub": (4, ("Inn", "Tavern", "Taproom")),
    "Office": (4, ("Studios", "Works", "Labs")),
    "Gym": (2, ("Gym", "Baths", "Climbing Hall")),
    "Park": (3, ("Green", "Gardens", "Meadow")),
    "Market": (3, ("Grocer", "Market", "Pantry")),
    "Shop": (4, ("Books", "Records", "Cycles", "Flowers")),
    "Culture": (2, ("Gallery", "Picture House", "Theatre", "Library")),
}
_FIRST_WORDS = (
    *("Amber", "Blue", "Copper", "Crooked", "Golden", "Little", "Merry", "Misty"),
    *("Old", "Painted", "Quiet", "Silver", "Sleepy", "Velvet", "Wandering", "Wild"),
)
_SECOND_WORDS = (
    *("Acorn", "Anchor", "Badger", "Bell", "Clover", "Compass", "Fern", "Finch", "Fox", "Hare"),
    *("Heron", "Juniper", "Kettle", "Lantern", "Lark", "Linden", "Moon", "Otter", "Pear", "Pebble"),
    *("Plum", "Puffin", "Quince", "Sparrow", "Swan", "Thimble", "Thistle", "Tide", "Walnut", "Willow"),
)


@dataclass(frozen=True, eq=False)
class Venue:
    place: Place
    position: complex
    appeal: float


class Town:
    """Always the same one."""

    def __init__(self) -> None:
        chance = random.Random("Wrenmouth")
        names = [f"{first} {second}" for first in _FIRST_WORDS for second in _SECOND_WORDS]
        chance.shuffle(names)
        self.venues: list[Venue] = []
        for district in DISTRICTS:
            shares = [
                share * (3 if name == district.speciality else 1) for name, (share, _) in CATEGORIES.items()
            ]
            for position in _plots(district, chance):
                (category,) = chance.choices(list(CATEGORIES), shares)
                name = f"{names.pop()} {chance.choice(CATEGORIES[category][1])}"
                place = Place(str(101 + len(self.venues)), name, *to_degrees(position), category)
                self.venues.append(Venue(place, position, chance.lognormvariate(0, 0.9)))
        self.by_category = {name: [v for v in self.venues if v.place.category == name] for name in CATEGORIES}
        # Local lore, which only other people's visits reveal: after this place, one goes on to that one.
        self.sequel = {venue: self._neighbour(venue, chance) for venue in self.venues}

    def _neighbour(self, venue: Venue, chance: random.Random) -> Venue:
        others = [
            other for other in self.venues if other.place.category not in ("Office", venue.place.category)
        ]
        return chance.choice(sorted(others, key=lambda other: abs(other.position - venue.position))[:25])


def _plots(district: District, chance: random.Random) -> list[complex]:
    """Positions along a district's streets, denser towards its centre."""
    frontages = [complex(x, y) / 2 for x in range(-12, 13) for y in range(-12, 13) if (x + y) % 2]
    frontages.sort(key=lambda plot: abs(plot) + 7 * chance.random())
    turn = cmath.rect(BLOCK_KM * 1.4, district.tilt)
    return [district.centre + plot * turn for plot in frontages[:PLACES_PER_DISTRICT]]


def to_degrees(position: complex) -> tuple[float, float]:
    east = position.real / math.cos(math.radians(CENTRE_LAT))
    return round(CENTRE_LAT + position.imag / KM_PER_DEGREE, 6), round(CENTRE_LON + east / KM_PER_DEGREE, 6)
