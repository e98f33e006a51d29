"""Wrenmouth, a simulated town for the demo. Every place and person in it is invented.

`python -m hushmove_tools.city` trains its model again.
"""

from collections.abc import Iterator
from pathlib import Path

from hushmove import Visit
from hushmove_tools.city.life import Life
from hushmove_tools.city.town import Town

__all__ = ["MODEL", "NAME", "population", "resident"]

NAME = "Wrenmouth (simulated)"
MODEL = Path(__file__).with_name("wrenmouth.model")


def resident() -> list[Visit]:
    """Some weeks of one person whom the model never saw, oldest first. Home is a personal place."""
    return Life(Town(), "resident", home="Home").visits(days=26, until_hour=13)


def population(people: int = 800, days: int = 28) -> Iterator[tuple[str, list[Visit]]]:
    """Each person's id and visits. With the defaults, these are whom the model is trained on."""
    town = Town()
    for number in range(1, people + 1):
        yield f"person-{number}", Life(town, f"person-{number}", home=f"home-{number}").visits(days)
