"""Distances on the Earth."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

EARTH_RADIUS = 6_371_000.0


def distance(lat: ArrayLike, lon: ArrayLike, to_lat: ArrayLike, to_lon: ArrayLike) -> NDArray[np.float64]:
    """Great-circle metres between positions in degrees; NaN where one is unknown."""
    start, end = np.radians(lat), np.radians(to_lat)
    turn = np.radians(np.subtract(to_lon, lon))
    haversine = np.sin((end - start) / 2) ** 2 + np.cos(start) * np.cos(end) * np.sin(turn / 2) ** 2
    return np.asarray(2 * EARTH_RADIUS * np.arcsin(np.sqrt(np.minimum(haversine, 1))), np.float64)


def to_points(lat: NDArray[np.float64], lon: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows of x, y and z, in km from the Earth's centre: distances between many then need no trigonometry."""
    up, around = np.radians(lat), np.radians(lon)
    km = EARTH_RADIUS / 1000
    level = km * np.cos(up)
    return np.array([level * np.cos(around), level * np.sin(around), km * np.sin(up)])
