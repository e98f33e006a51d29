from contextlib import closing
from dataclasses import replace

import pytest

from hushmove import ProtocolError
from hushmove.core import kept_key
from hushmove.wire import Bundle, Refusal, RefusedError, Ticket
from hushmove_server.served import ServedModel
from hushmove_server.stock import Stock
from tests.support.callers import refused, small_model
from tests.support.parties import DAY, TICKET_DAYS, Parties

MODEL = small_model()


@pytest.fixture
def parties(tmp_path):
    with closing(Parties(MODEL, tmp_path / "spent", tmp_path / "dealer")) as parties:
        yield parties


def test_no_byte_of_a_ticket_can_change(parties):
    data = parties.ticket().to_bytes()
    for position in range(len(data)):
        changed = data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]
        for daemon in (lambda ticket: parties.admission.check(ticket, None), parties.issuer.recipe):
            with pytest.raises((ProtocolError, RefusedError), match=r"not signed|version"):
                daemon(Ticket.from_bytes(changed))


def test_a_server_that_has_met_no_dealer_is_busy_rather_than_void_good_tickets(parties):
    ticket = parties.ticket()
    parties.start_server()
    with refused(Refusal.BUSY):
        parties.admit(ticket)


def test_a_ticket_lasts_its_days_and_no_longer(parties):
    first, second = parties.ticket(), parties.ticket()
    parties.server_clock.now += TICKET_DAYS * DAY
    parties.admit(first)
    parties.server_clock.now += DAY
    with refused(Refusal.EXPIRED):
        parties.admit(second)


@pytest.mark.parametrize("clock", ["server_clock", "dealer_clock"])
@pytest.mark.parametrize("days", [400, -400])
def test_a_clock_that_jumps_and_returns_revives_nothing_and_stops_nothing(parties, clock, days):
    used = [parties.admit(parties.ticket()).ticket]
    for jump in (days, -days):
        getattr(parties, clock).now += jump * DAY
        parties.admission.prune()
        parties.issuer.erase_expired_keys()
        parties.link()
        for ticket in used:
            with pytest.raises(RefusedError):
                parties.admit(ticket)
        used.append(parties.admit(parties.ticket()).ticket)
        assert parties.issuer.recipe(used[-1])


def test_a_ticket_for_another_model_is_refused(parties):
    ticket = parties.ticket()
    parties.admission.models = [ServedModel(small_model(seed=1), parties.server_secret)]
    with refused(Refusal.WRONG_MODEL):
        parties.admit(ticket)


def test_a_stale_memo_is_refused_before_the_ticket_is_spent(parties):
    step, full = (seeded.ticket for seeded in parties.issue(step=1, full=1))
    tape = parties.tape(full)
    memo = parties.admit(full).memo(tape)
    assert kept_key(tape) not in memo
    others = ServedModel(MODEL, bytes(32)), ServedModel(small_model(seed=1), parties.server_secret)
    changed = [memo[:n] + bytes([memo[n] ^ 1]) + memo[n + 1 :] for n in range(len(memo))]
    cut = [memo[:n] for n in range(len(memo))]
    for stale in [None, *changed, *cut, *(other.memos.seal(full, kept_key(tape)) for other in others)]:
        with refused(Refusal.STALE_MEMO):
            parties.admit(step, stale)
    assert parties.admit(step, memo).earlier_key == kept_key(tape)


def test_replicas_share_the_seed_of_w1_and_models_do_not():
    def seed(model, secret):
        return Bundle.from_bytes(ServedModel(model, secret).bundle).weight_seed

    assert seed(MODEL, b"a" * 32) == seed(small_model(), b"a" * 32)
    assert len({seed(MODEL, b"a" * 32), seed(MODEL, b"b" * 32), seed(small_model(seed=1), b"a" * 32)}) == 3


def test_the_stock_is_bounded_and_gives_a_tape_once_for_exactly_its_ticket(parties):
    first, second, third, large = (seeded.ticket for seeded in parties.issue(step=4))
    stock = Stock(capacity=10)
    for ticket, tape in [(first, b"1111"), (second, b"2222"), (third, b"3333"), (large, bytes(11))]:
        stock.put(ticket, tape)
    assert stock.size == 8
    asked = [first, large, replace(second, expires=1), second, second]
    assert [stock.take(ticket) for ticket in asked] == [None, None, None, b"2222", None]
    stock.keep_only(lambda ticket: ticket != third)
    assert (len(stock), stock.size) == (0, 0)
