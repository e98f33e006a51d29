"""Slow work, kept off the thread that draws."""

import logging
import threading
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from typing import TypeVar

from kivy.clock import mainthread

from hushmove import HushmoveError

T = TypeVar("T")
logger = logging.getLogger(__name__)


class Worker:
    """Runs jobs in order on one thread, and reports each outcome on Kivy's."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        # Unlike an executor's, a daemon thread cannot keep the process alive to finish reading a huge file.
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[], T], done: Callable[[T], None], failed: Callable[[str], None]) -> None:
        def attempt() -> None:
            try:
                result = job()
            except Exception as error:
                mainthread(failed)(explain(error))
            else:
                mainthread(done)(result)

        self._jobs.put(attempt)

    def stop(self) -> None:
        """Ends the thread after the jobs submitted so far."""
        self._jobs.put(None)

    def ended(self, within: float) -> bool:
        self._thread.join(within)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while job := self._jobs.get():
            job()


def explain(error: Exception) -> str:
    if isinstance(error, HushmoveError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    # Any other message might quote a visit, so only the type and the stack are told.
    logger.error("%s in\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"Something unexpected went wrong ({type(error).__name__})."
