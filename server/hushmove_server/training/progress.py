"""Progress bars, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], label: str, unit: str = "user") -> "tqdm[T]":
    # In a log file, each redraw stays.
    return tqdm(items, label.ljust(9), unit=unit, mininterval=0.1 if sys.stderr.isatty() else 10)
