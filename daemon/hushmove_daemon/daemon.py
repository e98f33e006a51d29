"""A daemon's life: start, report health, keep house, reload on SIGHUP, and drain on SIGTERM."""

import asyncio
import gc
import os
import resource
import signal
import sys
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from http import HTTPStatus
from typing import Any, TypeVar

from prometheus_client import generate_latest
from websockets import Request, Response
from websockets.asyncio.server import ServerConnection, serve

from hushmove import InputError
from hushmove.wire import Refusal, RefusedError
from hushmove_daemon.certificates import is_due
from hushmove_daemon.config import Address, DaemonConfig
from hushmove_daemon.database import POOL_SIZE, StoreError
from hushmove_daemon.door import Door, Endpoint
from hushmove_daemon.logs import SILENT, configure_logs, log
from hushmove_daemon.metrics import Metrics
from hushmove_daemon.tls import Tls
from hushmove_daemon.workers import Workers

HOUSEKEEPING_SECONDS = 2
_STORE_SECONDS = 8

T = TypeVar("T")


class Daemon(ABC):
    role: str

    def __init__(self, config: DaemonConfig, tls: Tls) -> None:
        self._config = config
        self.tls = tls
        self.metrics = Metrics()
        self.workers = Workers(config.workers)
        self.cleanup = AsyncExitStack()
        self._store_threads = ThreadPoolExecutor(POOL_SIZE, "store")
        self._store_works = True
        self._stopping = asyncio.Event()
        self._reload_wanted = asyncio.Event()
        self.metrics.ready.set_function(lambda: self.unready_reason() is None)
        self.metrics.certificate_expiry.set_function(lambda: tls.expires.timestamp())

    @abstractmethod
    async def start(self) -> Mapping[str, Endpoint]:
        """Begins this daemon's own work, and gives its endpoints by path."""

    @abstractmethod
    def is_linked(self) -> bool: ...

    @abstractmethod
    async def keep_house(self) -> None:
        """Runs every few seconds. It must use the store, so that readiness follows the store's health."""

    @abstractmethod
    async def reload(self) -> None:
        """Reads files again. If it raises, the daemon carries on as it was."""

    async def finish(self) -> None:  # noqa: B027
        """Completes work in progress other than devices' requests, during the drain."""

    def run(self, *, supervised: bool = False) -> None:
        """Serves until told to stop. A supervised daemon also stops when its standard input closes."""
        configure_logs(self.role)
        # By default a thread of arithmetic may keep the event loop waiting for 5 ms at each turn.
        sys.setswitchinterval(0.001)
        with suppress(ValueError, OSError):  # the usual soft limit, 1024 files, is less than a full lobby
            resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        asyncio.run(self._serve(supervised))

    def unready_reason(self) -> str | None:
        if self._stopping.is_set():
            return "draining"
        if not self._store_works:
            return "the database cannot be used"
        return None if self.is_linked() else "no link to the other party"

    async def in_store(self, function: Callable[..., T], *args: Any) -> T:
        """Calls a store off the event loop. If the database fails, the caller is refused as busy."""
        try:
            async with asyncio.timeout(_STORE_SECONDS):
                result = await asyncio.wrap_future(self._store_threads.submit(function, *args))
        except (StoreError, TimeoutError) as error:
            if self._store_works:
                log.error("database failed", error=error)
            self._store_works = False
            raise RefusedError(Refusal.BUSY) from None
        if not self._store_works:
            log.info("database is back")
        self._store_works = True
        return result

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs until the drain is over. If it fails, the daemon stops rather than limp on."""
        task = self._tasks.create_task(work)
        self.cleanup.callback(task.cancel)

    async def bind(self, key: str, address: Address, opening: Awaitable[T]) -> T:
        try:
            return await opening
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise InputError(f"Cannot listen on {address} (`{key}`): {cause}.") from None

    async def _serve(self, supervised: bool) -> None:
        self._watch_signals(supervised)
        try:
            async with asyncio.TaskGroup() as self._tasks, self.cleanup:
                self.cleanup.callback(self.workers.close)
                door = await self._open()
                gc.freeze()  # or each full collection would walk every module and model, and stall requests
                log.info("listening", address=str(self._config.listen), workers=self._config.workers)
                await self._stopping.wait()
                await self._drain(door)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        log.info("stopped")

    async def _open(self) -> Door:
        config = self._config
        door = Door(await self.start(), self._probe, config.limits, self.metrics)
        if config.monitor:
            monitor = serve(
                _unreachable,
                *config.monitor,
                process_request=self._monitor,
                logger=SILENT,
                server_header=None,
            )
            self.cleanup.callback((await self.bind("monitor", config.monitor, monitor)).close)
        await self.bind("listen", config.listen, door.open(config.listen, self.tls.devices))
        self.in_background(self._keep_house_forever())
        self.in_background(self._reload_on_request())
        self._warn_of_expiry()
        return door

    def _watch_signals(self, supervised: bool) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, self._stopping.set)
        loop.add_signal_handler(signal.SIGINT, self._stopping.set)
        loop.add_signal_handler(signal.SIGHUP, self._reload_wanted.set)
        if supervised:
            # The supervisor has died, so nobody is left to drain for.
            loop.add_reader(sys.stdin.fileno(), os._exit, 1)

    async def _drain(self, door: Door) -> None:
        log.info("draining")
        with suppress(TimeoutError):
            async with asyncio.timeout(self._config.limits.drain_seconds):
                await door.drain()
                await self.finish()

    async def _keep_house_forever(self) -> None:
        while True:
            await asyncio.sleep(HOUSEKEEPING_SECONDS)
            with suppress(RefusedError):
                await self.keep_house()

    async def _reload_on_request(self) -> None:
        while await self._reload_wanted.wait():
            self._reload_wanted.clear()
            try:
                self.tls.reload()
                await self.reload()
            except Exception as error:
                log.error("reload failed; serving as before", error=error)
            else:
                log.info("reloaded")
            self._warn_of_expiry()

    def _warn_of_expiry(self) -> None:
        if is_due(self.tls.expires):
            log.warning("a certificate needs renewal", expires=self.tls.expires.isoformat())

    def _probe(self, connection: ServerConnection, request: Request) -> Response | None:
        if request.path not in ("/healthz", "/readyz"):
            return None
        if request.path == "/readyz" and (reason := self.unready_reason()):
            return connection.respond(HTTPStatus.SERVICE_UNAVAILABLE, f"{reason}\n")
        return connection.respond(HTTPStatus.OK, "ok\n")

    def _monitor(self, connection: ServerConnection, request: Request) -> Response:
        if request.path == "/metrics":
            return connection.respond(HTTPStatus.OK, generate_latest(self.metrics.registry).decode())
        return self._probe(connection, request) or connection.respond(HTTPStatus.NOT_FOUND, "Not found.\n")


async def _unreachable(_: ServerConnection) -> None:
    raise AssertionError("The monitor answers every request before any upgrade.")
