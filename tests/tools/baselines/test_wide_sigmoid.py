import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushmove import InputError
from hushmove_tools.baselines.harness import decoded
from hushmove_tools.baselines.wide_sigmoid import WORD_SIZES, sigmoid, tanh
from tests.support.baselines import run_on, seeded, seeds, words

ERROR = 0.00002
CURVES = [(sigmoid, lambda x: np.exp(-np.logaddexp(0, -x))), (tanh, np.tanh)]


@pytest.mark.parametrize(("gate", "exact"), CURVES)
@seeded
@given(st.sampled_from(WORD_SIZES), seeds, st.data())
def test_right_over_the_whole_word_at_any_scale(gate, exact, bits, seed, data):
    scale, share = data.draw(st.integers(0, bits - 1)), data.draw(st.none() | words(bits))
    powers = [sign * (1 << bit) + step for bit in range(bits - 1) for sign in (1, -1) for step in (-1, 0)]
    half = 1 << (bits - 1)
    values = [-half, half - 1, *powers, *data.draw(st.lists(words(bits), max_size=8))]
    done = run_on(gate, values, seed, scale=scale, bits=bits, device_share=share)
    assert np.abs(decoded(done) - exact(np.array(values) / 2.0**scale)).max() < ERROR


@pytest.mark.parametrize(("gate", "exact"), CURVES)
def test_right_at_every_value_where_the_curve_bends(gate, exact):
    values = np.arange(-16 << 8, 16 << 8)
    done = run_on(gate, values, scale=8, bits=16)
    assert np.abs(decoded(done) - exact(values / 256)).max() < ERROR


@pytest.mark.parametrize(("bits", "flights"), [(16, 13), (32, 16), (64, 17)])
def test_flights(bits, flights):
    assert len(run_on(sigmoid, [1], bits=bits).messages) == 1 + flights


def test_other_word_sizes_are_refused():
    with pytest.raises(InputError, match="not 24"):
        run_on(sigmoid, [1], bits=24)
