"""The network's logits as features, for the scorers that correct the device's own scores."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushmove.ranker.scorer import Floats, log_total
from hushmove.ranker.situation import Situation

FEATURES = ("standing", "opinion")
CONTEXT = ("agreement", "confidence")

_LIMIT = 10
"""Beyond this, in nats, training has seen too little for a larger value to mean more."""


class Advice:
    """What the network says, measured against the device's scores for first visits."""

    def __init__(self, now: Situation, first_scores: Floats, logits: NDArray[Any]) -> None:
        self._now = now
        fresh = first_scores[now.unvisited]
        self._first_standing = first_scores - (log_total(fresh) if len(fresh) else 0)
        together = (self._first_standing + logits)[now.unvisited] if len(fresh) else logits
        expected = log_total(together)
        self._opinion = logits - expected
        agreement = expected - log_total(logits) + math.log(len(logits))
        summary = np.clip([agreement, together.max() - expected + 2], -_LIMIT, _LIMIT)
        self.context = np.concatenate([now.context, summary], dtype=np.float32)

    def on_firsts(self, features: Floats) -> Floats:
        return _extended(features, self._first_standing, self._opinion)

    def on_returns(self, features: Floats, scores: Floats) -> Floats:
        opinion = np.where(self._now.listed, self._opinion[self._now.rows], 0)
        return _extended(features, scores - log_total(scores), opinion)


def _extended(features: Floats, standing: NDArray[Any], opinion: NDArray[Any]) -> Floats:
    rows = np.clip([standing / 4 + 1, opinion], -_LIMIT, _LIMIT)
    return np.concatenate([features, rows], dtype=np.float32)
