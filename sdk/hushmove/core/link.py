"""Turn-taking between device and server, with no I/O.

A program is a generator that yields the message to send and is resumed with the peer's answer. What a
party writes waits until it needs a value that the peer cannot have sent yet. So messages alternate
strictly, the device's first, and each one completes an opening and starts the next.
"""

from collections.abc import Generator
from inspect import GEN_CLOSED, getgeneratorstate
from typing import Generic, TypeVar

from hushmove.core.reader import Reader
from hushmove.errors import ProtocolError

T = TypeVar("T")
Flow = Generator[bytes, bytes, T]


class Link:
    def __init__(self, *, speaks_first: bool) -> None:
        self._outbox: list[bytes] = []
        self._inbox = Reader(b"", "The peer's message")
        # The last flight that each side has to read before this point of the program.
        self._heard, self._peer_heard = (0, 1) if speaks_first else (1, 0)
        self._listening = not speaks_first

    def trade(self, data: bytes, size: int) -> Flow[memoryview]:
        """Sends `data`, and returns the `size` bytes that the peer sends at the same point."""
        if self._listening:
            self._listening = False
            yield from self._pass_turn()
        outgoing, incoming = self._heard + 1, self._peer_heard + 1
        if data:
            self._outbox.append(data)
            self._peer_heard = max(self._peer_heard, outgoing)
        if size and incoming > self._heard:
            yield from self._pass_turn()
            self._heard = incoming
        return self._inbox.take(size)

    def flush(self) -> bytes:
        self._inbox.finish()
        message = b"".join(self._outbox)
        self._outbox.clear()
        return message

    def _pass_turn(self) -> Flow[None]:
        self._inbox = Reader((yield self.flush()), "The peer's message")


class Exchange(Generic[T]):
    """One party's side of a running program. Send `first` if it is not empty, then each `reply`."""

    result: T

    def __init__(self, link: Link, program: Flow[T]) -> None:
        self._link, self._program = link, program
        self.done = False
        self.first = next(program)

    def reply(self, message: bytes) -> bytes:
        """The answer to the peer's message; empty if the program ends with nothing left to say."""
        if getgeneratorstate(self._program) == GEN_CLOSED:
            raise ProtocolError("The peer sent a message after the request had ended.")
        try:
            return self._program.send(message)
        except StopIteration as end:
            last = self._link.flush()
            self.result, self.done = end.value, True
            return last
