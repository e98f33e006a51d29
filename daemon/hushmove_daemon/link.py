"""The link between a server replica and a dealer: questions and answers both ways on one websocket.

A message travels in chunks, so that a large tape never holds up a small one.
"""

import asyncio
import itertools
import struct
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from enum import IntEnum
from typing import Any, Self

import pydantic
from websockets import ConnectionClosed
from websockets.asyncio.connection import Connection

from hushmove import HushmoveError, ProtocolError
from hushmove.wire import Refusal, RefusedError, Ticket
from hushmove_daemon.config import explain
from hushmove_daemon.logs import SILENT, log

LINK_PATH = "/v1/link"
MESSAGE_LIMIT = 2 << 30  # of all unfinished messages together; W2 is 0.5 GiB at the largest model
_CHUNK = 1 << 18
_HEAD = struct.Struct(">BQ?")  # kind, number, whether it is the last chunk
_STALL_SECONDS = 30

WEBSOCKET_OPTIONS: dict[str, Any] = {
    "compression": None,
    "logger": SILENT,
    "max_size": _HEAD.size + _CHUNK,
    "ping_interval": 5,
    "ping_timeout": 15,
    "close_timeout": 1,
}


class Kind(IntEnum):
    OFFER = 1  # server: an Offer. Answer: the dealer's public signing key
    TAPE = 2  # server: a ticket. Answer: its tape
    HALF = 3  # dealer: a model's digest. Answer: W2
    SIGNER = 4  # dealer: a new public signing key. Answer: nothing
    PUSH = 5  # dealer: a ticket, then its tape. Never answered, or the dealer could follow the stock
    ANSWER = 6
    REFUSAL = 7  # a refusal's name
    FAILURE = 8  # an error's text


class _Message(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, ser_json_bytes="base64", val_json_bytes="base64", defer_build=True
    )


class OfferedModel(_Message):
    digest: bytes = pydantic.Field(min_length=32, max_length=32)
    plan_digest: bytes = pydantic.Field(min_length=32, max_length=32)
    plan: dict[str, Any]


class Offer(_Message):
    """What a replica accepts just now. It is all that a dealer is told, apart from W2 and missing tapes."""

    epoch: bytes = pydantic.Field(min_length=8, max_length=8)
    void_through: int = pydantic.Field(ge=0, lt=2**30)  # tickets must expire after this day
    models: list[OfferedModel] = pydantic.Field(max_length=16)

    def covers(self, ticket: Ticket) -> bool:
        is_current = ticket.epoch == self.epoch and ticket.expires > self.void_through
        return is_current and any(model.digest == ticket.model_digest for model in self.models)

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            return cls.model_validate_json(data)
        except pydantic.ValidationError as error:
            raise ProtocolError(f"The server's offer is malformed: {explain(error)}") from None


Handler = Callable[[bytes], Awaitable[bytes]]


class Link:
    def __init__(self, connection: Connection, handlers: Mapping[Kind, Handler]) -> None:
        self._connection = connection
        self._handlers = handlers
        self._numbers = itertools.count()
        self._answers: dict[int, asyncio.Future[bytes]] = {}
        self._unfinished: dict[tuple[int, int], list[memoryview]] = {}
        self._unfinished_size = 0
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def open_questions(self) -> int:
        return len(self._answers)

    async def ask(self, kind: Kind, body: bytes) -> bytes:
        """Raises the peer's refusal or failure, or BUSY if the link is lost."""
        number = next(self._numbers)
        answer: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._answers[number] = answer
        try:
            await self._send(kind, number, body)
            return await answer
        finally:
            del self._answers[number]

    async def tell(self, kind: Kind, body: bytes) -> None:
        await self._send(kind, next(self._numbers), body)

    async def listen(self) -> None:
        """Serves the peer until the link closes."""
        try:
            with suppress(ConnectionClosed):
                while True:
                    self._receive(await self._connection.recv(decode=False))
        finally:
            self._give_up()
            for task in self._tasks:
                task.cancel()

    async def finish(self) -> None:
        """Waits until the questions already taken are answered."""
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def _send(self, kind: Kind, number: int, body: bytes) -> None:
        try:
            for start in range(0, max(len(body), 1), _CHUNK):
                if start:
                    await asyncio.sleep(0)
                head = _HEAD.pack(kind, number, start + _CHUNK >= len(body))
                async with asyncio.timeout(_STALL_SECONDS):
                    await self._connection.send(head + memoryview(body)[start : start + _CHUNK])
        except (ConnectionClosed, TimeoutError):
            self._connection.transport.abort()
            self._give_up()

    def _give_up(self) -> None:
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(RefusedError(Refusal.BUSY))

    def _receive(self, chunk: bytes) -> None:
        self._unfinished_size += len(chunk)
        if len(chunk) < _HEAD.size or self._unfinished_size > MESSAGE_LIMIT:
            raise ProtocolError("A message on the link is cut short or too large.")
        kind, number, is_last = _HEAD.unpack_from(chunk)
        self._unfinished.setdefault((kind, number), []).append(memoryview(chunk)[_HEAD.size :])
        if is_last:
            parts = self._unfinished.pop((kind, number))
            body = b"".join(parts)
            self._unfinished_size -= len(body) + len(parts) * _HEAD.size
            self._dispatch(kind, number, body)

    def _dispatch(self, kind: int, number: int, body: bytes) -> None:
        if kind in self._handlers:
            task = asyncio.create_task(self._answer(Kind(kind), number, body))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        elif kind not in (Kind.ANSWER, Kind.REFUSAL, Kind.FAILURE):
            raise ProtocolError("A message on the link is of an unknown kind. Upgrade both daemons.")
        elif (answer := self._answers.get(number)) and not answer.done():
            if kind == Kind.ANSWER:
                answer.set_result(body)
            else:
                answer.set_exception(_error(body.decode(errors="replace")))

    async def _answer(self, kind: Kind, number: int, body: bytes) -> None:
        try:
            reply = Kind.ANSWER, await self._handlers[kind](body)
        except RefusedError as error:
            reply = Kind.REFUSAL, error.refusal.name.encode()
        except Exception as error:
            log.error("cannot answer on the link", question=kind.name, error=error)
            reply = (
                Kind.FAILURE,
                (str(error) if isinstance(error, HushmoveError) else "See its log.").encode(),
            )
        if kind != Kind.PUSH:
            await self._send(reply[0], number, reply[1])


def _error(text: str) -> HushmoveError:
    refusal = Refusal.__members__.get(text)
    return RefusedError(refusal) if refusal else ProtocolError(f"The other party failed: {text[:300]}")
