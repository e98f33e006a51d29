"""What an opening leaves behind, and how every nonlinear gate gets back to shares.

After c = x + r is opened, any function of x can be written as a sum of terms `weight * secret`, where the
weight follows from c and the secret from r. The dealer knows each secret ahead of time and deals it in
shares; device and server know each weight. So the sum becomes shares with no further message.

A product of two such sums is another, with the terms multiplied out. That is why sigmoid(x) * y costs
one flight, like sigmoid(x) alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hushmove.core.party import Party
from hushmove.core.ring import Dims, Ring
from hushmove.core.shared import Shared

_UNKNOWN = np.ones(1, np.int64)  # stands for the factor that a role does not know


class Term(NamedTuple):
    """2^shift times the sum of `weight * secret` over the last axis. `dims` are the secret's."""

    name: str
    dims: Dims
    secret: Ring
    weight: Ring
    shift: int

    def __repr__(self) -> str:
        return f"<Term {self.name}>"

    def times(self, other: "Term") -> "Term":
        """At most one of the two has more than one element on the last axis."""
        return Term(
            f"{self.name}*{other.name}",
            tuple(map(max, self.dims, other.dims)),
            self.secret * other.secret,
            self.weight * other.weight,
            self.shift + other.shift,
        )

    def weighted(self, factor: Ring) -> "Term":
        return Term(self.name, self.dims, self.secret, self.weight * factor, self.shift)


def term(
    party: Party,
    name: str,
    dims: Dims,
    *,
    secret: Callable[[], Ring],
    weight: Callable[[], Ring],
    shift: int = 0,
) -> Term:
    """Each role computes only the factor that it knows."""
    if party.is_dealer:
        return Term(name, dims, secret(), _UNKNOWN, shift)
    return Term(name, dims, _UNKNOWN, weight(), shift)


@dataclass(slots=True, repr=False)
class Masked:
    """(public + the sum of the terms) / 2^scale. Operands have the same number of axes, and broadcast."""

    party: Party
    dims: Dims
    scale: int
    terms: list[Term]
    public: Ring | None = None

    def __mul__(self, other: "Masked") -> "Masked":
        terms = [mine.times(theirs) for mine in self.terms for theirs in other.terms]
        for side, public in ((self, other.public), (other, self.public)):
            if public is not None:
                terms += [part.weighted(public[..., None]) for part in side.terms]
        public = None if self.public is None or other.public is None else self.public * other.public
        dims = tuple(map(max, self.dims, other.dims))
        return Masked(self.party, dims, self.scale + other.scale, terms, public)

    def __rsub__(self, whole_number: int) -> "Masked":
        public = (whole_number << self.scale) - self._public()
        return Masked(
            self.party, self.dims, self.scale, [part.weighted(-_UNKNOWN) for part in self.terms], public
        )

    def shared(self, whole: int) -> Shared:
        """Exact shares of the value mod 2^whole. Each secret is dealt at just the bits that reach that."""
        party, bits = self.party, self.scale + whole
        if bits > 64:
            raise RuntimeError(f"A gate needs {bits} bits, and the ring has 64.")
        total = self._public() if party.is_server else np.zeros(self.dims, np.int64)
        for name, dims, secret, weight, shift in self.terms:
            if shift >= bits:
                continue
            if party.is_dealer:
                party.deal(name, secret, bits - shift)
                continue
            share = party.dealt(name, dims, bits - shift)
            value = (share * weight)[..., 0] if dims[-1] == 1 else np.einsum("...k,...k->...", share, weight)
            total = total + (value << shift if shift else value)
        return Shared(party, total, self.scale, whole)

    def _public(self) -> Ring:
        return np.zeros(self.dims, np.int64) if self.public is None else self.public
