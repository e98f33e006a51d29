"""Positions from a phone. Each platform's module imports only on that platform."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Protocol

from hushmove import Fix

DENIED = "Hushmove may not use your precise location. Allow it in the phone's settings, or check in by hand."


class Location(Protocol):
    def start(self) -> None:
        """Asks for permission if it has not yet, then delivers fixes until stopped."""

    def stop(self) -> None: ...


LocationFactory = Callable[[Callable[[Fix], None], Callable[[str], None]], Location]
"""Takes where to send fixes and where to send a refusal. Either may be called from any thread."""


def local_fix(seconds: float, lat: float, lon: float, accuracy: float) -> Fix:
    """A fix on the phone's own clock, which needs no time-zone database."""
    return Fix(datetime.fromtimestamp(seconds, UTC).astimezone(), lat, lon, accuracy)
