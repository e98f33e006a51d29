"""The range certificate: bounds that hold for every input, from the quantised weights alone.

The protocol's widths follow from the plan that it gives, so a model either never wraps or is refused.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from hushmove import ModelError
from hushmove.core import Plan
from hushmove.core.gates.sigmoid import SIGMOID_MARGIN, TANH_MARGIN
from hushmove.core.plan import LIMITS
from hushmove.core.window import TIME_SLOTS

Weights = Mapping[str, NDArray[np.float32]]

GRUS = ("current", "history")
EMBEDDING_LIMIT = 16
WEIGHT_LIMIT = 1024

_MARGIN = 1.01  # rounding can take a state slightly past 1
_ROWS_AT_ONCE = 4096


def certify(weights: Weights) -> Plan:
    sizes = _sizes(weights)
    for name, values in weights.items():
        limit = EMBEDDING_LIMIT if name.endswith("_embedding") else WEIGHT_LIMIT
        if not np.isfinite(values).all():
            raise ModelError(f"The model's {name} holds a NaN or an infinity. Train it again.")
        if np.abs(values).max() >= limit:
            raise ModelError(f"The model's {name} is out of range: every value must be within +-{limit}.")

    reaches = [np.split(_gate_reach(weights, gru), 3) for gru in GRUS]
    gates = max(max(reset.max(), update.max()) for reset, update, _ in reaches)
    candidates = max(candidate.max() for *_, candidate in reaches)
    logits = (_row_sums(weights["output_weight"]) + np.abs(weights["output_bias"])).max()
    return Plan(
        **sizes,
        gate_period=_rounded_up("gate_period", 2 * (_MARGIN * gates + SIGMOID_MARGIN)),
        candidate_period=_rounded_up("candidate_period", 2 * (_MARGIN * candidates + TANH_MARGIN)),
        logit_bound=_rounded_up("logit_bound", _MARGIN * logits),
    )


def weight_dims(
    places: int, place_width: int, time_width: int, hidden: int, history: int
) -> dict[str, tuple[int, ...]]:
    """The arrays of a model of these sizes. The GRUs' are laid out as torch lays them out."""
    dims: dict[str, tuple[int, ...]] = {
        "place_embedding": (places, place_width),
        "time_embedding": (TIME_SLOTS, time_width),
        "output_weight": (places, hidden + history),
        "output_bias": (places,),
    }
    for gru, size in zip(GRUS, (hidden, history), strict=True):
        dims[f"{gru}.weight_ih"] = (3 * size, place_width + time_width)
        dims[f"{gru}.weight_hh"] = (3 * size, size)
        dims[f"{gru}.bias_ih"] = dims[f"{gru}.bias_hh"] = (3 * size,)
    return dims


def _sizes(weights: Weights) -> dict[str, int]:
    try:
        places, place_width = weights["place_embedding"].shape
        sizes = {
            "places": places,
            "place_width": place_width,
            "time_width": weights["time_embedding"].shape[1],
            "hidden": weights["current.weight_hh"].shape[1],
            "history": weights["history.weight_hh"].shape[1],
        }
    except (KeyError, IndexError, ValueError):
        sizes = {}
    if not sizes or weight_dims(**sizes) != {name: values.shape for name, values in weights.items()}:
        raise ModelError(
            "The model's arrays do not fit together: one is missing, extra or of the wrong size."
        )
    Plan(**{name: least for name, (least, _) in LIMITS.items()} | sizes)  # refuses sizes before any work
    return sizes


def _gate_reach(weights: Weights, gru: str) -> NDArray[np.float64]:
    """For each row, the most that its input and recurrent parts can add up to."""
    place_width = weights["place_embedding"].shape[1]
    by_place, by_time = np.hsplit(weights[f"{gru}.weight_ih"].astype(np.float64), [place_width])
    reach = _row_sums(weights[f"{gru}.weight_hh"])
    reach += np.abs(weights[f"{gru}.bias_ih"]) + np.abs(weights[f"{gru}.bias_hh"])
    for table, columns in ((weights["place_embedding"], by_place), (weights["time_embedding"], by_time)):
        starts = range(0, len(table), _ROWS_AT_ONCE)
        reach += np.max([np.abs(table[at : at + _ROWS_AT_ONCE] @ columns.T).max(0) for at in starts], 0)
    return reach


def _row_sums(matrix: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.asarray(np.abs(matrix).sum(1, dtype=np.float64))


def _rounded_up(name: str, needed: float) -> int:
    least, most = LIMITS[name]
    if needed > most:
        raise ModelError(
            f"The model's weights are too large: it needs a {name.replace('_', ' ')} of {needed:,.0f}, "
            f"and the limit is {most:,}. Train it with `hushmove train`, which caps them."
        )
    return int(2 ** math.ceil(math.log2(max(needed, least))))
