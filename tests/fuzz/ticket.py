"""Tickets, batches of them, and memos."""

from hushmove.core import Shape
from hushmove.wire import SeededTicket, Ticket, pack_batch, unpack_batch
from tests.fuzz import samples
from tests.fuzz.samples import MEMO, MODEL, SERVED, TICKETS

_BATCH = pack_batch([SeededTicket(ticket, samples.SECRET) for ticket in TICKETS.values()])


def ticket(edits):
    issued = TICKETS[edits.choose(list(Shape))]
    data = edits.bytes(issued.to_bytes())
    parsed = Ticket.from_bytes(data)
    assert parsed.to_bytes() == data, "A ticket has two spellings."
    samples.admission().check(parsed, MEMO)
    assert parsed == issued, "An altered ticket was admitted."


def signed_ticket(edits):
    """Edited before it is signed."""
    parsed = samples.signed(Ticket.from_bytes(edits.bytes(TICKETS[Shape.STEP].to_bytes())))
    samples.admission().check(parsed, MEMO)
    assert parsed.expires > samples.TODAY
    assert (parsed.model_digest, parsed.plan_digest) == (SERVED.digest, MODEL.plan.digest)


def batch(edits):
    data = edits.bytes(_BATCH)
    tickets = unpack_batch(data)
    assert pack_batch(tickets) == data, "A batch has two spellings."
    assert len({seeded.ticket.id for seeded in tickets}) == len(tickets)


def memo(edits):
    data = edits.bytes(MEMO)
    assert SERVED.memos.open(data) == samples.SECRET
    assert data == MEMO, "An altered memo was opened."


TARGETS = [ticket, signed_ticket, batch, memo]
