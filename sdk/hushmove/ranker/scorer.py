"""A linear score plus one hidden layer: every learned part of the ranker is one of these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

MAX_HIDDEN = 256
MAX_WEIGHT = 1000
"""Features are small, so with weights under this no score can overflow."""


class Inputs(NamedTuple):
    """The names of what a scorer reads: features of each option, and a context that all options share."""

    features: Sequence[str]
    context: Sequence[str]

    def dims(self, hidden: int) -> dict[str, tuple[int, ...]]:
        features, context = len(self.features), len(self.context)
        return {
            "linear": (features,),
            "hidden": (hidden, features),
            "hidden_context": (hidden, context),
            "output": (hidden,),
            "shared_linear": (context,),
            "shared_hidden": (hidden, context),
            "shared_output": (hidden,),
        }


@dataclass(frozen=True, eq=False)
class Scorer:
    """Gives each option's log odds against "none of these". The shared weights move all options alike."""

    linear: Floats
    hidden: Floats
    hidden_context: Floats
    output: Floats
    shared_linear: Floats
    shared_hidden: Floats
    shared_output: Floats

    def __call__(self, features: Floats, context: Floats) -> Floats:
        """`features` has a column for each option."""
        shared = self.shared_output @ np.maximum(self.shared_hidden @ context, 0)
        scores: Floats = self.linear @ features + (shared + self.shared_linear @ context)
        threshold = -(self.hidden_context @ context)
        scores -= self.output @ threshold  # relu(x - t) is max(x, t) - t, which saves a pass
        for part in slices(len(scores), self.hidden.size):
            active = self.hidden @ features[:, part]
            scores[part] += self.output @ np.maximum(active, threshold[:, None], out=active)
        return scores

    @classmethod
    def by_name(cls, inputs: Inputs, features: Mapping[str, float], context: Mapping[str, float]) -> Self:
        """A scorer with no hidden layer. Weights that are not named are zero."""
        scorer = cls(**{name: np.zeros(dims, np.float32) for name, dims in inputs.dims(0).items()})
        scorer.linear[[inputs.features.index(name) for name in features]] = list(features.values())
        scorer.shared_linear[[inputs.context.index(name) for name in context]] = list(context.values())
        return scorer

    def to_json(self) -> dict[str, list[float]]:
        # str() gives the shortest decimal that reads back as the same float32.
        return {name: [float(str(w)) for w in weights.ravel()] for name, weights in vars(self).items()}

    @classmethod
    def from_json(cls, data: Any, inputs: Inputs) -> Self:
        """Raises KeyError, TypeError or ValueError unless `data` is a scorer of these inputs."""
        hidden = len(data["output"])
        if hidden > MAX_HIDDEN:
            raise ValueError
        return cls(**{name: _weights(data[name]).reshape(dims) for name, dims in inputs.dims(hidden).items()})


def _weights(values: Any) -> Floats:
    if type(values) is not list or not all(type(v) in (int, float) and abs(v) <= MAX_WEIGHT for v in values):
        raise ValueError
    return np.array(values, np.float32)


def log_total(scores: NDArray[Any]) -> float:
    """The logarithm of the sum of the exponentials; minus infinity for no scores."""
    peak = float(scores.max(initial=-np.inf))
    return peak if peak == -np.inf else peak + float(np.log(np.exp(scores - peak).sum()))


def slices(options: int, products: int) -> list[slice]:
    """Runs of options that take `products` multiplications each, short enough to stay in the cache.

    OpenBLAS would also wake its threads for a larger product, which costs more than it saves.
    """
    size = 2**18 // max(1, products)
    return [slice(start, start + size) for start in range(0, options, size)]
