"""One simulated person: a routine, favourites that grow with each visit, and some curiosity."""

import cmath
import math
import random
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

from hushmove import Visit
from hushmove_tools.city.town import DISTRICTS, Town, Venue, to_degrees

FIRST_MONDAY = datetime(2025, 5, 5, tzinfo=timezone(timedelta(hours=-1)))
FOLLOWS_LORE = 0.2

# The hour of each stop, its usual probability, and the categories that it may be.
WEEKDAY = (
    (7.9, 0.6, ("Café", "Bakery")),
    (8.9, 1.0, ("Office",)),
    (12.5, 0.65, ("Restaurant", "Café", "Park")),
    (13.6, 0.7, ("Office",)),
    (17.6, 0.55, ("Gym", "Market", "Shop")),
    (19.3, 0.35, ("Pub", "Restaurant", "Culture")),
)
WEEKEND = (
    (9.6, 0.6, ("Bakery", "Café", "Gym")),
    (11.2, 0.7, ("Market", "Park", "Shop")),
    (13.2, 0.5, ("Restaurant", "Café")),
    (15.4, 0.6, ("Park", "Culture", "Shop")),
    (19.4, 0.55, ("Pub", "Restaurant", "Culture")),
)


class Life:
    def __init__(self, town: Town, seed: str, home: str) -> None:
        self._town, self._home_id = town, home
        self._chance = chance = random.Random(seed)
        self._home = chance.choice(DISTRICTS).centre + cmath.rect(
            chance.uniform(0.5, 1), chance.uniform(0, math.tau)
        )
        self._curiosity = chance.uniform(0.5, 2.5)
        self._taste = {category: chance.lognormvariate(0, 0.8) for category in town.by_category}
        self._been: Counter[Venue] = Counter()
        self._office = chance.choice(town.by_category["Office"])

    def visits(self, days: int, until_hour: float = 24) -> list[Visit]:
        """`until_hour` cuts the last day short."""
        end = FIRST_MONDAY + timedelta(days=days - 1, hours=until_hour)
        return [visit for day in range(days) for visit in self._day(day) if visit.time < end]

    def _day(self, day: int) -> Iterator[Visit]:
        def at(hour: float) -> datetime:
            return FIRST_MONDAY + timedelta(days=day, minutes=round(60 * hour))

        chance, here, hour = self._chance, None, 9.0
        for usual_hour, probability, categories in WEEKEND if day % 7 >= 5 else WEEKDAY:
            if chance.random() >= probability or (venue := self._choose(categories, here)) is here:
                continue
            here, hour = venue, usual_hour + chance.uniform(-0.25, 0.25)
            self._been[venue] += 1
            yield Visit(venue.place.id, at(hour))
            if venue is not self._office and chance.random() < FOLLOWS_LORE:
                here, hour = self._town.sequel[venue], hour + 0.4
                yield Visit(here.place.id, at(hour))
        yield Visit(self._home_id, at(max(hour, 16.5) + chance.uniform(1.2, 2.6)), *to_degrees(self._home))

    def _choose(self, categories: tuple[str, ...], here: Venue | None) -> Venue:
        (category,) = self._chance.choices(categories, [self._taste[name] for name in categories])
        if category == "Office":
            return self._office
        venues, start = self._town.by_category[category], here.position if here else self._home
        nearness = [(abs(venue.position - start) + 0.25) ** -2.5 for venue in venues]
        draw = [venue.appeal * near for venue, near in zip(venues, nearness, strict=True)]
        habit = [self._been[venue] * min(1, near) for venue, near in zip(venues, nearness, strict=True)]
        explores = self._chance.random() * (self._curiosity + sum(habit)) <= self._curiosity
        return self._chance.choices(venues, draw if explores else habit)[0]
