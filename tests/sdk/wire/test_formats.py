import zlib
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.datastructures import Headers

from hushmove import InputError, ProtocolError, wire
from hushmove.core import Shape
from hushmove.wire import Bundle, Order, Refusal, RefusedError, SeededTicket, Ticket
from hushmove.wire.bundle import PART_LIMIT, Part
from hushmove.wire.endpoints import read_ticket

TICKET = Ticket(Shape.FULL, 20_000, b"i" * 16, b"e" * 8, b"k" * 8, b"p" * 32, b"m" * 32, b"s" * 64)
SEEDED = SeededTicket(TICKET, b"z" * 32)
BUNDLE = Bundle.pack(b"m" * 32, b"z" * 32, plan={"places": 2}, catalogue=["é"], ranker=None)
FORMATS = [
    (Ticket.from_bytes, TICKET.to_bytes(), TICKET),
    (wire.unpack_batch, wire.pack_batch([SEEDED]), [SEEDED]),
    (Bundle.from_bytes, BUNDLE.to_bytes(), BUNDLE),
]
each_format = pytest.mark.parametrize(("parse", "data", "value"), FORMATS, ids=["ticket", "batch", "bundle"])


def test_a_ticket_is_laid_out_as_documented():
    fields = b"i" * 16 + b"e" * 8 + b"k" * 8 + b"p" * 32 + b"m" * 32 + b"s" * 64
    assert TICKET.to_bytes() == b"\x01\x01\x00\x00\x4e\x20" + fields


@each_format
def test_only_the_exact_length_parses(parse, data, value):
    assert parse(data) == value
    for wrong in [data + b"\0", *(data[:length] for length in range(len(data)))]:
        with pytest.raises(ProtocolError):
            parse(wrong)


@each_format
def test_a_newer_version_says_to_upgrade(parse, data, value):
    with pytest.raises(ProtocolError, match=r"version 2.*Upgrade"):
        parse(b"\x02" + data[1:])


@given(st.integers(0, 165), st.integers(1, 255))
def test_a_ticket_has_one_spelling(position, flip):
    data = bytearray(TICKET.to_bytes())
    data[position] ^= flip
    with suppress(ProtocolError):
        assert Ticket.from_bytes(bytes(data)).to_bytes() == data


def test_a_batch_may_not_hold_a_ticket_twice():
    with pytest.raises(ProtocolError, match="twice"):
        wire.unpack_batch(wire.pack_batch([SEEDED, replace(SEEDED, seed=b"y" * 32)]))


def test_seeds_stay_out_of_reprs():
    assert "zz" not in repr(SEEDED) + repr(BUNDLE)


def test_bundle_parts_load_apart():
    bundle = replace(BUNDLE, ranker=Part("ranker", b"damaged"))
    assert bundle.catalogue.load() == ["é"]
    with pytest.raises(ProtocolError, match="ranker"):
        bundle.ranker.load()


@pytest.mark.parametrize(
    "make",
    [lambda: b"0" + b" " * PART_LIMIT, lambda: b"[" * 10**6, lambda: b"\xff"],
    ids=["large", "deep", "binary"],
)
def test_a_part_past_the_limits_is_refused(make):
    with pytest.raises(ProtocolError):
        Part("plan", zlib.compress(make(), 1)).load()


def test_an_order_is_bounded_on_both_sides():
    order = Order(b"m" * 32, 256, 0)
    assert Order.from_query(order.to_query()) == order
    with pytest.raises(InputError):
        Order(b"m" * 32, 257, 0)
    with pytest.raises(ProtocolError):
        Order.from_query(order.to_query().replace("256", "257"))


@pytest.mark.parametrize("values", [[], ["?"], ["é"], ["AQ=="], ["AQ==", "AQ=="]])
def test_a_bad_ticket_header_is_a_protocol_error(values):
    with pytest.raises(ProtocolError):
        read_ticket(Headers((wire.TICKET_HEADER, value) for value in values))


@pytest.mark.parametrize("refusal", Refusal)
def test_a_refusal_survives_the_trip(refusal):
    received = RefusedError.from_response(refusal.status, RefusedError(refusal, 7).headers)
    assert received.refusal is refusal
    assert received.retry_after == (7 if refusal in (Refusal.BUSY, Refusal.QUOTA) else None)


def test_a_proxys_answer_is_busy_or_outside_the_protocol():
    assert RefusedError.from_response(502, {"Retry-After": "soon"}).retry_after == 1
    assert RefusedError.from_response(503, {"Retry-After": "999999999"}).retry_after == 86400
    assert RefusedError.from_response(404, {}) is None
