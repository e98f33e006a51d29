"""A verified TLS 1.3 stream that keeps to a deadline and counts its bytes and round trips."""

import ipaddress
import os
import selectors
import socket
import ssl
import threading
import time
from concurrent import futures
from functools import lru_cache
from typing import Any

from hushmove.client.deadline import Deadline
from hushmove.client.results import Traffic
from hushmove.errors import InputError, UnavailableError

_CHUNK = 1 << 16


@lru_cache(maxsize=8)
def context_for(ca: str | None, *, quick: bool = False) -> ssl.SSLContext:
    """Trusts `ca` alone, or else the system's CAs. It never resumes, since that would link requests.

    `quick` is for connections that carry only masked values. It offers P-256 alone, which takes a fifth of
    the default's time on OpenSSL 3.0, and spares the 2 KB of a post-quantum key share on later versions.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.options |= ssl.OP_NO_TICKET
    if quick:
        context.set_ecdh_curve("prime256v1")
    if ca is None:
        context.load_default_certs()
        return context
    try:
        context.load_verify_locations(cadata=ca)
    except (ssl.SSLError, ValueError):
        raise InputError("A CA certificate in the profile is damaged. Get a new profile.") from None
    return context


class TlsStream:
    """Raises OSError, of which ssl.SSLError is a kind."""

    def __init__(self, host: str, port: int, context: ssl.SSLContext, deadline: Deadline) -> None:
        self._deadline, self._started = deadline, time.monotonic()
        self._sent = self._received = self._round_trips = 0
        self._answer_due = False
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)
        self._socket = _connect(host, port, deadline)

    def handshake(self) -> None:
        """Its last message waits for the first `write`, so that they share a packet."""
        while True:
            try:
                return self._tls.do_handshake()
            except ssl.SSLWantReadError:
                self._flush()
                self._fill()

    def write(self, data: bytes) -> None:
        self._tls.write(data)
        self._flush()

    def read(self) -> bytes:
        """Some bytes, or none once the peer has closed."""
        while True:
            try:
                return self._tls.read(_CHUNK)
            except ssl.SSLWantReadError:
                self._fill()

    def close(self) -> None:
        self._socket.close()

    @property
    def traffic(self) -> Traffic:
        return Traffic(self._sent, self._received, self._round_trips, time.monotonic() - self._started)

    def _flush(self) -> None:
        rest = memoryview(self._outgoing.read())
        self._sent += len(rest)
        while rest:
            try:
                rest, self._answer_due = rest[self._socket.send(rest) :], True
            except BlockingIOError:
                _wait_for(self._socket, selectors.EVENT_WRITE, self._deadline)

    def _fill(self) -> None:
        _wait_for(self._socket, selectors.EVENT_READ, self._deadline)
        data = self._socket.recv(_CHUNK)
        if not data:
            raise ConnectionError("the connection was closed early")
        self._incoming.write(data)
        self._received += len(data)
        self._round_trips += self._answer_due
        self._answer_due = False


def _connect(host: str, port: int, deadline: Deadline) -> socket.socket:
    *others, last = _resolve(host, port, deadline)
    for address in others:
        try:
            return _connect_to(address, deadline.halved())
        except (OSError, UnavailableError):
            continue
    return _connect_to(last, deadline)


def _connect_to(address: tuple[Any, ...], deadline: Deadline) -> socket.socket:
    stream = socket.socket(*address[:3])
    try:
        stream.setblocking(False)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            stream.connect(address[4])
        except BlockingIOError:
            _wait_for(stream, selectors.EVENT_WRITE, deadline)
        if code := stream.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(code, os.strerror(code))
    except BaseException:
        stream.close()
        raise
    return stream


def _resolve(host: str, port: int, deadline: Deadline) -> list[Any]:
    found: futures.Future[list[Any]] = futures.Future()

    def look_up() -> None:
        try:
            found.set_result(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        except OSError as error:
            found.set_exception(error)

    try:
        ipaddress.ip_address(host)
        look_up()
    except ValueError:
        # The system's resolver takes no timeout, so it gets a thread that can be left behind.
        threading.Thread(target=look_up, daemon=True).start()
    deadline.wait(lambda seconds: futures.wait([found], seconds).done)
    return found.result()


def _wait_for(stream: socket.socket, event: int, deadline: Deadline) -> None:
    with selectors.DefaultSelector() as selector:
        selector.register(stream, event)
        deadline.wait(selector.select)
