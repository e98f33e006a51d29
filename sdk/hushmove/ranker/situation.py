"""What the recalled visits say about the present moment. Every feature is built on this."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushmove.catalogue import Catalogue
from hushmove.core.window import UNKNOWN
from hushmove.geo import to_points
from hushmove.history import History
from hushmove.ranker.scorer import Floats

Doubles = NDArray[np.float64]

DAY = 86_400
NEXT_DOOR = 0.03
"""Added to kilometres before a logarithm: positions are no finer than this."""

CONTEXT = (
    "one",
    "visits",
    "places",
    "seen_once",
    "new_lately",
    "new_after_here",
    "new_after_this_hour",
    "repeats",
    "repeats_after_here",
    "just_repeated",
    "visits_here",
    "visits_today",
    "listed_share",
    "listed_here",
    "located_here",
    "hour_sine",
    "hour_cosine",
    "half_day_sine",
    "half_day_cosine",
    "weekend",
    "weekend_tomorrow",
    "last_wait",
    "usual_wait",
    "wait_after_here",
    "last_step",
    "usual_step",
    "from_usual_places",
)


class Situation:
    """The recalled visits of a history that is not empty, seen from the last one ("here" and "now").

    Arrays run over visits (oldest first), over moves (from each visit to the next) or over recalled places.
    """

    def __init__(self, history: History, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        visited_rows = history.rows
        self.unvisited = np.ones(len(catalogue), bool)
        self.unvisited[visited_rows[visited_rows != UNKNOWN]] = False

        # Per place. `numbers` index history.ids; `place` gives each visit's index into `numbers`.
        self.numbers, self.first, self.place, self.counts = np.unique(
            history.place, return_index=True, return_inverse=True, return_counts=True
        )
        self.here = int(self.place[-1])
        self.rows = visited_rows[self.numbers]
        self.listed = self.rows != UNKNOWN
        self.kinds = np.zeros(len(self.rows), np.int64)
        self.kinds[self.listed] = catalogue.kinds[self.rows[self.listed]]
        self.points = to_points(history.lat[self.numbers], history.lon[self.numbers])
        self.located = ~np.isnan(self.points[0])

        # Per visit.
        utc, local = history.utc, history.local
        self.back = np.arange(len(utc) - 1, -1, -1.0)
        self.hours_ago = np.maximum(utc[-1] - utc, 0) / 3600
        self.hour = local % DAY / 3600
        self.hours_ahead = (local - local[-1]) % DAY / 3600
        self.day = (local - 4 * 3600) // DAY  # a night out belongs to the day before
        self.weekday = (self.day + 3) % 7
        self.trail = self.place[self.located[self.place]]

        # Per move.
        self.from_here = self.place[:-1] == self.here
        self.at_this_hour = np.exp(
            -0.5 * (np.minimum(self.hours_ahead, 24 - self.hours_ahead)[:-1] / 1.5) ** 2
        )
        self.waits = np.log(np.maximum(self.hours_ago[:-1] - self.hours_ago[1:], 0) + 0.02)
        path = self.points[:, self.trail]
        self.steps = log_km(square_lengths(path[:, 1:] - path[:, :-1]))

        self.squares = self.squares_from(-1)
        self.context = self._context()

    def squares_from(self, stop: int) -> Doubles:
        """Square km to each place from a located visit, counted from the end; NaN if either is unknown."""
        if not len(self.trail):
            return np.full(len(self.numbers), np.nan)
        return square_lengths(self.points - self.points[:, self.trail[stop:][0], None])

    def per_place(self, weights: Doubles) -> Doubles:
        """Sums over each place's visits. Weights of moves count for the places that they led to."""
        places = self.place[len(self.place) - len(weights) :]
        return np.asarray(np.bincount(places, weights, len(self.numbers)), np.float64)

    def _context(self) -> Floats:
        visits = len(self.place)
        was_new = np.zeros(visits)
        was_new[self.first] = 1
        was_new, repeated = was_new[1:], (self.place[1:] == self.place[:-1]).astype(np.float64)
        lately, from_here = np.exp(self.back[1:] / -12), self.from_here.astype(np.float64)
        newness, repeats = _mean(was_new, lately, 0.6), (repeated.sum() + 0.1) / (visits + 1)
        wait = _mean(self.waits, lately, 2)
        angle = self.hour[-1] * math.pi / 12
        away = log_km(self.squares[self.trail])
        values = {
            "one": 1,
            "visits": math.log(visits) - 3,
            "places": math.log(len(self.counts)) - 2,
            "seen_once": _odds((np.count_nonzero(self.counts == 1) + 0.6) / (visits + 1.5)),
            "new_lately": _odds(newness),
            "new_after_here": _odds(_mean(was_new, from_here, newness)),
            "new_after_this_hour": _odds(_mean(was_new, self.at_this_hour, newness)),
            "repeats": _odds(repeats) + 3,
            "repeats_after_here": _odds(_mean(repeated, from_here, repeats)) + 3,
            "just_repeated": repeated[-1:].sum(),
            "visits_here": math.log(self.counts[self.here]),
            "visits_today": math.log(np.count_nonzero(self.day == self.day[-1])),
            "listed_share": _odds((np.count_nonzero(self.listed) + 1) / (len(self.listed) + 2)),
            "listed_here": self.listed[self.here],
            "located_here": self.located[self.here],
            "hour_sine": math.sin(angle),
            "hour_cosine": math.cos(angle),
            "half_day_sine": math.sin(2 * angle),
            "half_day_cosine": math.cos(2 * angle),
            "weekend": self.weekday[-1] >= 5,
            "weekend_tomorrow": self.weekday[-1] in (4, 5),
            "last_wait": self.waits[-1:].sum() / 2,
            "usual_wait": wait / 2,
            "wait_after_here": _mean(self.waits, from_here + 0.2 * self.at_this_hour, wait) / 2,
            "last_step": self.steps[-1:].sum() / 2,
            "usual_step": self.steps.sum() / (len(self.steps) + 1) / 2,
            "from_usual_places": away.sum() / (len(away) + 1) / 2,
        }
        return np.array([values[name] for name in CONTEXT], np.float32)


def log_km(squares: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(0.5 * np.log(squares + NEXT_DOOR**2))


def square_lengths(offsets: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.einsum("ij,ij->j", offsets, offsets))


def _mean(values: Doubles, weights: Doubles, prior: float) -> float:
    """A weighted mean that counts `prior` as two observations."""
    return float((values @ weights + 2 * prior) / (weights.sum() + 2))


def _odds(chance: float) -> float:
    return math.log((chance + 0.002) / (1.002 - chance))
