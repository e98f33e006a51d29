"""Repeatable runs of the source constructions."""

import random

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from hushmove_tools.baselines.harness import Split, run

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
seeds = st.integers(0, 2**32)


def words(bits):
    """Signed integers of that width, often at or beside an edge."""
    half = 1 << (bits - 1)
    return st.sampled_from([-half, -half + 1, -1, 0, 1, half - 2, half - 1]) | st.integers(-half, half - 1)


def run_on(gate, values, seed=0, *, scale=0, bits=64, device_share=None):
    """Runs `gate` on shares of the integers `values`."""
    entropy, values = random.Random(seed).randbytes, np.array(values, np.int64)
    split = Split.of(values, scale, bits - scale, entropy)
    if device_share is not None:
        device = np.full_like(values, device_share)
        split = Split(device, values - device, scale, bits - scale)
    return run(lambda player: gate(split.held_by(player)), entropy)
