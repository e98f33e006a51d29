"""Recorded choices among options, cut down to a fixed number of options without biasing the fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushmove.ranker.scorer import Floats, Inputs

ABSENT = -1e4
"""The offset of a slot that holds no option."""


def inclusion(chances: NDArray[Any], size: int, random: np.random.Generator) -> tuple[NDArray[Any], Floats]:
    """Priority sampling: indices of at most `size` options, likely ones mostly, and each option's log weight.

    Sums over the sample, weighted, estimate sums over all options. An option of chance zero is never drawn.
    """
    possible = np.flatnonzero(chances)
    if len(possible) <= size:
        return possible, np.zeros(len(chances), np.float32)
    shares = 0.8 * chances / chances.sum() + 0.2 / len(possible)
    priorities = shares[possible] / (1 - random.random(len(possible)))
    order = np.argpartition(-priorities, size)
    return possible[order[:size]], np.log(np.maximum(priorities[order[size]] / shares, 1), dtype=np.float32)


def shortlist(
    scores: Floats, chosen: int | None, size: int, random: np.random.Generator
) -> tuple[NDArray[np.int64], Floats]:
    """`size` options, the chosen one first, and the offsets that make their softmax stand for the whole."""
    present = scores > ABSENT
    chances = np.exp(np.maximum(scores - scores.max(), -50)) * present
    drawn, log_weights = inclusion(chances, size - 1, random)
    if chosen is not None:
        drawn = np.append(chosen, drawn[drawn != chosen])
    options, offsets = np.zeros(size, np.int64), np.full(size, ABSENT, np.float32)
    options[: len(drawn)], offsets[: len(drawn)] = drawn, log_weights[drawn]
    return options, offsets


class Choices:
    """Room for `capacity` choices, which is all the memory that this takes however large the table."""

    def __init__(self, inputs: Inputs, capacity: int, options: int, random: np.random.Generator) -> None:
        self.features = np.zeros((capacity, options, len(inputs.features)), np.float16)
        self.offsets = np.zeros((capacity, options), np.float32)
        self.context = np.zeros((capacity, len(inputs.context)), np.float32)
        self.chose_none = np.zeros(capacity, bool)
        self._count = 0
        self._inputs, self._random = inputs, random

    def __len__(self) -> int:
        return self._count

    def add(self, features: Floats, context: Floats, chosen: int | None, guide: Floats, base: Floats) -> None:
        """`guide` scores steer the sampling. The fitted scorer will be added to the `base` scores."""
        options, offsets = shortlist(guide + base, chosen, self.offsets.shape[1], self._random)
        at = self._count
        self.features[at], self.offsets[at] = features[:, options].T, offsets + base[options]
        self.context[at], self.chose_none[at] = context, chosen is None
        self._count += 1

    def keep_only(self, features: Sequence[str], context: Sequence[str]) -> None:
        """Zeroes all other inputs, so that a fit gives them no weight."""
        self.features[: len(self), :, ~np.isin(self._inputs.features, features)] = 0
        self.context[: len(self), ~np.isin(self._inputs.context, context)] = 0
