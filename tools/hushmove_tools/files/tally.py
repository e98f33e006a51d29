"""Counts what a reader leaves out. Reasons name a cause, never a value from the file."""

import sys
from collections import Counter
from pathlib import Path

from hushmove import InputError
from hushmove_tools.files.opening import MAX_RECORDS


class UnusableError(Exception):
    """One record cannot be used, as happens in any export. The message is the reason that is counted."""


class UnreadableError(UnusableError):
    """A value is there but makes no sense. If most are like this, the file is being misread."""


class Tally:
    """`skipped` counts records by reason; `noted` counts oddities in records that were kept."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.skipped: Counter[str] = Counter()
        self.noted: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._unreadable = 0

    def skip(self, error: UnusableError, where: str) -> None:
        self.skipped[str(error)] += 1
        self._first.setdefault(str(error), where)
        self._unreadable += isinstance(error, UnreadableError)
        check_count(self.skipped[str(error)])

    def check(self, kept: int, what: str) -> None:
        """Refuses a file that gave nothing, or more nonsense than sense."""
        if not kept and not self.skipped:
            raise InputError(f"it holds no {what}. Check the export.")
        if not kept:
            raise InputError(f"it holds no usable {what}: {self._reasons()}. Check the export.")
        if self._unreadable > kept:
            raise InputError(
                f"most records cannot be read: {self._reasons()}. "
                "Write times in ISO 8601 and positions in decimal degrees."
            )

    def remarks(self) -> list[str]:
        total = self.skipped.total()
        skipped = [f"skipped {count_of(total, 'record')}: {self._reasons()}."] if total else []
        return skipped + [f"{count_of(count, 'record')} {what}." for what, count in self.noted.items()]

    def report(self) -> None:
        for remark in self.remarks():
            print(f"{self.path}: {remark}", file=sys.stderr)

    def _reasons(self) -> str:
        return ", ".join(
            f"{count:,} {reason}" + (f" (first at {self._first[reason]})" if reason in self._first else "")
            for reason, count in self.skipped.most_common()
        )


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def check_count(count: int) -> None:
    if count > MAX_RECORDS:
        raise InputError(f"it holds more than {MAX_RECORDS:,} records. Export a shorter period.")
