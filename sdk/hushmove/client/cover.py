"""Cover: a request at fixed times, whatever the visits, so that the times say nothing."""

import threading
import time
from collections.abc import Callable

from hushmove.errors import CallCancelledError, HushmoveError, StateError, UnavailableError

LEAD = 2.0
"""Seconds set aside before each request for reading the visits."""


class Cover:
    """Calls `request(moment, stopped)` once a period. It reads the visits, and then sends nothing until
    `moment`, since how long the reading takes depends on them.
    """

    def __init__(self, period: float, request: Callable[[float, threading.Event], None]) -> None:
        self._period, self._request = period, request
        self._failure: HushmoveError | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="hushmove cover", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def excuse(self) -> UnavailableError:
        """Why there is no answer for the latest visits."""
        return UnavailableError(str(self._failure or "Cover is on, and its next request is not due yet."))

    def check(self) -> None:
        """Raises a bad certificate or a broken protocol that the last request met."""
        if self._failure and not isinstance(
            self._failure, UnavailableError | StateError | CallCancelledError
        ):
            raise self._failure

    def _run(self) -> None:
        start = due = time.monotonic()
        while not self._stopped.wait(min(due - time.monotonic(), threading.TIMEOUT_MAX)):
            try:
                self._request(due + min(LEAD, self._period / 4), self._stopped)
                self._failure = None
            except HushmoveError as error:
                self._failure = error
            # A request that overran skips its turns, and does not shift the later ones.
            due = start + ((time.monotonic() - start) // self._period + 1) * self._period
