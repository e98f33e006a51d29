"""Each gate against the range and error that its module states."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushmove.core.gates.attention import attend
from hushmove.core.gates.bit import device_bits
from hushmove.core.gates.exp import as_exponent, exp
from hushmove.core.gates.interval import piecewise
from hushmove.core.gates.kept import as_state
from hushmove.core.gates.opening import Opening, open_together
from hushmove.core.gates.product import as_factor, factor
from hushmove.core.gates.reciprocal import as_divisor, reciprocal
from hushmove.core.gates.sigmoid import SIGMOID_MARGIN, TANH_MARGIN, as_angle, sigmoid, tanh
from hushmove.core.masked import Masked
from hushmove.core.plan import score_shift
from hushmove.core.window import SLOTS, WINDOW
from tests.support.shares import on_shares

seeds = st.integers(0, 2**32)


def spanning(least, most, seed, count=400):
    """Both edges, and values all over the range."""
    return np.append(np.random.default_rng(seed).uniform(least, most, count), [least, most] * 4)


def through(prepare, gate, whole=8):
    def program(x):
        (opened,) = yield from open_together("test", x=prepare(x))
        return gate(opened).shared(whole)

    return program


def logistic(x):
    return 0.5 + 0.5 * np.tanh(x / 2)


@given(seeds, st.integers(0, 29))
def test_narrowing_is_off_by_one_unit_at_most_and_unbiased(seed, scale):
    def program(x):
        yield from ()
        return x.at_scale(scale)

    x = spanning(-1000, 1000, seed, 4000).round(9)
    units = (on_shares(program, x, seed=seed) - np.rint(x * 2**30) / 2**30) * 2**scale
    assert np.abs(units).max() <= 1
    assert abs(units.mean()) < 0.05 + 2.0 ** (scale - 31)


@given(seeds, st.sampled_from([32, 64, 128, 256, 1024]))
def test_sigmoid(seed, period):
    edge = period / 2 - SIGMOID_MARGIN
    x = np.append(spanning(-edge, edge, seed), spanning(-4, 4, seed))
    got = on_shares(through(lambda x: as_angle(x, period), sigmoid), x, seed=seed)
    assert np.abs(got - logistic(x)).max() < 0.001


@given(seeds, st.sampled_from([16, 32, 64, 128, 1024]))
def test_tanh(seed, period):
    edge = period / 2 - TANH_MARGIN
    x = np.append(spanning(-edge, edge, seed), spanning(-2, 2, seed))
    got = on_shares(through(lambda x: as_angle(x, period), tanh), x, seed=seed)
    assert np.abs(got - np.tanh(x)).max() < 0.003


@given(seeds, st.sampled_from([1, 2, 64, 512]), st.integers(0, 15))
def test_products_are_exact_up_to_the_bound(seed, bound, scale):
    def program(x, y):
        a, b = yield from open_together("test", x=as_factor(x, bound, scale), y=as_factor(y, bound, scale))
        return (factor(a) * factor(b)).shared(21)

    edge = (bound << scale) - 1
    x, y = (np.rint(spanning(-edge, edge, seed + side)) / 2**scale for side in (0, 1))
    y[-4:] *= -1
    exact = np.abs(on_shares(program, x, y, seed=seed) - x * y) == 0
    # A whole number of units narrows wrongly only when a share's dropped bits are all zero.
    assert exact.mean() > 0.99
    assert exact[-8:].all()


@given(seeds)
def test_a_sigmoid_times_a_factor_takes_one_opening(seed):
    def program(x, y):
        a, b = yield from open_together("test", x=as_angle(x, 64), y=as_factor(y, 16, 10))
        return (sigmoid(a) * factor(b)).shared(8)

    x, y = spanning(-22, 22, seed), spanning(-15.9, 15.9, seed + 1)
    assert np.all(np.abs(on_shares(program, x, y, seed=seed) - logistic(x) * y) < 0.001 * (1 + np.abs(y)))


@given(seeds, st.lists(st.booleans(), min_size=1, max_size=40))
def test_device_bits_select(seed, bits):
    def program(x):
        known = np.array(bits) & x.party.is_device
        chosen = yield from device_bits(x.party, "bits", known)
        (opened,) = yield from open_together("test", x=as_state(x))
        return (chosen * factor(opened)).shared(20)

    x = np.linspace(-1, 1, len(bits))
    got = on_shares(program, x, seed=seed)
    assert np.abs(got - x * bits).max() <= 2**-13
    assert not got[~np.array(bits)].any()


@given(seeds, st.integers(0, 63), st.integers(0, 63))
def test_interval_test_is_exact_on_every_value(seed, start, stop):
    def inside(x):
        pieces = piecewise(
            x,
            digit_bits=6,
            terms=1,
            of_offset=lambda offset: np.ones_like(offset)[..., None],
            of_end=lambda end: ((start <= end) & (end <= stop)).astype(np.int64)[..., None],
        )
        return Masked(x.party, x.dims, 0, [pieces])

    x = np.arange(64)
    got = on_shares(through(lambda x: Opening.of(x, 0, 6), inside), x, seed=seed)
    assert np.array_equal(got, (start <= x) & (x <= stop))


@given(seeds)
def test_exp(seed):
    x = spanning(-9.2, 4.2, seed)
    got = on_shares(through(as_exponent, exp), x, seed=seed)
    assert np.all(np.abs(got - np.exp(x)) < 0.0007 * np.exp(x) + 2**-24)


@given(seeds)
def test_exp_of_a_hidden_score_is_zero(seed):
    assert not on_shares(through(as_exponent, exp), spanning(6.3, 20.7, seed), seed=seed).any()


@given(seeds)
def test_reciprocal(seed):
    x = np.exp(spanning(np.log(0.0175), np.log(63), seed, count=8))
    assert np.abs(on_shares(through(as_divisor, reciprocal), x, seed=seed) * x - 1).max() < 0.0003


@given(seeds, st.sampled_from([1, 3, 32, 100]), st.integers(1, WINDOW))
@pytest.mark.parametrize("scores", ["random", "highest", "lowest", "equal", "dominant", "both bounds"])
def test_attention(scores, seed, size, count):
    generator = np.random.default_rng(seed)
    visible = generator.permutation(SLOTS) < count
    query = generator.choice([-1.005, 1.005], (1, size))
    keys = {
        "random": generator.uniform(-1, 1, (SLOTS, size)),
        "highest": np.tile(query, (SLOTS, 1)),
        "lowest": np.tile(-query, (SLOTS, 1)),
        "equal": np.tile(generator.uniform(-1, 1, size), (SLOTS, 1)),
        "dominant": np.where(np.arange(SLOTS)[:, None] == visible.argmax(), query, -query),
        "both bounds": generator.choice([-1, 1], (SLOTS, 1)) * query,
    }[scores]

    def program(keys, query):
        k, q = yield from open_together("test", keys=as_state(keys), query=as_state(query))
        return (yield from attend(k, q, visible & keys.party.is_device, 8))

    weights = np.exp(keys[visible] @ query[0] / 2.0 ** score_shift(size))
    expected = weights @ keys[visible] / weights.sum()
    assert np.abs(on_shares(program, keys, query, seed=seed) - expected).max() < 0.002


def test_a_label_cannot_be_drawn_twice():
    def program(x):
        yield from open_together("test", x=as_state(x))
        yield from open_together("test", x=as_state(x))

    with pytest.raises(RuntimeError, match="reuse a mask"):
        on_shares(program, np.zeros(3))
