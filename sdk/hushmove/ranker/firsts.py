"""Features of catalogue places: why go to this one for the first time?"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushmove.ranker.scorer import Floats, slices
from hushmove.ranker.situation import Doubles, Situation, log_km, square_lengths

ANCHORS = 24
"""How many of the user's places stand for where they spend their time."""
UNLOCATED_KM = 5
"""A place with no position counts as this far off on each axis. `located` lets training correct that."""

FEATURES = (
    "located",
    "distance",
    "far",
    "distance_from_previous",
    "places_nearer",
    "usual_step",
    "beside_own_places",
    "around_own_places",
    "kind_liked",
    "kind_tried",
    "same_kind",
    "kind_share",
)

_RING_WIDTH = 0.5
_RINGS = 28
"""Rings around the user, equally wide in the logarithm of distance, from next door to across the Earth."""


class Pool(NamedTuple):
    """Catalogue places to score. In training they are a sample, and each stands for `weights` places."""

    points: Doubles
    kinds: NDArray[np.int64]
    weights: Doubles | None = None


def first_features(now: Situation, pool: Pool | None = None) -> Floats:
    """A row for each of FEATURES and a column for each place, visited or not; by default the catalogue's."""
    pool = pool or Pool(now.catalogue.points, now.catalogue.kinds)
    features = np.zeros((len(FEATURES), len(pool.kinds)), np.float32)
    for name, values in (_by_position(now, pool) | _by_kind(now, pool)).items():
        features[FEATURES.index(name)] = values
    return features


def _by_position(now: Situation, pool: Pool) -> dict[str, NDArray[Any]]:
    located = ~np.isnan(pool.points[0])
    if not len(now.trail) or not located.any():
        return {}
    # Measured from here, single precision is enough, and twice as fast.
    here = now.points[:, now.trail[-1], None]
    offsets = (pool.points - here).astype(np.float32)
    offsets[:, ~located] = UNLOCATED_KM
    previous = (now.points[:, now.trail[-2:][0], None] - here).astype(np.float32)
    squares = square_lengths(offsets)
    distance = log_km(squares)
    rings = _ring(distance)
    nearer = np.cumsum(np.bincount(rings, pool.weights, _RINGS))
    steps = np.convolve(np.bincount(_ring(now.steps), minlength=_RINGS), [0.1, 0.2, 0.4, 0.2, 0.1], "same")
    beside, around = _closeness_to_anchors(now, now.points - here, offsets, squares)
    return {
        "located": located,
        "distance": distance / 2,
        "far": np.log(squares + 1) / 4,
        "distance_from_previous": log_km(square_lengths(offsets - previous)) / 2,
        "places_nearer": (np.log(nearer + 1) / 2 - 2)[rings],
        "usual_step": (np.log((steps + 0.3) / (steps.sum() + 0.3 * _RINGS)) + 3)[rings],
        "beside_own_places": beside,
        "around_own_places": around,
    }


def _ring(distance: NDArray[Any]) -> NDArray[np.int64]:
    return np.asarray((distance + 4) / _RING_WIDTH, np.int64)


def _closeness_to_anchors(now: Situation, own: Doubles, offsets: Floats, squares: Floats) -> Floats:
    """The logarithm of a heavy-tailed density of the user's visits, at street and at district scale."""
    weights = np.sqrt(now.per_place(np.exp(now.back / -40))) * now.located
    chosen = np.argsort(-weights, kind="stable")[: min(ANCHORS, np.count_nonzero(now.located))]
    anchors, shares = own[:, chosen].T, (weights[chosen] / weights[chosen].sum()).astype(np.float32)
    # |a - p|^2 + scale^2 for all pairs, as one product. Its terms cancel, so far anchors are blurred by more
    # than rounding could take away.
    left = np.ones((2, len(chosen), 5), np.float32)
    left[..., :3], left[..., 3] = -2 * anchors, square_lengths(anchors.T) * (1 + 2e-6) + [[0.1**2], [1.0**2]]
    right = np.vstack([offsets, np.ones_like(squares), squares])
    density = np.empty((2, len(squares)), np.float32)
    for part in slices(len(squares), left[0].size):
        spread = left @ right[:, part]
        density[:, part] = shares @ np.reciprocal(spread, out=spread)
    return np.asarray(np.log(density) / 3)


def _by_kind(now: Situation, pool: Pool) -> dict[str, Doubles]:
    kinds = pool.kinds
    offered = np.bincount(kinds, pool.weights, now.kinds.max() + 1)
    if len(offered) == 1:
        return {}
    share = (offered + 1) / (offered.sum() + len(offered))
    listed = now.kinds[now.listed]
    tried = np.bincount(listed, minlength=len(offered))
    liked = np.bincount(listed, now.per_place(np.exp(now.back / -20))[now.listed], len(offered))
    here = now.kinds[now.here]
    return {
        "kind_liked": np.log1p(liked)[kinds],
        "kind_tried": np.log((tried / share + 30) / (len(listed) + 30))[kinds],
        "same_kind": (kinds == here) * float(here > 0),
        "kind_share": (np.log(share) / 2 + 2)[kinds],
    }
