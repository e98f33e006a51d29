import math
from fractions import Fraction

import numpy as np
import pytest

from hushmove_tools.audit.nearest import recover_places
from hushmove_tools.audit.tails import FALSE_ALARM, as_lopsided, at_least


@pytest.mark.parametrize(
    ("hits", "trials", "one_in"),
    [(0, 5, 2), (1, 1, 2), (61, 64, 2), (20, 64, 2), (9, 440, 200), (700, 1000, 2)],
)
def test_tails_equal_the_sum_in_fractions(hits, trials, one_in):
    ways = sum(math.comb(trials, k) * (one_in - 1) ** (trials - k) for k in range(hits, trials + 1))
    exact = float(Fraction(ways, one_in**trials))
    assert at_least(hits, trials, 1 / one_in) == pytest.approx(exact, rel=1e-9, abs=0)


def test_a_coin_is_lopsided_on_either_side():
    assert as_lopsided(0, 64) == as_lopsided(64, 64) == pytest.approx(2.0**-63, rel=1e-9, abs=0)
    assert as_lopsided(32, 64) == 1


def test_places_show_through_float_masks_and_not_through_wide_ones():
    generator = np.random.default_rng(0)
    table, visited = generator.normal(size=(500, 64)), generator.integers(500, size=300)
    masks = generator.random((300, 64))
    assert recover_places(table[visited] + masks, table, visited).found == 300
    assert recover_places(table[visited] + masks * 2**20, table, visited).by_luck > FALSE_ALARM
