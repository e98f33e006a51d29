"""How long a call may still take, and whether it has been cancelled."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from hushmove.errors import CallCancelledError, UnavailableError

_POLL = 0.05  # how soon a waiting call notices that it is cancelled

task_cancelled: ContextVar[threading.Event | None] = ContextVar("task_cancelled", default=None)
"""Set by AsyncClient for each call, so that cancelling a task ends that call alone."""


@dataclass(frozen=True)
class Deadline:
    end: float
    signals: tuple[threading.Event, ...] = ()

    @classmethod
    def after(cls, seconds: float, cancelled: threading.Event) -> "Deadline":
        return cls(time.monotonic() + seconds, tuple(filter(None, (cancelled, task_cancelled.get()))))

    def left(self) -> float:
        """Seconds, more than 0."""
        if any(signal.is_set() for signal in self.signals):
            raise CallCancelledError("The call was cancelled.")
        seconds = self.end - time.monotonic()
        if seconds <= 0:
            raise UnavailableError("The request timed out. Check the network, or raise the client's timeout.")
        return seconds

    def halved(self) -> "Deadline":
        return Deadline(self.end - self.left() / 2, self.signals)

    def wait(self, ready: Callable[[float], object]) -> None:
        """Until `ready(seconds)`, which may block for that long, is true."""
        while not ready(min(self.left(), _POLL)):
            pass

    def sleep_until(self, moment: float) -> None:
        while (seconds := moment - time.monotonic()) > 0:
            time.sleep(min(seconds, self.left(), _POLL))

    @contextmanager
    def holding(self, lock: threading.Lock) -> Iterator[None]:
        self.wait(lambda seconds: lock.acquire(timeout=seconds))
        try:
            yield
        finally:
            lock.release()
