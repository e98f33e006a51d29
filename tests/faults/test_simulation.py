"""One pass of the simulation over every message and blow, and proof that it notices a broken rule."""

from collections import Counter

import pytest

from hushmove.client.answer import Trail
from hushmove.client.visit_log import VisitLog
from hushmove.client.wallet import Wallet
from hushmove.core.simulation import Simulation
from hushmove.wire import Refusal
from hushmove_server.lineage import FileLineage
from hushmove_server.spent import SpentSet
from tests.faults import witness
from tests.faults.simulation import BLOWS, messages, run, targets
from tests.faults.world import MODELS, Tally


def test_the_messages_are_all_that_the_protocol_sends():
    core = Simulation(MODELS[0].plan, MODELS[0].layers)
    full = core.full([0], [0])
    step = core.step(full, 0, 0)
    assert Counter(connection for connection, _ in messages()) == {
        "model": 3,  # the upgrade, its response and the contents
        "tickets": 4,  # those, and the push of a tape
        "step": 4 + len(step.messages),  # the upgrade, a miss, its tape and the response
        "full": 4 + len(full.messages),
    }


@pytest.mark.parametrize("blow", BLOWS)
def test_no_rule_breaks_at_any_message(blow):
    tally = Tally()
    for seed in range(BLOWS.index(blow), len(targets()), len(BLOWS)):
        run(seed, tally)
    assert tally.blows == {(message, blow): 1 for message in messages()}
    assert {"spent", "old_epoch", "expired"} <= tally.refusals.keys()
    assert {"step", "full", "cache", "device"} == tally.answers.keys()


def a_server_that_forgets_to_spend(patch):
    patch(SpentSet, "spend", lambda *_: None)


def a_server_that_misses_its_own_restore(patch):
    for method in ("read", "advance"):
        patch(FileLineage, method, lambda *_: "always the same")


def a_server_that_trusts_its_clock_after_pruning(patch):
    prune = SpentSet.prune

    def prune_without_a_mark(spent, today):
        prune(spent, today)
        with spent._database.transaction() as connection:
            connection.exec_driver_sql("UPDATE spent_state SET pruned_through = 0")

    patch(SpentSet, "prune", prune_without_a_mark)


def a_device_that_retries_with_the_same_ticket(patch):
    spend, keep, unfinished = Wallet.spend, Wallet.keep, {}

    def spend_again(wallet, model, shape):
        unfinished[wallet, shape] = unfinished.get((wallet, shape)) or spend(wallet, model, shape)
        return unfinished[wallet, shape]

    patch(Wallet, "spend", spend_again)
    patch(Wallet, "keep", lambda *arguments: (unfinished.clear(), keep(*arguments)))


def a_device_that_steps_from_any_state(patch):
    patch(Trail, "follows", lambda *_: True)


def a_device_that_loses_a_visit_when_it_restarts(patch):
    start = VisitLog.__init__

    def start_forgetfully(log, folder):
        start(log, folder)
        for visit in log.latest(1):
            log.remove(visit)

    patch(VisitLog, "__init__", start_forgetfully)


def a_device_that_never_takes_fresh_tickets(patch):
    patch(Refusal, "voids_tickets", False)


@pytest.mark.parametrize(
    ("sabotage", "rule"),
    [
        (a_server_that_forgets_to_spend, witness.TWO_INPUTS),
        (a_server_that_misses_its_own_restore, witness.TWO_INPUTS),
        (a_server_that_trusts_its_clock_after_pruning, witness.TWO_INPUTS),
        (a_device_that_retries_with_the_same_ticket, witness.PRESENTED_TWICE),
        (a_device_that_steps_from_any_state, witness.WRONG_ANSWER),
        (a_device_that_loses_a_visit_when_it_restarts, witness.LOST_VISIT),
        (a_device_that_never_takes_fresh_tickets, witness.STUCK),
    ],
)
def test_it_notices(sabotage, rule, monkeypatch):
    def simulate():
        for seed in range(len(targets())):
            run(seed, Tally())

    sabotage(monkeypatch.setattr)
    with pytest.raises(witness.BrokenRuleError, match=rule):
        simulate()


def test_a_seed_repeats_its_run():
    first, second = Tally(), Tally()
    for tally in (first, second):
        run(1234, tally)
    assert first == second
