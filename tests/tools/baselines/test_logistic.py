import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushmove import InputError
from hushmove_tools.baselines.harness import decoded, run
from hushmove_tools.baselines.logistic import MAX_BOUND, Part, predict
from tests.support.baselines import seeded, seeds


def predicted(device, server, bound, seed=0):
    def program(player):
        blank = Part(np.zeros((len(device.features), 0)), np.zeros(0))
        own = blank if player.is_dealer else device if player.is_device else server
        return predict(player, own, bound)

    return run(program, random.Random(seed).randbytes)


def of_sums(sums):
    return Part(np.array(sums, float)[:, None], np.ones(1))


@seeded
@given(st.integers(0, 12), st.integers(0, 12), seeds)
def test_matches_the_whole_model_however_columns_are_split(device_columns, server_columns, seed):
    generator = np.random.default_rng(seed)
    features = generator.uniform(-1, 1, (50, device_columns + server_columns))
    weights = generator.uniform(-2, 2, features.shape[1])
    device = Part(features[:, :device_columns], weights[:device_columns])
    server = Part(features[:, device_columns:], weights[device_columns:], bias=0.75)
    done = predicted(device, server, bound=25, seed=seed)
    assert np.abs(decoded(done) - 1 / (1 + np.exp(-(features @ weights + 0.75)))).max() < 0.001
    assert [len(message) for message in done.messages] == [3 * 50] * 2


@pytest.mark.parametrize("bound", [0.01, 3, 11, 11.5, 27, 59, 123, MAX_BOUND])
def test_right_up_to_the_bound(bound):
    first, second = np.meshgrid(*[np.linspace(-bound, bound, 11)] * 2)
    done = predicted(of_sums(first.ravel()), of_sums(second.ravel()), bound)
    assert np.abs(decoded(done) - 1 / (1 + np.exp(-(first + second).ravel()))).max() < 0.001


@pytest.mark.parametrize("total", [11.01, -12, np.nan, np.inf])
def test_a_sum_past_the_bound_is_refused(total):
    with pytest.raises(InputError, match="not within the bound of 11"):
        predicted(of_sums([0]), of_sums([total]), 11)


@pytest.mark.parametrize("bound", [0, -1, MAX_BOUND + 1, np.nan])
def test_an_unusable_bound_is_refused(bound):
    with pytest.raises(InputError, match=f"at most {MAX_BOUND}"):
        predicted(of_sums([0]), of_sums([0]), bound)
