"""Times, however they are spelled. `clock.py` then makes them local."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property

from hushmove import InputError
from hushmove_tools.files.tally import UnreadableError, UnusableError
from hushmove_tools.files.values import is_blank, number, tidy

# Outside these years a clock was unset. The span also tells Unix seconds from milliseconds.
FIRST_YEAR, LAST_YEAR = 1990, 2099
_UNIX_SPAN = tuple(datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (FIRST_YEAR, LAST_YEAR + 1))
_SPREADSHEET_DAYS = (32874, 73051)

# Written `+00:00`: UTC from most programs, but local time in a London winter.
ZERO_OFFSET = timezone(timedelta(0), "+00:00")

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[-+]\d\d:\d\d)?")
_TIME_OF_DAY = re.compile(
    r"(?:^|(?<=[ t_,]))(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?P<utc>z|utc|gmt))?(?: ?(?P<offset>[-+]\d\d?(?::?\d\d)?)(?: [a-z]{3,5}\b)?)?"
)
_COMPACT = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d)(\d\d)(\d\d)?(?=$|z|[-+]\d)")
_ROUNDED = re.compile(r"\d(?:[.,]\d{1,5})?e\+\d\d")
_OFFSET = re.compile(r"([-+]?)(\d\d?)(?::?([0-5]\d))?")
_COMMENT = re.compile(r"\[.*\]$|\(.*\)$")
_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b|(?<=\d)(?:st|nd|rd|th|t)\b")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: at for at, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}


class TimeParser:
    """Reads one file's times. `column` lists them all, should 03/04/2026 need the others to settle it."""

    def __init__(self, column: Callable[[], Iterable[str]] = tuple) -> None:
        self._column = column

    def parse(self, value: object) -> datetime:
        """Naive if no zone is written; otherwise in UTC, ZERO_OFFSET or the offset written."""
        try:
            if isinstance(value, str) and _ISO.fullmatch(value):
                time = datetime.fromisoformat(value)
                if time.tzinfo is UTC and value[-1] != "Z":
                    time = time.replace(tzinfo=ZERO_OFFSET)
            elif is_blank(value):
                raise UnusableError("with no time")
            else:
                time = _unix(value) or self._spelled(_plain(str(value)))
        except ValueError as error:
            if isinstance(error, InputError):
                raise
            raise UnreadableError("with a time in no known spelling") from None
        if not FIRST_YEAR <= time.year <= LAST_YEAR:
            raise UnusableError(f"with a time outside {FIRST_YEAR} to {LAST_YEAR}")
        return time

    def _spelled(self, text: str) -> datetime:
        clock, date = _split(text)
        if clock is None:
            raise UnreadableError("with no readable time of day")
        hour = int(clock["hour"])
        if clock["half"]:
            if hour > 12:
                raise ValueError
            hour = hour % 12 + 12 * (clock["half"] == "p")
        zone = parse_offset(clock["offset"]) if clock["offset"] else None
        if clock["utc"] and zone in (None, UTC):
            zone = UTC
        year, month, day = self._date(date)
        return datetime(year, month, day, hour, int(clock["minute"]), int(clock["second"] or 0), tzinfo=zone)

    def _date(self, text: str) -> tuple[int, int, int]:
        if match := _YEAR_LAST.fullmatch(text):
            first, second = int(match[1]), int(match[3])
            evident = match[2] == "." or first == second or max(first, second) > 12
            day_first = (match[2] == "." or first > 12) if evident else self._day_first
            return (_year(match[4]), second, first) if day_first else (_year(match[4]), first, second)
        words = re.findall(r"\d+|[^\W\d]+", text)
        months = [_MONTH_NUMBERS[word] for word in words if word in _MONTH_NUMBERS]
        if months:
            day, year = (word for word in words if word not in _MONTH_NUMBERS)
            (month,) = months
            return (_year(day), month, int(year)) if len(day) == 4 else (_year(year), month, int(day))
        year, month_number, day = (word for word in words if word not in "年月日")
        if len(year) != 4 or max(len(month_number), len(day)) > 2:
            raise ValueError
        return int(year), int(month_number), int(day)

    @cached_property
    def _day_first(self) -> bool:
        dates = (_YEAR_LAST.fullmatch(_split(_plain(cell))[1]) for cell in self._column())
        pairs = {(int(date[1]), int(date[3])) for date in dates if date and date[2] != "."}
        orders = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
        if len(orders) != 1:
            raise InputError("the dates could be day/month or month/day. Write them as year-month-day.")
        return orders.pop()


def parse_offset(text: str) -> timezone:
    """From `-04:00`, `-0400` or `-4`."""
    match = _OFFSET.fullmatch(text)
    if match is None or int(match[2]) > 14:
        raise ValueError
    span = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return timezone(-span if match[1] == "-" else span) if span else ZERO_OFFSET


def _unix(value: object) -> datetime | None:
    count = number(value)
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_SPAN[0] <= count / per_second < _UNIX_SPAN[1]:
            if isinstance(value, str) and _ROUNDED.fullmatch(value.lower()):
                raise UnreadableError("with a time that a spreadsheet rounded, as in 1.7E+12")
            return datetime.fromtimestamp(count / per_second, UTC)
    if _SPREADSHEET_DAYS[0] <= count < _SPREADSHEET_DAYS[1]:
        raise UnreadableError("with a spreadsheet's day number for a time (format the column as dates)")
    if count == 0:
        raise UnusableError("with no time")
    return None


def _plain(text: str) -> str:
    text = _COMMENT.sub("", tidy(text).lower().replace("(utc)", "utc"))
    return _COMPACT.sub(lambda match: "{}-{}-{} {}:{}:{}".format(*match.groups("00")), text)


def _split(text: str) -> tuple[re.Match[str] | None, str]:
    """The time of day with its zone, and the date that is left."""
    clock = _TIME_OF_DAY.search(text)
    date = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    return clock, _FILLER.sub("", date).strip(" ,_")


def _year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError
    return int(digits) if len(digits) == 4 else FIRST_YEAR + (int(digits) - FIRST_YEAR) % 100
