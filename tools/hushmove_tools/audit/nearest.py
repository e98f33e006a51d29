"""The nearest-embedding check: can the owner of the embedding table read places out of what it sees?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hushmove_tools.audit.tails import at_least

_BATCH = 128  # rows compared with the whole table at once, which bounds memory


@dataclass(frozen=True)
class Recovery:
    """`found` of `tried` visits were named rightly, among `places` rows."""

    found: int
    tried: int
    places: int

    @property
    def by_luck(self) -> float:
        """The probability that blind guesses do as well, if the visits were drawn uniformly."""
        return at_least(self.found, self.tried, 1 / self.places)


def recover_places(seen: ArrayLike, table: ArrayLike, visited: ArrayLike) -> Recovery:
    """Guesses the nearest row of `table` for each row of `seen`, and scores that against `visited`.

    A mask that is not centred on zero, such as a float from [0, 1), is allowed for by removing the mean.
    """
    rows, points = np.asarray(table, np.float64), np.asarray(seen, np.float64)
    points = points - (points.mean() - rows.mean())
    half_norms = (rows**2).sum(1) / 2
    batches = np.split(points, range(_BATCH, len(points), _BATCH))
    guesses = np.concatenate([(batch @ rows.T - half_norms).argmax(1) for batch in batches])
    return Recovery(int((guesses == np.asarray(visited)).sum()), len(points), len(rows))
