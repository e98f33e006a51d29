"""Shows places on a terminal. Their names come from other people's files."""

import sys
import unicodedata
from collections.abc import Sequence

from hushmove import Visit
from hushmove.catalogue import Catalogue

# Controls, line breaks, and the marks that reorder the text around them.
_HARMFUL_CATEGORIES = frozenset({"Cc", "Cs", "Zl", "Zp"})
_REORDERING = frozenset({"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"})


def printable(text: str) -> str:
    """Writes out as an escape whatever a terminal would obey or could not encode."""
    harmless = "".join(ascii(letter)[1:-1] if _is_harmful(letter) else letter for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return harmless.encode(encoding, "backslashreplace").decode(encoding)


def describe_place(id: str, catalogue: Catalogue, visits: Sequence[Visit]) -> str:
    if place := catalogue.get(id):
        label = place.name or place.category
        return printable(f"{label} ({id})" if label and label != id else id)
    located = next((visit for visit in visits if visit.place == id and visit.lat is not None), None)
    return printable(id) + (f" at {located.lat:.5f}, {located.lon:.5f}" if located else "")


def _is_harmful(letter: str) -> bool:
    return (
        unicodedata.category(letter) in _HARMFUL_CATEGORIES
        or unicodedata.bidirectional(letter) in _REORDERING
    )
