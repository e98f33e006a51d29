"""Two-party logistic prediction, after patent CN112966809A, on the SDK's sine-series sigmoid.

Each party holds some of the features and the weights for them. Its own weighted sum is therefore already an
additive share of the score, and one opening gives shares of the probability.

Range: each party's sum within a public bound, which sets the series' period. Error: below 0.001.
Cost: one flight, whatever the number of features.
"""

import math
from dataclasses import dataclass

import numpy as np

from hushmove import InputError
from hushmove.core.gates.sigmoid import SIGMOID_MARGIN, as_angle, sigmoid
from hushmove.core.link import Flow
from hushmove.core.party import Party
from hushmove.core.plan import LIMITS
from hushmove.core.ring import encode
from hushmove.core.shared import Shared
from hushmove_tools.baselines.harness import Floats
from hushmove_tools.baselines.primitives import opened

MAX_BOUND = (LIMITS["gate_period"][1] // 2 - SIGMOID_MARGIN) // 2

_SCORE_SCALE = 24


@dataclass(frozen=True, repr=False)
class Part:
    """One party's columns of the samples, a row for each sample, and its part of the model."""

    features: Floats
    weights: Floats
    bias: float = 0.0


def predict(party: Party, own: Part, bound: float) -> Flow[Shared]:
    """Shares of each sample's probability. The dealer passes zeros, for as many samples."""
    if not 0 < bound <= MAX_BOUND:
        raise InputError(f"The bound on a party's weighted sum must be above 0 and at most {MAX_BOUND}.")
    sums = own.features @ own.weights + own.bias
    # Past its period the series gives a wrong answer that nobody could notice.
    if not np.all(np.abs(sums) <= bound):
        raise InputError(f"A weighted sum is not within the bound of {bound:g}. Agree on a larger bound.")
    period = 1 << math.ceil(math.log2(2 * (2 * bound + SIGMOID_MARGIN)))
    score = Shared(party, encode(sums, _SCORE_SCALE), _SCORE_SCALE, 64 - _SCORE_SCALE)
    (angle,) = yield from opened(as_angle(score, period))
    return sigmoid(angle).shared(whole=2)
