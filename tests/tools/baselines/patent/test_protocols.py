import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushmove_tools.baselines.harness import run
from hushmove_tools.baselines.patent.protocols import Placement, Protocols
from tests.support.baselines import seeded, seeds

placements = st.sampled_from(Placement)


def vectors(reach):
    return st.lists(st.floats(-reach, reach), min_size=1, max_size=8).map(np.array)


def run_on(protocol, placement, seed, *values, offset=0.0):
    """The device's shares are in [offset, offset + 1)."""
    device = [offset + np.random.default_rng(seed).random(value.shape) for value in values]
    server = [value - share for value, share in zip(values, device, strict=True)]

    def program(player):
        return protocol(Protocols(player, placement), *(server if player.is_server else device))

    return run(program, random.Random(seed).randbytes)


@pytest.mark.parametrize(
    ("protocol", "exact", "reach"),
    [
        (Protocols.sigmoid, lambda x: 1 / (1 + np.exp(-x)), 680),
        (Protocols.tanh, np.tanh, 340),
        (Protocols.softmax, lambda x: np.exp(x) / np.exp(x).sum(), 4),
        (lambda side, x: side.product(x, x[::-1].copy()), lambda x: x * x[::-1], 100),
    ],
)
@seeded
@given(placements, seeds, st.data())
def test_matches_plaintext(protocol, exact, reach, placement, seed, data):
    x = np.append(data.draw(vectors(reach)), [-reach, 0, reach])
    done = run_on(protocol, placement, seed, x)
    assert done.device + done.server == pytest.approx(exact(x), abs=1e-9)


@seeded
@given(vectors(1000), seeds)
def test_mul_to_add_multiplies_what_each_side_holds_in_one_exchange(x, seed):
    def program(player):
        return Protocols(player, Placement.NOWHERE).mul_to_add(
            x * player.is_device, (x + 1) * player.is_server
        )

    done = run(program, random.Random(seed).randbytes)
    assert done.device + done.server == pytest.approx(x * (x + 1), abs=1e-8)
    assert [len(message) for message in done.messages] == [x.nbytes] * 2


@seeded
@given(vectors(1000), seeds)
def test_re_add_keeps_the_value_and_brings_the_devices_share_below_one(x, seed):
    def then_reveal(side, share):
        renewed = yield from side.re_add(share)
        return renewed, (yield from side.reveal_to_device(renewed))

    share, revealed = run_on(then_reveal, Placement.NOWHERE, seed, x, offset=500).device
    assert np.all((share >= 0) & (share < 1))
    assert revealed == pytest.approx(x, abs=1e-9)


def test_softmax_fails_when_large_shares_cancel():
    """Why R-7 goes wrong: it does not `re_add` the local term of an attention score."""
    x = np.linspace(-2, 2, 9)
    done = run_on(Protocols.softmax, Placement.AFTER_MUL_TO_ADD, 0, x, offset=60)
    assert not np.allclose(done.device + done.server, np.exp(x) / np.exp(x).sum(), atol=0.05)
