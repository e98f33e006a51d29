"""The two kinds of weight matrix. Each is linear in its input and in its weights, which is all that the
protocol asks of it: a `Linear` over integers, a `Table` over bits.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hushmove.core.ring import Dims, Ring

Matrix = NDArray[np.integer[Any]]

_FOLD = 32


@dataclass(frozen=True)
class Layer(ABC):
    name: str
    rows: int
    full_uses: int

    add: ClassVar[np.ufunc]
    subtract: ClassVar[np.ufunc]

    @property
    @abstractmethod
    def dims(self) -> Dims:
        """Of the weight matrix."""

    @property
    @abstractmethod
    def bits(self) -> int:
        """Of a weight, and of an output."""

    @property
    @abstractmethod
    def input(self) -> tuple[int, int]:
        """How many elements one input has, and the bits of each."""

    @property
    @abstractmethod
    def outputs(self) -> int:
        """How many elements one output has."""

    @abstractmethod
    def narrowed(self, inputs: Matrix) -> Matrix:
        """Inputs in the smallest type that holds them."""

    @abstractmethod
    def apply(self, chunks: Iterable[Matrix], inputs: Matrix) -> Ring:
        """An output for each row of `inputs`, from weights that arrive as consecutive chunks of rows."""

    def stored(self, weights: Matrix) -> Matrix:
        """32-bit weights take half the memory and multiply faster."""
        return weights.astype(np.int32, copy=False) if self.bits <= 32 else weights


@dataclass(frozen=True)
class Linear(Layer):
    """A matrix product mod 2^precision."""

    columns: int
    precision: int

    add = np.add
    subtract = np.subtract

    @property
    def dims(self) -> Dims:
        return self.rows, self.columns

    @property
    def bits(self) -> int:
        return self.precision

    @property
    def input(self) -> tuple[int, int]:
        return self.columns, self.precision

    @property
    def outputs(self) -> int:
        return self.rows

    def narrowed(self, inputs: Matrix) -> Matrix:
        return self.stored(inputs)

    def apply(self, chunks: Iterable[Matrix], inputs: Matrix) -> Ring:
        narrow = self.narrowed(inputs)
        # For integers, einsum is faster than `@`.
        return np.concatenate([np.einsum("ui,oi->uo", narrow, chunk) for chunk in chunks], 1, dtype=np.int64)


@dataclass(frozen=True)
class Table(Layer):
    """The XOR of the rows that an input's bits select. A row is `width` 16-bit values, four to a word."""

    width: int

    add = subtract = np.bitwise_xor

    @property
    def dims(self) -> Dims:
        return self.rows, self.outputs

    @property
    def bits(self) -> int:
        return 64

    @property
    def input(self) -> tuple[int, int]:
        return (self.rows + 7) // 8, 8

    @property
    def outputs(self) -> int:
        return (self.width + 3) // 4

    def narrowed(self, inputs: Matrix) -> NDArray[np.uint8]:
        return inputs.astype(np.uint8, copy=False)

    def apply(self, chunks: Iterable[Matrix], inputs: Matrix) -> Ring:
        selectors, start = self.narrowed(inputs), 0
        result = np.zeros((len(inputs), self.outputs), np.int64)
        for chunk in chunks:  # all but the last have a multiple of 8 rows
            chosen = np.unpackbits(selectors[:, start // 8 :], 1, len(chunk), "little").view(bool)
            for total, row in zip(result, chosen, strict=True):
                total ^= _xor_of_rows(chunk.compress(row, 0))
            start += len(chunk)
        return result

    def to_words(self, values: Ring) -> Ring:
        padded = np.zeros((len(values), 4 * self.outputs), "<i2")
        padded[:, : self.width] = values
        return padded.view("<i8")

    def from_words(self, words: Ring) -> Ring:
        return words.astype("<i8", copy=False).view("<u2")[:, : self.width].astype(np.int64)


def _xor_of_rows(rows: Matrix) -> Ring:
    """Short rows make a slow loop, so most are first folded _FOLD at a time."""
    whole = len(rows) // _FOLD * _FOLD
    folded = np.bitwise_xor.reduce(rows[:whole].reshape(-1, _FOLD, rows.shape[1]))
    return np.asarray(np.bitwise_xor.reduce(np.concatenate([folded, rows[whole:]])))
