"""Gives each time in a file its local offset, and refuses to take UTC for local time."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hushmove import InputError
from hushmove_tools.files.tally import Tally, UnreadableError
from hushmove_tools.files.times import ZERO_OFFSET, parse_offset
from hushmove_tools.files.values import is_blank, number, tidy

_REMEDY = "Name the local zone with --tz, such as --tz America/New_York."
_IN_UTC = f"the times are in UTC, and predictions need local time. {_REMEDY}"
_SECOND = timedelta(seconds=1)
_CLOCK_FACE = re.compile(r"[-+]?\d\d?:\d\d|[-+]\d\d[034][05]|0\d\d\d")


class Clock:
    def __init__(self, zone: tzinfo | None, tally: Tally) -> None:
        self._zone = zone
        self._tally = tally
        self._elsewhere = f"with a UTC offset that is not {zone}'s, kept as written"
        self._zero_offsets = False
        self._other_offsets = False

    def localize(self, time: datetime, stated: tzinfo | None = None) -> tuple[int, int]:
        """Unix seconds and the local offset in seconds. `stated` is a zone that the record gives apart."""
        written = time.tzinfo
        if stated is None and written is not None and time.utcoffset():
            self._other_offsets = True
            if self._zone and time.astimezone(self._zone).utcoffset() != time.utcoffset():
                self._tally.noted[self._elsewhere] += 1
        elif (zone := stated or self._zone) is not None:
            time = time.astimezone(zone) if written else time.replace(tzinfo=zone)
        elif written is ZERO_OFFSET:
            self._zero_offsets = True
        else:
            raise InputError(_IN_UTC if written else f"the times have no UTC offset. {_REMEDY}")
        return int(time.timestamp()), (time.utcoffset() or timedelta(0)) // _SECOND

    def check(self) -> None:
        """Call at the end: `+00:00` is local time only in a file that has other offsets too."""
        if self._zero_offsets and not self._other_offsets:
            raise InputError(_IN_UTC)


def as_utc(time: datetime) -> datetime:
    """For a format whose unmarked times are UTC."""
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def local_time(utc: int, offset: int) -> datetime:
    return datetime.fromtimestamp(utc, fixed_zone(offset))


@lru_cache(maxsize=256)
def fixed_zone(offset: int) -> timezone:
    return timezone(offset * _SECOND)


def find_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"there is no time zone {name!r} here. Use a name such as America/New_York; "
            "a system with no zone database needs the `files` extra."
        ) from None


@lru_cache(maxsize=256)
def stated_zone(cell: str) -> tzinfo | None:
    """From a zone's name, `-04:00`, or a count of hours, minutes or seconds, whose ranges do not overlap."""
    text = tidy(cell)
    if is_blank(text) or text.upper() in ("UTC", "GMT", "Z"):
        return None
    text = text.removeprefix("UTC").removeprefix("GMT")
    try:
        if text[:1].isalpha():
            return find_zone(text)
        if _CLOCK_FACE.fullmatch(text):
            return parse_offset(text)
    except ValueError:
        raise UnreadableError("with an unknown time zone") from None
    count = number(text)
    for unit in (3600, 60, 1):
        if abs(count * unit) <= 14 * 3600 and count * unit % 900 == 0:
            return fixed_zone(int(count * unit))
    raise UnreadableError("with an unknown time zone")
