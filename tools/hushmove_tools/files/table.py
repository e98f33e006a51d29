"""Finds the separator and the header of a delimited table, and gives its rows by meaning."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from hushmove import InputError
from hushmove_tools.files import values
from hushmove_tools.files.clock import as_utc, stated_zone
from hushmove_tools.files.columns import NAMES, Layout, Names, find_columns, says_utc
from hushmove_tools.files.opening import read_lines
from hushmove_tools.files.tally import Tally, UnusableError
from hushmove_tools.files.times import TimeParser

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = "\t,;| "
HEAD_LINES = 100

Row = dict[str, str]
T = TypeVar("T")

_TIME_ALONE = re.compile(r"\d\d?:\d\d(?!.*\d{4}$)|\d\d?:\d\d[\d:.]* ?[-+]\d{4}$")
_LATIN1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


class Kind(NamedTuple):
    """A kind of table. A header is one if it has all the columns of any entry in `needs`."""

    needs: tuple[tuple[str, ...], ...]
    layouts: tuple[Layout, ...] = ()
    names: Names = NAMES


class _Start(NamedTuple):
    separator: str
    lines_before: int
    header: Sequence[str]
    columns: dict[str, int]
    layout: Layout | None = None


class Table:
    def __init__(self, path: Path, kind: Kind) -> None:
        self._path = path
        head = list(islice(read_lines(path), HEAD_LINES))
        self._start = _find_header(head, kind) or _find_layout(head, kind) or _refuse(head, kind)
        titles = {meaning: self._start.header[index] for meaning, index in self._start.columns.items()}
        self._in_utc = bool(self._start.layout) or says_utc(titles.get("time", "") + titles.get("date", ""))
        self._in_e7 = titles.get("lat", "").lower().endswith("e7")
        self._times = TimeParser(lambda: (_time_text(row) for _, row in self._rows()))

    def read(self, convert: Callable[[Row], T], tally: Tally) -> Iterator[T]:
        """Converts each row, counting those that cannot be used."""
        for line, row in self._rows():
            try:
                yield convert(row)
            except UnusableError as error:
                tally.skip(error, f"line {line}")
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None

    def time(self, row: Row) -> tuple[datetime, tzinfo | None]:
        """The time as written, and the zone if it has a column of its own."""
        time = self._times.parse(_time_text(row))
        return as_utc(time) if self._in_utc else time, stated_zone(row["zone"]) if "zone" in row else None

    def position(self, row: Row) -> tuple[float, float]:
        lat, lon = row.get("lat"), row.get("lon")
        if self._in_e7:
            return values.position(values.from_e7(lat), values.from_e7(lon))
        return values.position(lat, lon)

    def optional_position(self, row: Row, tally: Tally) -> tuple[float, float] | tuple[None, None]:
        if row.get("lat") or row.get("lon"):
            try:
                return self.position(row)
            except UnusableError as error:
                tally.noted[f"{error}, kept but not located"] += 1
        return None, None

    def _rows(self) -> Iterator[tuple[int, Row]]:
        separator, before, header, columns, layout = self._start
        lines: Iterable[str] = islice(read_lines(self._path), before, None)
        if layout and layout.latin1:
            lines = (line if line.isascii() else line.translate(_LATIN1) for line in lines)
        reader = _reader(lines, separator)
        line, width = before + 1, 0
        try:
            for cells in reader:
                if "".join(cells).strip() and cells != header:
                    # Some programs end every row but the header with a separator.
                    width = width or len(header) + (len(cells) == len(header) + 1)
                    if len(cells) != len(header):
                        cells = _fit(cells, len(header), width, line)
                    yield line, {meaning: cells[index].strip() for meaning, index in columns.items()}
                line = before + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"line {line}: a quotation mark is out of place, or a cell is far too long. "
                "Put the whole cell in quotes, and double those inside it."
            ) from None


def _fit(cells: list[str], named: int, width: int, line: int) -> list[str]:
    if len(cells) > width or "".join(cells[named:]).strip():
        raise InputError(
            f"line {line} has {len(cells)} fields but the table has {named} columns. Decimal commas, or a "
            "separator inside a name, do this: use decimal points, or put such cells in quotes."
        )
    return cells + [""] * (named - len(cells))


def _time_text(row: Row) -> str:
    time = row["time"]
    return f"{row['date']} {time}" if "date" in row and _TIME_ALONE.match(time) else time


def _reader(lines: Iterable[str], separator: str) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _splits(head: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each line of the head, split by each separator."""
    for index, line in enumerate(head):
        for separator in SEPARATORS:
            try:
                yield index, separator, next(_reader([line], separator))
            except csv.Error:
                continue


def _find_header(head: list[str], kind: Kind) -> _Start | None:
    # Spaces come last: a title such as "Visits by time and place" would pass for a header.
    for index, separator, cells in sorted(_splits(head), key=lambda split: split[1] == " "):
        found = find_columns(cells, kind.names)
        if any(found.keys() >= set(needed) for needed in kind.needs) and not _is_prose(
            separator, cells, found
        ):
            for meaning, places in found.items():
                if len(places) > 1:
                    raise InputError(f"line {index + 1} names the {meaning} column twice. Remove one.")
            return _Start(separator, index + 1, cells, {meaning: at[0] for meaning, at in found.items()})
    return None


def _is_prose(separator: str, cells: list[str], found: dict[str, list[int]]) -> bool:
    return separator == " " and len(found) < len(cells) - 1


def _find_layout(head: list[str], kind: Kind) -> _Start | None:
    for layout in kind.layouts:
        columns = {meaning: index for index, meaning in enumerate(layout.columns) if meaning}
        for separator in SEPARATORS:
            rows = [
                (index, {meaning: cells[at].strip() for meaning, at in columns.items()})
                for index, used, cells in _splits(head)
                if used == separator and len(cells) >= len(layout.columns) and _is_full(cells, layout)
            ]
            # A first row with no digit is a header that we do not know, so the order is unknown too.
            if any(_fits_layout(row) for _, row in rows) and re.search(r"\d", "".join(rows[0][1].values())):
                return _Start(separator, rows[0][0], layout.columns, columns, layout)
    return None


def _is_full(cells: list[str], layout: Layout) -> bool:
    width = len(layout.columns)
    return bool(cells[width - 1].strip()) and not "".join(cells[width:]).strip()


def _fits_layout(row: Row) -> bool:
    try:
        values.position(row["lat"], row["lon"])
        TimeParser().parse(_time_text(row))
    except UnusableError:
        return False
    except InputError:
        pass  # A date, whose order the whole column may settle.
    return True


def _refuse(head: list[str], kind: Kind) -> _Start:
    wanted = " or ".join(f"`{','.join(needed)}`" for needed in kind.needs)
    headers = [find_columns(cells, kind.names) for _, separator, cells in _splits(head) if separator != " "]
    lacks = (
        [name for name in needed if name not in found] for found in headers if found for needed in kind.needs
    )
    if missing := min(lacks, key=len, default=None):
        raise InputError(f"the header has no {' or '.join(missing)} column. It needs {wanted}.")
    raise InputError(f"the format is not recognised. A table needs a header row with {wanted}.")
