"""The port that devices dial: routes each upgrade, holds it to the limits, and turns errors into refusals."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from http import HTTPStatus

from websockets import CloseCode, ConnectionClosed, Request, Response
from websockets.asyncio.server import ServerConnection, serve

from hushmove import ProtocolError
from hushmove.wire import Refusal, RefusedError
from hushmove_daemon.config import Address, Limits
from hushmove_daemon.lobby import ROOM, Lobby
from hushmove_daemon.logs import SILENT, log
from hushmove_daemon.metrics import Metrics

_FRAGMENT = 1 << 18
_CONTROL_FRAME = 125  # the size limit covers close frames too


class Caller:
    """A device whose upgrade was accepted. Each flight has its own deadline."""

    def __init__(self, connection: ServerConnection, flight_seconds: float) -> None:
        self._connection = connection
        self._flight_seconds = flight_seconds

    async def receive(self) -> bytes:
        async with asyncio.timeout(self._flight_seconds):
            message = await self._connection.recv()
        if isinstance(message, str):
            raise ProtocolError("Messages must be binary.")
        return message

    async def send(self, message: bytes) -> None:
        # In fragments, a slow device holds a little of a large bundle in our buffers, not a copy of it all.
        view = memoryview(message)
        fragments = [view[start : start + _FRAGMENT] for start in range(0, len(view), _FRAGMENT)]
        async with asyncio.timeout(self._flight_seconds * (1 + (len(message) >> 20))):
            await self._connection.send(fragments if len(fragments) > 1 else message)


@dataclass(frozen=True, repr=False)
class Welcome:
    """What an endpoint gives for an upgrade that it accepts."""

    converse: Callable[[Caller], Awaitable[None]]
    headers: Mapping[str, str] = field(default_factory=dict)
    message_limit: int = _CONTROL_FRAME

    @classmethod
    def sending(cls, message: bytes) -> "Welcome":
        return cls(lambda caller: caller.send(message))


# An endpoint refuses by raising. What it puts on the stack is released however the connection ends.
Endpoint = Callable[[Request, ExitStack], Awaitable[Welcome]]
Probe = Callable[[ServerConnection, Request], Response | None]


class Door:
    def __init__(
        self, endpoints: Mapping[str, Endpoint], probe: Probe, limits: Limits, metrics: Metrics
    ) -> None:
        self._endpoints = endpoints
        self._probe = probe
        self._limits = limits
        self._metrics = metrics
        self._busy: set[ServerConnection] = set()
        self._welcomed: dict[ServerConnection, tuple[str, Welcome, ExitStack]] = {}
        metrics.connections.set_function(lambda: len(self._busy))

    async def open(self, address: Address, tls: ssl.SSLContext) -> None:
        self._lobby = Lobby(address, max(ROOM, self._limits.connections))
        self._server = await serve(
            self._converse,
            sock=self._lobby,
            ssl=tls,
            process_request=self._route,
            process_response=self._admit,
            compression=None,
            logger=SILENT,
            server_header=None,
            ping_interval=None,
            max_size=_CONTROL_FRAME,
            max_queue=1,
            backlog=ROOM,
            ssl_handshake_timeout=self._limits.handshake_seconds,
            open_timeout=2 * self._limits.handshake_seconds,  # for the request, and then for its admission
            close_timeout=self._limits.flight_seconds,  # the last message may still be on its way
        )

    async def drain(self) -> None:
        """Takes no more requests and waits for those in progress. If cancelled, it cuts them."""
        self._server.close(close_connections=False)
        self._lobby.cut_down_to(0)
        try:
            await self._server.wait_closed()
        finally:
            for connection in self._busy:
                connection.transport.abort()

    def _route(self, connection: ServerConnection, request: Request) -> Response | None:
        if request.path.partition("?")[0] in self._endpoints:
            return None
        return self._probe(connection, request) or connection.respond(HTTPStatus.NOT_FOUND, "Not found.\n")

    async def _admit(self, connection: ServerConnection, request: Request, response: Response) -> Response:
        """Runs once the upgrade is known to be well formed, and before it is accepted."""
        if response.status_code != HTTPStatus.SWITCHING_PROTOCOLS:
            return response
        path = request.path.partition("?")[0]
        resources = ExitStack()
        try:
            self._occupy(connection, resources)
            async with asyncio.timeout(self._limits.handshake_seconds):
                welcome = await self._endpoints[path](request, resources)
        except Exception as error:
            resources.close()
            self._busy.discard(connection)
            return self._refuse(connection, path, error)
        self._welcomed[connection] = path, welcome, resources
        connection.protocol.max_message_size = welcome.message_limit
        del response.headers["Date"]
        response.headers.update(welcome.headers)
        return response

    def _occupy(self, connection: ServerConnection, resources: ExitStack) -> None:
        if len(self._busy) >= self._limits.connections:
            raise RefusedError(Refusal.BUSY)

        def leave(_: object) -> None:
            self._busy.discard(connection)
            self._welcomed.pop(connection, None)
            resources.close()

        # One task serves a connection from its request to its close, even if `_converse` never runs.
        task = asyncio.current_task()
        assert task is not None
        task.add_done_callback(leave)
        self._busy.add(connection)
        self._lobby.leave(connection)

    def _refuse(self, connection: ServerConnection, path: str, error: Exception) -> Response:
        if isinstance(error, RefusedError):
            refused = error
        elif isinstance(error, ProtocolError):
            refused = RefusedError(Refusal.MALFORMED)
        else:
            log.error("cannot admit a request", endpoint=path, error=error)
            refused = RefusedError(Refusal.BUSY)
        self._count(path, refused.refusal.code)
        response = connection.respond(refused.refusal.status, f"{refused}\n")
        response.headers.update(refused.headers)
        return response

    async def _converse(self, connection: ServerConnection) -> None:
        path, welcome, resources = self._welcomed.pop(connection)
        outcome, code, reason = "ok", CloseCode.NORMAL_CLOSURE, ""
        try:
            with resources:
                await welcome.converse(Caller(connection, self._limits.flight_seconds))
        except ConnectionClosed as closed:
            too_big = closed.sent is not None and closed.sent.code == CloseCode.MESSAGE_TOO_BIG
            outcome = "bad_message" if too_big else "cut"
        except TimeoutError:
            outcome, code, reason = "timeout", CloseCode.TRY_AGAIN_LATER, "A flight took too long."
        except ProtocolError as error:
            outcome, code, reason = "bad_message", CloseCode.PROTOCOL_ERROR, str(error)[:120]
        except Exception as error:
            log.error("a request failed", endpoint=path, error=error)
            outcome, code, reason = "error", CloseCode.INTERNAL_ERROR, "The daemon failed. Try again."
        self._count(path, outcome)
        await connection.close(code, reason)

    def _count(self, path: str, outcome: str) -> None:
        self._metrics.requests.labels(path, outcome).inc()
        # A line for each success would be a record of when people ask; for each `busy`, more load.
        if outcome not in ("ok", Refusal.BUSY.code):
            log.info("request ended early", endpoint=path, outcome=outcome)
