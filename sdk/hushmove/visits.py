"""Places, and visits to them."""

from dataclasses import dataclass
from datetime import datetime
from numbers import Real

from hushmove.errors import InputError

MAX_ID_LENGTH = 256


def check_position(lat: float | None, lon: float | None) -> None:
    if lat is None and lon is None:
        return
    if not (isinstance(lat, Real) and isinstance(lon, Real) and abs(lat) <= 90 and abs(lon) <= 180):
        raise InputError("A position needs both lat (-90 to 90) and lon (-180 to 180), as numbers.")


def check_time(time: datetime) -> None:
    if not isinstance(time, datetime):
        raise InputError(f"A time must be a datetime, not {type(time).__name__}.")
    if time.utcoffset() is None:
        raise InputError("A time needs its local UTC offset; for this device's zone, use time.astimezone().")


def check_place_id(place: str) -> None:
    if not isinstance(place, str):
        raise InputError(f"A place id must be a string, not {type(place).__name__}.")
    if not 0 < len(place) <= MAX_ID_LENGTH or any("\ud800" <= letter <= "\udfff" for letter in place):
        raise InputError(f"A place id must be 1 to {MAX_ID_LENGTH} characters of valid Unicode.")


class Private:
    """A record whose repr names its fields and withholds their values, which could reach a log."""

    __slots__: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}=<hidden>' for name in self.__slots__)})"


@dataclass(frozen=True, slots=True, repr=False)
class Place(Private):
    """A place in the catalogue, or a personal one."""

    id: str
    name: str | None = None
    lat: float | None = None
    lon: float | None = None
    category: str | None = None


@dataclass(frozen=True, slots=True, repr=False)
class Visit(Private):
    """An arrival at a place, in local time. `lat` and `lon` locate a place outside the catalogue."""

    place: str
    time: datetime
    lat: float | None = None
    lon: float | None = None

    def __post_init__(self) -> None:
        check_place_id(self.place)
        check_time(self.time)
        check_position(self.lat, self.lon)


@dataclass(frozen=True, slots=True, repr=False)
class Guess(Private):
    """A place where the user may go next."""

    place: str
    probability: float
