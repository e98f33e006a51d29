"""The device's secret input to a request, padded so that its shape says nothing of the visits."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hushmove.core.plan import Shape
from hushmove.core.ring import Ring
from hushmove.core.window import BLOCK, SLOTS, UNKNOWN, WINDOW

_EMPTY = -1


@dataclass(frozen=True, repr=False)
class Query:
    """`rows`, `slots` and `real` are (steps, blocks). `held` numbers the visit in each register slot."""

    rows: Ring
    slots: Ring
    real: NDArray[np.bool_]
    held: Ring
    continues: bool = False

    @classmethod
    def full(cls, rows: Ring, slots: Ring, count: int) -> Self:
        """From the latest of `count` visits: all of them, or at least SLOTS."""
        open_block = (count - 1) // BLOCK * BLOCK
        numbers = np.arange(SLOTS, dtype=np.int64).reshape(-1, BLOCK).T + (open_block - WINDOW)
        real = (numbers >= 0) & (numbers < count)
        from_end = np.where(real, numbers - count, -1)
        padded_rows, padded_slots = (np.where(real, column[from_end], UNKNOWN) for column in (rows, slots))
        return cls(padded_rows, padded_slots, real, np.where(real, numbers, _EMPTY).T.ravel())

    @classmethod
    def step(cls, row: int, slot: int, held: Ring) -> Self:
        """One more visit after those that the register holds. It may start a new block."""
        number = int(held.max()) + 1
        point = np.array([[[row]], [[slot]]], np.int64)
        return cls(
            point[0], point[1], np.ones((1, 1), bool), np.append(held[1:], number), number % BLOCK != 0
        )

    @classmethod
    def blank(cls, shape: Shape) -> Self:
        """What the server and the dealer run the program on."""
        zeros = np.zeros(shape.grid, np.int64)
        return cls(zeros, zeros, zeros.astype(bool), np.zeros(SLOTS, np.int64))

    @property
    def visible(self) -> NDArray[np.bool_]:
        """The slots that attention covers."""
        return self.held > max(_EMPTY, int(self.held.max()) - WINDOW)
