"""Numbers, positions, ids and labels, however they are spelled."""

import math
import re
import unicodedata

from hushmove import InputError
from hushmove.visits import MAX_ID_LENGTH
from hushmove_tools.files.tally import Tally, UnreadableError, UnusableError

# What a whole-number id becomes in a column of floats: 12.0 or 1.2E+01.
FLOAT_ID = re.compile(r"\d+[.,]0+|\d(?:[.,]\d+)?E\+\d\d")

_BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"})
_MINUS_SIGNS = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}", "-"))
_DECIMAL = r"\d+(?:\.\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[-+(NSEW]?) ?(?P<degrees>{_DECIMAL}) ?"
    rf"(?:[°o] ?(?:(?P<minutes>{_DECIMAL}) ?['\u2032\u2019] ?"
    rf"(?:(?P<seconds>{_DECIMAL}) ?(?:\"|''|\u2032\u2032|\u201d))?)?)? ?(?P<after>[-)NSEW]?)",
    re.IGNORECASE,
)
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?E\+[1-9]\d")
_CELL_ERRORS = frozenset({"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"})
_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_VALUE = 100


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _BLANKS)


def tidy(text: str) -> str:
    """ASCII for typographic digits, signs and spaces. Empty if too long to be a number or a time."""
    if len(text) > _LONGEST_VALUE:
        return ""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS).split())


def number(value: object) -> float:
    """NaN if it is not one. No quantity read here reaches the thousands with a comma in it."""
    if isinstance(value, bool) or not isinstance(value, str | float | int):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.nan
    except ValueError:
        try:
            return float(tidy(str(value)).replace(",", "."))
        except ValueError:
            return math.nan


def position(lat: object, lon: object) -> tuple[float, float]:
    north, east = _degrees(lat, "N", "S"), _degrees(lon, "E", "W")
    if math.isnan(north) or math.isnan(east):
        if is_blank(lat) or is_blank(lon):
            raise UnusableError("with no position")
        raise UnreadableError("with a position that is not a number")
    if abs(north) > 90 or abs(east) > 180:
        raise UnreadableError("with a position out of range")
    if north == 0 and east == 0:
        raise UnusableError("at latitude 0, longitude 0")
    return north, east


def from_e7(value: object) -> object:
    """Degrees from Google's ten-millionths, whose negative values some exports write as unsigned."""
    scaled = number(value)
    if math.isnan(scaled):
        return value
    return (scaled - 2**32 if 2**31 <= scaled < 2**32 else scaled) / 1e7


def identifier(cell: str, what: str) -> str:
    if not cell or cell in _CELL_ERRORS:
        raise UnusableError(f"with no {what}")
    if len(cell) > MAX_ID_LENGTH:
        raise UnreadableError(f"with a {what} id over {MAX_ID_LENGTH} characters")
    if "E+" in cell and _ROUNDED_ID.fullmatch(cell):
        raise InputError(f"a spreadsheet has rounded the {what} id, as in 1.2E+17. Keep that column as text.")
    return _checked_text(cell)


def respelled(id: str) -> str:
    """The id as it probably was before a spreadsheet or a keyboard changed its spelling."""
    return f"{number(id):.15g}" if FLOAT_ID.fullmatch(id) else tidy(id)


def note_float_ids(count: int, tally: Tally) -> None:
    if count:
        tally.noted["with an id written as a float, kept as spelled (12.0 is not 12)"] = count


def label(cell: str) -> str | None:
    """A name or a category."""
    return unicodedata.normalize("NFC", _checked_text(cell)).replace("\xa0", " ") or None


def _checked_text(cell: str) -> str:
    if not cell.isascii() and _SURROGATE.search(cell):
        raise InputError("the text is not UTF-8. Save the file as CSV UTF-8.")
    return cell


def _degrees(value: object, positive: str, negative: str) -> float:
    plain = number(value)
    if not (math.isnan(plain) and isinstance(value, str)):
        return plain
    angle = _ANGLE.fullmatch(tidy(value).replace(",", "."))
    if angle is None:
        return math.nan
    minutes, seconds = float(angle["minutes"] or 0), float(angle["seconds"] or 0)
    signs = {"": 1, "+": 1, positive: 1, "-": -1, "()": -1, negative: -1}
    sign = signs.get((angle["before"] + angle["after"]).upper())
    if sign is None or max(minutes, seconds) > 60:
        return math.nan
    return sign * (float(angle["degrees"]) + minutes / 60 + seconds / 3600)
