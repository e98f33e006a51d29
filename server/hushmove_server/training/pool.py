"""A sample of the catalogue for one person, so that the cost of a case does not grow with the catalogue."""

import numpy as np

from hushmove.catalogue import Catalogue
from hushmove.core.window import UNKNOWN
from hushmove.ranker.firsts import Pool, first_features
from hushmove.ranker.scorer import Floats
from hushmove.ranker.situation import Situation
from hushmove_server.training.choices import ABSENT, inclusion
from hushmove_server.training.people import Person

SIZE = 2000
ANCHORS = 16


class PersonalPool:
    """The person's own places, most of those around them, and a weighted sample of the rest."""

    def __init__(self, person: Person, catalogue: Catalogue, random: np.random.Generator) -> None:
        own = np.unique(person.rows[person.rows != UNKNOWN])
        nearness = np.full(len(catalogue), 1e-9)
        for anchor in random.permutation(own)[:ANCHORS]:
            squares = np.square(catalogue.points - catalogue.points[:, anchor, None]).sum(axis=0)
            nearness += np.fmax(1 / (squares + 1), 0)  # fmax turns NaN into 0
        nearness[own] = 0
        drawn, log_weights = inclusion(nearness, SIZE, random)
        log_weights[own] = 0
        self.rows = np.union1d(own, drawn)
        self._log_weights = log_weights[self.rows]
        weights = np.exp(self._log_weights, dtype=np.float64)
        self._pool = Pool(catalogue.points[:, self.rows], catalogue.kinds[self.rows], weights)

    def options(self, now: Situation) -> tuple[Floats, Floats]:
        """Each place's features as a first visit, and the offset to add to its score."""
        offsets = np.where(now.unvisited[self.rows], self._log_weights, np.float32(2 * ABSENT))
        return first_features(now, self._pool), offsets

    def index(self, row: int) -> int | None:
        return None if row == UNKNOWN else int(np.searchsorted(self.rows, row))
