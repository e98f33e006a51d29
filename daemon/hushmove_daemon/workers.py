"""Runs the arithmetic away from the event loop: in worker processes, or in threads if there are none."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Collection, Hashable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar

from hushmove.core import Shape
from hushmove.wire import Refusal, RefusedError
from hushmove_daemon import ONE_THREAD
from hushmove_daemon.logs import log

# Enough that a step need not wait behind a full request.
_THREADS = 4
# Roughly what each shape costs, for spreading work.
_WEIGHTS = {Shape.STEP: 1, Shape.FULL: 10}

# What this process keeps between calls: models, and exchanges in progress.
held: dict[Hashable, Any] = {}

P = ParamSpec("P")
T = TypeVar("T")


class Worker:
    """Every call made on one worker sees the same `held`."""

    def __init__(self, start: Callable[[], Executor]) -> None:
        self._start = start
        self._executor = start()
        self.jobs = 0

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        executor = self._executor
        try:
            return await asyncio.wrap_future(executor.submit(function, *args, **kwargs))
        except BrokenExecutor:
            if executor is self._executor:
                log.error("worker died; starting another")
                self._executor = self._start()
            raise RefusedError(Refusal.BUSY) from None

    async def hold(self, resources: ExitStack, key: Hashable, make: Callable[..., Any], *args: Any) -> None:
        """Makes a value in the worker, and keeps it in `held` until `resources` closes."""
        making = asyncio.ensure_future(self.call(_make, key, make, args))

        def release(_: object) -> None:
            if not making.cancelled() and not making.exception():
                self.drop(key)

        # If the caller gives up halfway, the value must still be dropped after it is made.
        resources.callback(making.add_done_callback, release)
        await asyncio.shield(making)

    def drop(self, key: Hashable) -> None:
        with suppress(RuntimeError):  # it has died or been closed, and holds nothing
            self._executor.submit(_drop, key)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


class InlineWorker(Worker):
    """The event loop itself, for calls so short that handing one over would cost the loop as much."""

    def __init__(self) -> None:
        super().__init__(Executor)

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return function(*args, **kwargs)

    def drop(self, key: Hashable) -> None:
        _drop(key)


class Workers:
    def __init__(self, processes: int) -> None:
        self._shared: dict[Hashable, Any] = {}
        threads = partial(ThreadPoolExecutor, _THREADS, "arithmetic")
        self._workers = [Worker(self._start_process) for _ in range(processes)] or [Worker(threads)]
        self.inline = InlineWorker()

    @contextmanager
    def least_busy(self, shape: Shape) -> Iterator[Worker]:
        worker = min(self._workers, key=lambda worker: worker.jobs)
        worker.jobs += _WEIGHTS[shape]
        try:
            yield worker
        finally:
            worker.jobs -= _WEIGHTS[shape]

    async def share(self, key: Hashable, value: Any) -> None:
        """Puts a value in every worker's `held`, now and after any restart."""
        if key not in self._shared:
            self._shared[key] = value
            await asyncio.gather(
                *(worker.call(_hold, {key: value}) for worker in [self.inline, *self._workers])
            )

    def keep_only(self, keys: Collection[Hashable]) -> None:
        for key in self._shared.keys() - keys:
            del self._shared[key]
            for worker in [self.inline, *self._workers]:
                worker.drop(key)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _start_process(self) -> Executor:
        os.environ.update(ONE_THREAD)
        # Forking would copy the daemon's keys, sockets and locks.
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin, (dict(self._shared),))


def _begin(shared: dict[Hashable, Any]) -> None:
    # The daemon decides when to stop: a worker must outlast its drain, and not outlive its death.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _hold(shared)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _hold(values: dict[Hashable, Any]) -> None:
    held.update(values)


def _make(key: Hashable, make: Callable[..., Any], args: tuple[Any, ...]) -> None:
    held[key] = make(*args)


def _drop(key: Hashable) -> None:
    held.pop(key, None)
