"""Which part of the world the map shows, and where marks go on it. Plain geometry, with no Kivy."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]
"""Shape (n, 2)."""

EQUATOR = 40_075_000.0
WIDEST, CLOSEST = 256.0, EQUATOR * 8
"""Limits on `scale`: the whole world in 256 pixels, and 8 pixels a metre."""


def project(lat: ArrayLike, lon: ArrayLike) -> Points:
    """Mercator, in units of the equator's length, north up. An unknown position gives NaN."""
    north = np.arcsinh(np.tan(np.radians(np.clip(np.asarray(lat, np.float64), -85, 85))))
    return np.column_stack([np.asarray(lon, np.float64) / 360, north / math.tau])


def offsets(points: Points, origin: Points) -> Points:
    """The shorter way round, for cities on the date line."""
    away = points - origin
    away[..., 0] -= np.round(away[..., 0])
    return away


@dataclass
class Viewport:
    """Pixels count from the middle of the map."""

    centre: Points = field(default_factory=lambda: np.zeros(2))
    scale: float = WIDEST

    @property
    def metres_per_pixel(self) -> float:
        return EQUATOR / self.scale / math.cosh(self.centre[1] * math.tau)

    def pixels(self, points: Points) -> Points:
        return offsets(points, self.centre) * self.scale

    def pan(self, pixels: ArrayLike) -> None:
        self.centre = self.centre - np.asarray(pixels) / self.scale
        self.centre[1] = np.clip(self.centre[1], -0.5, 0.5)

    def zoom(self, factor: float, about: ArrayLike = (0, 0)) -> None:
        self.pan(np.negative(about))
        self.scale = min(max(self.scale * factor, WIDEST), CLOSEST)
        self.pan(about)

    def fit(self, points: Points, size: ArrayLike, least_metres: float) -> None:
        away = offsets(points, points[0])
        low, high = away.min(axis=0), away.max(axis=0)
        self.centre = points[0] + (low + high) / 2
        least = least_metres / self.metres_per_pixel / self.scale
        self.scale = max(WIDEST, float(np.min(np.asarray(size) / np.maximum(high - low, least))))


def round_length(metres: float) -> int:
    """The largest of 1, 2, 5, 10, 20, ... that is not longer."""
    power: int = 10 ** max(0, math.floor(math.log10(metres)))
    return power * max(step for step in (1, 2, 5) if step * power <= max(metres, 1))


def spread(spots: Points, taken: Points, gap: float) -> Points:
    """Moves each spot, in order, to the nearest position that is `gap` clear of those before and `taken`."""
    turns = np.exp(1j * np.linspace(math.tau / 4, math.tau * 5 / 4, 12, endpoint=False))
    moves = np.concatenate([[0], *(turns * gap * ring for ring in (0.6, 1.05, 1.6, 2.1, 3.2))])
    placed = list(taken @ [1, 1j])
    for spot in spots @ [1, 1j]:
        clear = (np.abs((spot + moves)[:, None] - np.array(placed)) >= gap).all(axis=1)
        placed.append(spot + moves[clear.argmax()])
    moved = np.array(placed[len(taken) :], np.complex128)
    return np.column_stack([moved.real, moved.imag])
