"""Whatever one party sends another: the arithmetic, upgrades, frames, the bundle and the daemons' link."""

import asyncio
import struct
import threading
import zlib
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from websockets import ClientProtocol, ConnectionClosed, ServerProtocol
from websockets.uri import parse_uri

from hushmove import HushmoveError, ProtocolError, wire
from hushmove.client.connection import connect
from hushmove.client.deadline import Deadline
from hushmove.client.public_model import PublicModel
from hushmove.core import Shape
from hushmove.wire.bundle import Part
from hushmove.wire.endpoints import encode, read_bearer, read_ticket
from hushmove_daemon.keys import is_among
from hushmove_daemon.link import Kind, Link, Offer
from hushmove_dealer.offers import read_half
from tests.fuzz import samples
from tests.fuzz.samples import MEMO, MODEL, PROFILE, SERVED, TICKETS

_BUNDLE = wire.Bundle.from_bytes(SERVED.bundle)
_OFFER = Offer(epoch=b"e" * 8, void_through=samples.TODAY, models=[SERVED.offered])
_REQUESTS = [*[samples.STEP] * 7, samples.FULL]  # a full request costs several steps


def to_server(edits):
    request = edits.choose(_REQUESTS)
    _feed(request.server(request.tape), request.messages[::2], edits)


def to_device(edits):
    request = edits.choose(_REQUESTS)
    device = request.device()
    _feed(device, request.messages[1::2], edits)
    samples.use_on_device(MODEL, device.result.logits)


def _feed(exchange, messages, edits):
    spoilt = edits.below(len(messages))
    for number, message in enumerate(messages):
        sent = edits.bytes(message) if number == spoilt else message
        exchange.reply(sent)
        # An oversized message is refused before it is answered, like a short one.
        assert len(sent) == len(message), "A message of the wrong length was answered."
    assert exchange.done


def tape(edits):
    edited = edits.bytes(samples.STEP.tape)
    server = samples.STEP.server(edited)
    for message in samples.STEP.messages[::2]:
        server.reply(message)
    assert len(edited) == len(samples.STEP.tape), "A tape of the wrong length was used."


def predict_upgrade(edits):
    headers = _received(wire.predict_upgrade(PROFILE, TICKETS[Shape.STEP], MEMO), edits).headers
    checked = samples.admission().check(read_ticket(headers), wire.read_memo(headers))
    assert (checked.ticket, checked.earlier_key) == (TICKETS[Shape.STEP], samples.SECRET)


def tickets_upgrade(edits):
    request = _received(wire.tickets_upgrade(PROFILE, wire.Order(SERVED.digest, 16, 4)), edits)
    is_among(read_bearer(request.headers), [PROFILE.token])
    order = wire.Order.from_query(request.path.partition("?")[2])
    assert wire.Order.from_query(order.to_query()) == order


def _received(upgrade, edits):
    request, daemon = ClientProtocol(parse_uri(upgrade.url)).connect(), ServerProtocol()
    request.headers.update(upgrade.headers)
    daemon.receive_data(edits.bytes(request.serialize()))
    if not (events := daemon.events_received()):
        raise ProtocolError("websockets refuses it before a daemon sees it.")
    return events[0]


def response(edits):
    """All the bytes that a device reads inside TLS: an acceptance and frames, or a refusal."""
    upgrade = wire.predict_upgrade(PROFILE, TICKETS[Shape.FULL])
    with (
        patch("hushmove.client.connection.TlsStream", lambda *_: _Answering(edits)),
        connect("server", upgrade, 300, Deadline.after(60, threading.Event())) as server,
    ):
        wire.read_memo(server.headers)
        for _ in range(2):
            assert len(server.receive()) <= 300
            server.send(b"message")


class _Answering:
    def __init__(self, edits):
        self._edits, self._pieces = edits, None

    def handshake(self):
        pass

    close = handshake

    def write(self, data):
        if self._pieces is not None:
            return
        daemon = ServerProtocol()
        daemon.receive_data(data)
        answer = daemon.accept(*daemon.events_received())
        answer.headers[wire.MEMO_HEADER] = encode(MEMO)
        if refusal := self._edits.choose([*[None] * 21, *wire.Refusal]):
            answer = daemon.reject(refusal.status, refusal.message)
            answer.headers.update(wire.RefusedError(refusal).headers)
        del answer.headers["Date"]
        # A ping, a whole message, one in two fragments, and a close.
        frames = b"\x89\x01p" + b"\x82\x03one" + b"\x02\x01t" + b"\x80\x02wo" + b"\x88\x02\x03\xe8"
        self._pieces = [self._edits.bytes(part) for part in (answer.serialize(), frames[:-4], frames[-4:])]

    def read(self):
        return self._pieces.pop(0) if self._pieces else b""


def bundle(edits):
    _use_bundle(edits.bytes(SERVED.bundle))


def bundle_part(edits):
    """Edited before it is compressed."""
    part = edits.choose([_BUNDLE.plan, _BUNDLE.catalogue, _BUNDLE.ranker])
    edited = Part(part.name, zlib.compress(edits.json_text(part.load())))
    _use_bundle(replace(_BUNDLE, **{part.name: edited}).to_bytes())


def _use_bundle(data):
    model = PublicModel.from_bytes(data)
    samples.use_on_device(model, np.linspace(-1, 1, model.plan.places) * model.plan.logit_bound)


def offer(edits):
    for model in Offer.from_bytes(edits.json_text(_OFFER.model_dump(mode="json"))).models:
        assert read_half(model, edits.bytes(samples.HALF.to_bytes())).digest == SERVED.digest


def link(edits):
    ticket = TICKETS[Shape.STEP].to_bytes()
    chunks = [
        (Kind.TAPE, 0, False, ticket[:9]),
        (Kind.OFFER, 1, True, _OFFER.to_bytes()),
        (Kind.TAPE, 0, True, ticket[9:]),
        (edits.choose([Kind.ANSWER, Kind.REFUSAL, Kind.FAILURE]), 0, True, b"BUSY"),
    ]
    sent = [edits.bytes(struct.pack(">BQ?", *head) + body) for *head, body in chunks]
    asyncio.run(_run_link(sent))


async def _run_link(chunks):
    escaped = []

    def handler(parse):
        async def handle(body):
            try:
                return parse(body).to_bytes()
            except Exception as error:  # the link would log it, and hide it from the fuzzer
                escaped.append(error)
                return b""

        return handle

    handlers = {Kind.OFFER: handler(Offer.from_bytes), Kind.TAPE: handler(wire.Ticket.from_bytes)}
    peer = Link(_Chunks(chunks), handlers)
    ends = await asyncio.gather(peer.ask(Kind.HALF, b""), peer.listen(), return_exceptions=True)
    escaped += [end for end in ends if isinstance(end, Exception)]
    if escaped:
        raise min(escaped, key=lambda error: isinstance(error, HushmoveError))


class _Chunks:
    def __init__(self, chunks):
        self._chunks = chunks

    async def recv(self, decode):
        await asyncio.sleep(0)
        if not self._chunks:
            raise ConnectionClosed(None, None)
        return self._chunks.pop(0)

    async def send(self, chunk):
        pass


TARGETS = [
    to_server,
    to_device,
    tape,
    predict_upgrade,
    tickets_upgrade,
    response,
    bundle,
    bundle_part,
    offer,
    link,
]
