"""One websocket to a daemon, with every way it can fail turned into one of the SDK's errors.

It drives websockets' protocol object directly, so it needs no thread, follows no redirect and uses no proxy.
"""

import logging
import ssl
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from websockets.client import ClientProtocol
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Response
from websockets.protocol import Event
from websockets.uri import parse_uri

from hushmove.client.deadline import Deadline
from hushmove.client.tls import TlsStream, context_for
from hushmove.errors import CertificateError, ProtocolError, UnavailableError
from hushmove.wire import PREDICT_PATH, RefusedError, Upgrade

# At DEBUG, websockets logs headers and frames. This logger is outside the tree that an app configures.
_SILENT = logging.Logger("hushmove.websockets", logging.CRITICAL + 1)
_OBJECTIONS = (CloseCode.PROTOCOL_ERROR, CloseCode.UNSUPPORTED_DATA, CloseCode.MESSAGE_TOO_BIG)


@contextmanager
def connect(peer: str, upgrade: Upgrade, limit: int, deadline: Deadline) -> Iterator["Connection"]:
    """`peer` is "server" or "dealer", and `limit` the longest message that it may send."""
    uri = parse_uri(upgrade.url)
    protocol = ClientProtocol(uri, max_size=limit, logger=_SILENT)
    try:
        context = context_for(upgrade.ca, quick=uri.path.endswith(PREDICT_PATH))
        stream = TlsStream(uri.host, uri.port, context, deadline)
        try:
            stream.handshake()
            yield Connection(peer, stream, protocol, upgrade.headers)
        finally:
            stream.close()  # a closing handshake would cost a flight and protect nothing
    except ssl.SSLCertVerificationError as error:
        raise CertificateError(
            f"The {peer}'s certificate did not verify ({error.verify_message.rstrip('.')}). "
            "Check the profile and this device's clock."
        ) from None
    except ssl.SSLError as error:
        raise ProtocolError(
            f"TLS 1.3 with the {peer} failed ({error.reason}). Check the profile's URL."
        ) from None
    except OSError as error:
        raise UnavailableError(f"Cannot reach the {peer}: {error.strerror or error}.") from None


class Connection:
    def __init__(
        self, peer: str, stream: TlsStream, protocol: ClientProtocol, headers: dict[str, str]
    ) -> None:
        self._peer, self.stream, self._protocol = peer, stream, protocol
        self._events: deque[Event] = deque()
        request = protocol.connect()
        request.headers.update(headers)
        protocol.send_request(request)
        response = self._next_event()
        assert isinstance(response, Response)  # it precedes every frame
        if protocol.handshake_exc:
            raise RefusedError.from_response(response.status_code, response.headers) or ProtocolError(
                f"The {peer} answered with HTTP {response.status_code}, not as Hushmove does. "
                "Check the profile's URL."
            )
        self.headers = response.headers

    def send(self, message: bytes) -> None:
        self._check_open()
        self._protocol.send_binary(message)

    def receive(self) -> bytes:
        fragments = []
        while True:
            frame = self._next_event()
            assert isinstance(frame, Frame)
            if frame.opcode is Opcode.TEXT:
                raise ProtocolError(f"The {self._peer} sent text where the protocol has bytes.")
            if frame.opcode in (Opcode.BINARY, Opcode.CONT):
                fragments.append(frame.data)
                if frame.fin:
                    return b"".join(fragments)

    def _next_event(self) -> Event:
        while not self._events:
            self._check_open()
            if outgoing := b"".join(self._protocol.data_to_send()):
                self.stream.write(outgoing)
            data = self.stream.read()
            if not data:
                raise ConnectionError("the connection was closed early")
            self._protocol.receive_data(data)
            self._events.extend(self._protocol.events_received())
        return self._events.popleft()

    def _check_open(self) -> None:
        protocol = self._protocol
        if close := protocol.close_rcvd:
            if close.code in _OBJECTIONS:
                raise ProtocolError(f"The {self._peer} rejected a message. Upgrade Hushmove on both sides.")
            if close.code == CloseCode.NORMAL_CLOSURE:
                raise ProtocolError(f"The {self._peer} ended the exchange before its last message.")
            raise UnavailableError(f"The {self._peer} gave up on the request (close code {int(close.code)}).")
        if protocol.close_sent and protocol.close_sent.code == CloseCode.MESSAGE_TOO_BIG:
            raise ProtocolError(f"The {self._peer} sent an oversized message.")
        if protocol.parser_exc or protocol.handshake_exc:
            raise ProtocolError(
                f"The {self._peer} does not speak the websocket protocol. Check the profile's URL."
            )
