"""Exact binomial tails, and the share of false alarms that each check may spend."""

import math

import numpy as np

FALSE_ALARM = 1e-7
"""The most that one check may fail an honest run. Fewer than ten checks rest on chance."""


def at_least(hits: int, trials: int, chance: float = 0.5) -> float:
    """The probability of `hits` or more successes in independent `trials`."""
    if hits <= 0:
        return 1.0
    ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(trials - hits + 1)
    first = ways + hits * math.log(chance) + (trials - hits) * math.log1p(-chance)
    counts = np.arange(hits, trials)
    steps = np.log((trials - counts) / (counts + 1) * (chance / (1 - chance)))
    return min(1.0, math.exp(first) + float(np.exp(first + np.cumsum(steps)).sum()))


def as_lopsided(ones: int, tosses: int) -> float:
    """The probability that a fair coin lands at least this far from even, on either side."""
    return min(1.0, 2 * at_least(max(ones, tosses - ones), tosses))
