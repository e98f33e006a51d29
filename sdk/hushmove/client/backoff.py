"""Staying away from a daemon that has asked for a pause."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hushmove.client.deadline import Deadline
from hushmove.wire import RefusedError

_WORTH_WAITING = 1.5
_LONGEST_DOUBLING = 60.0


class Backoff:
    """A short pause is waited out. During a long one, calls fail at once and send nothing."""

    def __init__(self) -> None:
        self._until = self._pause = 0.0
        self._refused: RefusedError | None = None

    def wait(self, deadline: Deadline) -> None:
        if self._refused and self._until - time.monotonic() > min(_WORTH_WAITING, deadline.left() / 2):
            raise RefusedError(self._refused.refusal, self._refused.retry_after)
        deadline.sleep_until(self._until)

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            yield
        except RefusedError as refused:
            if refused.retry_after:
                self._pause = max(refused.retry_after, min(2 * self._pause, _LONGEST_DOUBLING))
                # Jitter keeps devices that were refused together from coming back together.
                self._until = time.monotonic() + self._pause + random.uniform(0, min(self._pause, 60) / 4)
                self._refused = refused
            raise
        self._pause, self._refused = 0.0, None
