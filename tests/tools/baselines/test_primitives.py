import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushmove_tools.baselines.harness import joined, run
from hushmove_tools.baselines.primitives import select, server_is_less
from tests.support.baselines import run_on, seeded, seeds, words


def compared(server, device, bits, seed=0):
    def program(player):
        own = np.array(server if player.is_server else device, np.uint64).view(np.int64)
        return server_is_less(player, own, bits, whole=2)

    return joined(run(program, random.Random(seed).randbytes)).tolist()


@pytest.mark.parametrize("bits", [1, 4, 7])
def test_comparison_of_every_pair(bits):
    server, device = np.indices((1 << bits, 1 << bits)).reshape(2, -1)
    assert compared(server, device, bits) == (server < device).tolist()


@seeded
@given(st.integers(0, 2**64 - 1), st.integers(5, 64), seeds)
def test_comparison_of_numbers_that_differ_in_any_one_bit_or_in_all_below_it(number, bits, seed):
    number %= 1 << bits
    others = [number ^ flips for bit in range(bits) for flips in (1 << bit, (1 << bit) - 1)]
    assert compared([number] * len(others), others, bits, seed) == [number < other for other in others]


@seeded
@given(words(64), words(64), seeds)
def test_select_is_exact_for_any_word_and_reads_the_bit_mod_2(bit, value, seed):
    done = run_on(lambda x: select(x[0], x[1]), [[bit], [value]], seed)
    assert joined(done).tolist() == [bit % 2 * value]
