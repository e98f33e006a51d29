import numpy as np
import pytest

from hushmove import ProtocolError
from hushmove.core import DealerHalf, Query, Shape, ask, deal, prepare, serve
from hushmove.core.simulation import Simulation, converse
from hushmove_server.synthetic import random_model

SEED = bytes(32)


@pytest.fixture(scope="module")
def simulation():
    model = random_model(places=50, hidden=8)
    return Simulation(model.plan, model.layers)


def both_sides(simulation, tape_change=lambda tape: tape):
    plan = simulation.plan
    tape = tape_change(deal(simulation.half, Shape.FULL, SEED, b"s" * 32))
    (prepared,) = prepare(plan, simulation.weight_seed, [(Shape.FULL, SEED)])
    device = ask(plan, SEED, prepared, Query.full(np.array([3]), np.array([5]), 1), None)
    return device, serve(plan, simulation.weights, Shape.FULL, tape, None)


def test_lengths_depend_on_the_shape_alone(simulation):
    short, long = simulation.full([-1], [0]), simulation.full(np.arange(300) % 50, np.arange(300) % 48)
    steps = simulation.step(short, 7, 7), simulation.step(long, -1, 47)
    for first, second in ((short, long), steps):
        assert list(map(len, first.messages)) == list(map(len, second.messages))
        assert len(first.tape) == len(second.tape)
    assert (len(short.messages), len(steps[0].messages)) == (28, 10)


@pytest.mark.parametrize(("places", "hidden", "history"), [(2, 1, 1), (5100, 128, 32), (30, 256, 256)])
def test_the_message_limit_holds(places, hidden, history):
    model = random_model(places, hidden, history)
    request = Simulation(model.plan, model.layers).full([1], [1])
    assert max(map(len, request.messages)) <= model.plan.message_limit


@pytest.mark.parametrize("flight", [0, 1, 2, 13, 26, 27])
@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda m: m[:-1], "truncated"), (lambda m: b"", "truncated"), (lambda m: m + b"\0", "oversized")],
)
def test_a_wrong_length_is_refused_before_any_reply(simulation, flight, change, cause):
    device, server = both_sides(simulation)
    message = device.first
    for earlier in range(flight):
        message = (server, device)[earlier % 2].reply(message)
    listener = (server, device)[flight % 2]
    with pytest.raises(ProtocolError, match=cause):
        listener.reply(change(message))
    assert not listener.done


@pytest.mark.parametrize("change", [lambda tape: tape[:-1], lambda tape: tape + b"\0"])
def test_a_tape_of_the_wrong_length_is_refused(simulation, change):
    with pytest.raises(ProtocolError, match="dealer's tape"):
        converse(*both_sides(simulation, change))


def test_nothing_is_accepted_after_the_end(simulation):
    device, server = both_sides(simulation)
    converse(device, server)
    with pytest.raises(ProtocolError, match="ended"):
        server.reply(b"more")


def test_a_batch_prepares_as_its_tickets_would_alone(simulation):
    tickets = [(Shape.STEP, b"a" * 32), (Shape.FULL, b"b" * 32), (Shape.STEP, b"c" * 32)]
    alone = [prepare(simulation.plan, simulation.weight_seed, [ticket])[0] for ticket in tickets]
    assert prepare(simulation.plan, simulation.weight_seed, tickets) == alone


def test_the_dealers_half_survives_the_wire_and_differs_by_seed(simulation):
    half = simulation.half
    copy = DealerHalf.from_bytes(half.plan, half.to_bytes())
    assert deal(copy, Shape.STEP, SEED, SEED) == deal(half, Shape.STEP, SEED, SEED)
    assert copy.digest == half.digest != DealerHalf.split(half.plan, simulation.weights, SEED).digest
    with pytest.raises(ProtocolError, match="truncated"):
        DealerHalf.from_bytes(half.plan, half.to_bytes()[:-1])


def test_no_share_appears_in_a_repr(simulation):
    request = simulation.full([1], [1])
    for value in (request, request.outcome, request.query, simulation.half, simulation.weights):
        assert "array" not in repr(value)
