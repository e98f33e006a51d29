"""Untrained models of any size, for benchmarks, the audit and tests."""

import math

import numpy as np
from numpy.typing import NDArray

from hushmove import Catalogue, Place
from hushmove.ranker import Ranker
from hushmove_server.certificate import weight_dims
from hushmove_server.model import Model


def random_weights(
    places: int = 200,
    hidden: int = 128,
    history: int | None = None,
    place_width: int = 64,
    time_width: int = 16,
    seed: int = 0,
) -> dict[str, NDArray[np.float32]]:
    """Rows are about as large as training leaves them, so the plan and its costs are a trained model's."""
    generator = np.random.default_rng(seed)
    weights = {}
    for name, dims in weight_dims(
        places, place_width, time_width, hidden, history or max(1, hidden // 4)
    ).items():
        if name.endswith("_embedding"):
            reach = 1.0
        elif len(dims) == 1:
            reach = 0.2
        elif name.endswith("_ih"):
            reach = 1.6 / math.sqrt(dims[1])
        else:
            reach = min(1.0, (80 if name == "output_weight" else 8) / dims[1])
        weights[name] = generator.uniform(-reach, reach, dims).astype(np.float32)
    return weights


def random_model(places: int = 200, hidden: int = 128, history: int | None = None, seed: int = 0) -> Model:
    """Its places are "0", "1" and so on, scattered over about 20 km. Its error is not measured."""
    positions = np.random.default_rng(seed).uniform([40.6, -74.1], [40.8, -73.85], (places, 2)).round(6)
    catalogue = Catalogue(
        Place(str(row), f"Place {row}", *where) for row, where in enumerate(positions.tolist())
    )
    return Model(random_weights(places, hidden, history, seed=seed), catalogue, Ranker.default(), 0.0)
