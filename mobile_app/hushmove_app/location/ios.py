"""Core Location, through plyer, which shows the permission prompt when it starts."""

import time
from collections.abc import Callable

from plyer import gps

from hushmove import Fix
from hushmove_app.location import DENIED, local_fix


class IosLocation:
    def __init__(self, on_fix: Callable[[Fix], None], on_refusal: Callable[[str], None]) -> None:
        self._on_fix, self._on_refusal = on_fix, on_refusal
        gps.configure(on_location=self._located, on_status=self._authorised)

    def start(self) -> None:
        gps.start()

    def stop(self) -> None:
        gps.stop()

    def _located(self, lat: float, lon: float, accuracy: float, **motion: float) -> None:
        if accuracy >= 0:  # Core Location's sign that the position is valid.
            self._on_fix(local_fix(time.time(), lat, lon, accuracy))

    def _authorised(self, kind: str, status: str) -> None:
        # `kind` misleads: it is "provider-disabled" while the prompt is up, and "-enabled" if restricted.
        if status.endswith(("denied", "restricted")):
            self._on_refusal(DENIED)
