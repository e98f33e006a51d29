"""A loopback TCP relay that counts bytes and flights, and can imitate a slow link.

    with Relay(Link(delay=0.025, bits_per_second=10e6)) as relay:
        client = Client(relay.route("device.json"), state_dir)
        client.predict()
        print(relay.count())

A flight is a one-way trip. Bytes are one flight deeper than the deepest that their sender had been given,
so `flights` is the longest causal chain. Messages that cross count once, if the delay is longer than the
gap between their departures. TCP's own handshake costs its round trip in time, but is not counted.
"""

import json
import math
import socket
import socketserver
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

HOST = "127.0.0.1"
READ_SIZE = 1 << 18


@dataclass(frozen=True)
class Link:
    """The delay in seconds, and the rate, that each direction has to itself."""

    delay: float = 0.0
    bits_per_second: float = math.inf


LOOPBACK = Link()


class Count(NamedTuple):
    """Bytes that have left the device (`up`) or its peer (`down`), and flights that have landed."""

    up: int
    down: int
    flights: int

    @property
    def bytes(self) -> int:
        return self.up + self.down


@dataclass
class _End:
    """One party, over all of its connections."""

    sent: int = 0
    depth: int = 0
    busy_until: float = 0.0


class _Parcel(NamedTuple):
    data: bytes
    depth: int
    due: float


class Relay:
    """All ports forwarded by one relay share its link and its count. `link` may be changed between uses."""

    def __init__(self, link: Link = LOOPBACK) -> None:
        self.link = link
        self._device, self._peer = _End(), _End()
        self._changed = threading.Condition()
        self._sockets: set[socket.socket] = set()
        self._listeners = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listeners.close()
        self.cut()

    def forward(self, port: int, *, to_device: bool = False) -> int:
        """Returns a new port that leads to `port`. The device dials, unless `to_device`."""
        ends = (self._peer, self._device) if to_device else (self._device, self._peer)
        listener = _Listener(lambda caller: self._connect(caller, port, *ends))
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        self._listeners.enter_context(listener)
        self._listeners.callback(listener.shutdown)
        return int(listener.server_address[1])

    def route(self, profile: Mapping[str, Any] | str | PathLike[str], key: str = "server") -> dict[str, Any]:
        """A copy of a device's profile in which `key`, "server" or "dealer", goes through this relay."""
        copy = dict(profile if isinstance(profile, Mapping) else json.loads(Path(profile).read_bytes()))
        url = urlsplit(copy[key])
        if url.hostname not in (HOST, "localhost") or url.port is None:
            raise ValueError(f"The relay reaches only ports of {HOST}, and the profile's {key} is not one.")
        copy[key] = url._replace(netloc=f"{url.hostname}:{self.forward(url.port)}").geturl()
        return copy

    def count(self) -> Count:
        with self._changed:
            return Count(self._device.sent, self._peer.sent, max(self._device.depth, self._peer.depth))

    def settle(self, timeout: float = 10.0) -> Count:
        """The count once every connection has closed, so with the goodbyes that nobody waits for."""
        with self._changed:
            if not self._changed.wait_for(lambda: not self._sockets, timeout):
                raise TimeoutError(f"A connection through the relay was still open after {timeout} s.")
            return self.count()

    def reset(self) -> None:
        """Counts from zero again. Call it while nothing is on its way."""
        with self._changed:
            for end in (self._device, self._peer):
                end.sent = end.depth = 0

    def cut(self) -> None:
        """Breaks the open connections, as a lost signal would. New ones are still taken."""
        with self._changed:
            for connection in self._sockets:
                _shut(connection, socket.SHUT_RDWR)

    def _connect(self, caller: socket.socket, port: int, near: _End, far: _End) -> None:
        handshake_done = time.perf_counter() + 2 * self.link.delay
        with suppress(OSError), socket.create_connection((HOST, port)) as called:
            pair = {caller, called}
            for connection in pair:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            with self._changed:
                self._sockets |= pair
            back = _start(self._deliver, self._collect(called, far, handshake_done), caller, near)
            self._deliver(self._collect(caller, near, handshake_done), called, far)
            back.join()
            with self._changed:
                self._sockets -= pair
                self._changed.notify_all()

    def _collect(self, source: socket.socket, sender: _End, not_before: float) -> Iterator[_Parcel]:
        """Stamps what `source` sends with its depth and its time of arrival."""
        with suppress(OSError):
            while data := source.recv(READ_SIZE):
                with self._changed:
                    start = max(time.perf_counter(), not_before, sender.busy_until)
                    sender.busy_until = start + 8 * len(data) / self.link.bits_per_second
                    sender.sent += len(data)
                    parcel = _Parcel(data, sender.depth + 1, sender.busy_until + self.link.delay)
                yield parcel

    def _deliver(self, parcels: Iterator[_Parcel], target: socket.socket, receiver: _End) -> None:
        """Hands each parcel over when it is due. On an unhindered link, that takes no second thread."""
        waiting: SimpleQueue[_Parcel | None] = SimpleQueue()

        def hand_over(queued: Iterable[_Parcel]) -> None:
            for parcel in queued:
                if (early := parcel.due - time.perf_counter()) > 0:
                    time.sleep(early)
                with self._changed:
                    receiver.depth = max(receiver.depth, parcel.depth)
                with suppress(OSError):
                    target.sendall(parcel.data)

        courier = None
        for parcel in parcels:
            if courier is None and parcel.due > time.perf_counter():
                courier = _start(hand_over, iter(waiting.get, None))
            if courier is None:
                hand_over([parcel])
            else:
                waiting.put(parcel)
        if courier is not None:
            waiting.put(None)
            courier.join()
        _shut(target, socket.SHUT_WR)


class _Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handle: Callable[[socket.socket], None]) -> None:
        super().__init__((HOST, 0), socketserver.BaseRequestHandler)
        self._handle = handle

    def finish_request(self, request: Any, client_address: Any) -> None:
        self._handle(request)


def _start(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _shut(connection: socket.socket, how: int) -> None:
    with suppress(OSError):
        connection.shutdown(how)
