"""A linear score plus one hidden layer: every learned part of the ranker is one of these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

MAX_HIDDEN = 256
MAX_WEIGHT = 1000
"""Features are small, so with weights under this no score can overflow."""


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores options from their features (one row a feature) and a context that they share."""

    linear: Floats
    hidden: Floats
    context: Floats
    output: Floats

    @classmethod
    def by_name(cls, names: Sequence[str], context_size: int, weights: Mapping[str, float]) -> Self:
        """A scorer with no hidden layer."""
        linear = np.zeros(len(names), np.float32)
        linear[[names.index(name) for name in weights]] = list(weights.values())
        hidden, context = np.zeros((0, len(names)), np.float32), np.zeros((0, context_size), np.float32)
        return cls(linear, hidden, context, np.zeros(0, np.float32))

    def __call__(self, features: Floats, context: Floats) -> Floats:
        active = self.hidden @ features
        active += (self.context @ context)[:, None]
        np.maximum(active, 0, out=active)
        return self.linear @ features + self.output @ active

    def to_json(self) -> dict[str, list[float]]:
        return {field.name: getattr(self, field.name).ravel().tolist() for field in fields(self)}

    @classmethod
    def from_json(cls, data: Any, size: int, context_size: int) -> Self:
        """Raises KeyError, TypeError or ValueError unless `data` is a scorer of these sizes."""
        width = len(data["output"])
        if width > MAX_HIDDEN:
            raise ValueError
        return cls(
            _weights(data["linear"], size),
            _weights(data["hidden"], width, size),
            _weights(data["context"], width, context_size),
            _weights(data["output"], width),
        )


def _weights(values: Any, *shape: int) -> Floats:
    if type(values) is not list or not all(type(v) in (int, float) and abs(v) <= MAX_WEIGHT for v in values):
        raise ValueError
    return np.array(values, np.float32).reshape(shape)
