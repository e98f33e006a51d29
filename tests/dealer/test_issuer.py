from contextlib import closing
from dataclasses import replace

import pytest

from hushmove import ProtocolError
from hushmove.core import Shape
from hushmove.wire import Order, Refusal
from hushmove_dealer.offers import read_half
from hushmove_server.served import ServedModel
from tests.support.callers import refused, small_model
from tests.support.engines import ENGINES, new_store
from tests.support.parties import DAY, TICKET_DAYS, Parties

MODEL = small_model()


@pytest.fixture
def parties(request, tmp_path):
    store = new_store(getattr(request, "param", "sqlite"), tmp_path / "dealer")
    with closing(Parties(MODEL, tmp_path / "spent", store)) as parties:
        yield parties


@pytest.mark.parametrize("parties", ENGINES, indirect=True)
def test_any_dealer_on_the_same_store_finds_the_seeds_again_and_no_seed_repeats(parties):
    batch = parties.issue(step=20, full=2) + parties.issue(step=20)
    parties.start_dealer()
    recipes = [parties.issuer.recipe(seeded.ticket) for seeded in batch]
    assert [recipe.device_seed for recipe in recipes] == [seeded.seed for seeded in batch]
    assert len({seed for recipe in recipes for seed in (recipe.device_seed, recipe.server_seed)}) == 2 * 42


@pytest.mark.parametrize(
    "change",
    [{"shape": Shape.STEP}, {"epoch": bytes(8)}, {"plan_digest": bytes(32)}, {"model_digest": bytes(32)}],
)
def test_both_seeds_depend_on_the_whole_ticket(parties, change):
    ticket = parties.ticket()
    one, other = map(parties.issuer.recipe, (ticket, parties.issuer.signed(replace(ticket, **change))))
    assert one.device_seed != other.device_seed
    assert one.server_seed != other.server_seed


def test_a_tape_is_dealt_only_for_the_half_that_the_ticket_names(parties):
    other = ServedModel(small_model(seed=1), parties.server_secret).dealer_half()
    with refused(Refusal.WRONG_MODEL):
        parties.issuer.recipe(parties.ticket()).tape(other)
    with pytest.raises(ProtocolError, match="does not match"):
        read_half(parties.served.offered, other.to_bytes())


@pytest.mark.parametrize("parties", ENGINES, indirect=True)
def test_an_epoch_key_is_gone_once_its_tickets_expire(parties, tmp_path):
    ticket = parties.ticket()
    (salt,) = parties.salts.read(ticket.expires)
    parties.dealer_clock.now += TICKET_DAYS * DAY
    parties.issuer.erase_expired_keys()
    assert parties.issuer.recipe(ticket)
    parties.dealer_clock.now += DAY
    parties.issuer.erase_expired_keys()
    assert not any(salt in path.read_bytes() for path in tmp_path.glob("dealer*"))
    # With the clock set back the same day gets a new key, which must not pass for the old one.
    parties.dealer_clock.now -= (TICKET_DAYS + 1) * DAY
    assert parties.ticket().expires == ticket.expires
    with refused(Refusal.EXPIRED):
        parties.issuer.recipe(ticket)


def test_a_slow_clock_at_the_dealer_does_not_shorten_a_ticket(parties):
    parties.dealer_clock.now -= 30 * DAY
    ticket = parties.ticket()
    parties.server_clock.now += TICKET_DAYS * DAY
    assert parties.admit(ticket).ticket == ticket


def test_a_stranger_learns_nothing_of_the_model_and_a_refused_order_costs_no_quota(parties):
    order = Order(bytes(32), 0, 100)
    with refused(Refusal.UNAUTHORISED):
        parties.issuer.issue("x" * 32, order)
    with refused(Refusal.WRONG_MODEL):
        parties.issuer.issue(parties.token, order)
    assert len(parties.issue(full=100)) == 100


def test_the_dealer_keeps_the_last_offer_and_drops_models_that_nobody_serves(parties):
    parties.offers.withdraw("replica")
    assert parties.ticket()
    parties.admission.models = [ServedModel(small_model(seed=1), parties.server_secret)]
    parties.link()
    assert list(parties.offers.halves) == [parties.admission.models[0].digest]
    parties.start_dealer()
    with refused(Refusal.BUSY):
        parties.ticket()
