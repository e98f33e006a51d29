"""What a request costs at the relay, between real daemons and a real device process."""

import pytest

from hushmove_server.synthetic import random_model
from hushmove_tools.bench import ours
from hushmove_tools.bench.relay import Link
from hushmove_tools.bench.results import ASYNC_CLIENT, CLIENT

LIMITS = {"step": (18, 40_000, 1_200_000), "full": (54, 1_000_000, 16_000_000)}


def sample(model, clients):
    """One request of each shape from each client."""
    samples = {}
    with ours.start_daemons(model) as daemons:
        for name in clients:
            with ours.start_device(daemons, name) as device:
                device.relay.link = Link(delay=0.005)
                samples |= {(name, shape): device.run(shape) for shape in LIMITS}
    return samples


@pytest.fixture(scope="module")
def city():
    return random_model(places=5100)


@pytest.fixture(scope="module")
def samples(city):
    return sample(city, [CLIENT, ASYNC_CLIENT])


@pytest.mark.parametrize("shape", LIMITS)
@pytest.mark.parametrize("client", [CLIENT, ASYNC_CLIENT])
def test_a_request_keeps_within_its_flights_and_bytes(samples, client, shape):
    flights, size, _ = LIMITS[shape]
    measured = samples[client, shape]
    assert 4 < measured.traffic.flights <= flights
    assert 2 * 5100 < measured.traffic.bytes <= size
    assert measured.error <= 0.02


def test_tapes_keep_within_their_sizes(city):
    for shape, tape in ours.measure_tapes(city).items():
        assert 0 < tape.size <= LIMITS[shape][-1]


def test_the_device_peaks_under_80_mib_with_a_refill(samples):
    assert max(each.device_memory for each in samples.values()) < 80 * 2**20


@pytest.mark.parametrize(("places", "hidden", "history"), [(50, 16, 16), (20_000, 256, 64)])
def test_flights_do_not_change_with_the_sizes(samples, places, hidden, history):
    for request, other in sample(random_model(places, hidden, history), [CLIENT]).items():
        assert other.traffic.flights == samples[request].traffic.flights
        assert other.traffic.bytes != samples[request].traffic.bytes
