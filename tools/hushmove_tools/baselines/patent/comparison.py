"""The patent's placements beside our protocol and plaintext, on the same cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hushmove import InputError
from hushmove.core.ring import Ring
from hushmove.core.simulation import Simulation
from hushmove.core.window import UNKNOWN
from hushmove_server.model import Model
from hushmove_server.training.network import PlaintextNetwork
from hushmove_server.training.people import Person
from hushmove_tools.audit.nearest import recover_places
from hushmove_tools.baselines.harness import Floats
from hushmove_tools.baselines.patent.network import Request, request
from hushmove_tools.baselines.patent.protocols import Placement

PLAINTEXT, OURS = "plaintext", "Hushmove, full"


class Case(NamedTuple):
    """One person's visits so far, and the row of the place that they went to next."""

    rows: Ring
    slots: Ring
    target: int


@dataclass(frozen=True)
class Result:
    """Shares of all cases, and means for one request. An answer that is not finite is a miss.

    `logit_error` is the median of each case's largest. `places_read` is the share of the catalogue visits
    sent that the server names rightly, for the protocols that it was tried on.
    """

    protocol: str
    top1: float
    top5: float
    same_top1: float
    logit_error: float
    bytes: float
    flights: float
    dealer_bytes: float
    places_read: float | None


def sample_cases(people: Sequence[Person], count: int, seed: int) -> list[Case]:
    """Drawn evenly from every check-in but each person's first."""
    cases = [(person, index) for person in people for index in range(1, len(person))]
    if not cases:
        raise InputError("No user to score has two check-ins. Use the table that the model was trained on.")
    chosen = (cases[number] for number in np.random.default_rng(seed).permutation(len(cases))[:count])
    return [Case(person.rows[:at], person.slots[:at], int(person.rows[at])) for person, at in chosen]


def compare(model: Model, cases: Iterable[Case]) -> list[Result]:
    plaintext, ours = PlaintextNetwork(model.weights), Simulation(model.plan, model.layers)
    tallies = {name: _Tally() for name in (PLAINTEXT, OURS, *Placement)}
    for rows, slots, target in cases:
        (exact,) = plaintext.logits(rows, slots, len(rows) - 1)
        tallies[PLAINTEXT].add(exact, exact, target, [], b"")
        full = ours.full(rows, slots)
        tallies[OURS].add(full.outcome.logits, exact, target, full.messages, full.tape)
        for placement in Placement:
            done = request(model.weights, rows, slots, placement)
            tallies[placement].add(done.logits, exact, target, done.messages, done.tape)
            tallies[placement].overhear(done, model.plan.place_width)
    return [tally.result(str(name), model) for name, tally in tallies.items()]


@dataclass(repr=False)
class _Tally:
    figures: list[tuple[float, ...]] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    seen: list[Floats] = field(default_factory=list)
    visited: list[int] = field(default_factory=list)

    def add(self, logits: Floats, exact: Floats, target: int, messages: list[bytes], tape: bytes) -> None:
        finite = bool(np.isfinite(logits).all())
        best = np.argsort(-logits)[:5].tolist() if finite else []
        hits = target in best[:1], target in best, exact.argmax() in best[:1]
        self.figures.append((*hits, sum(map(len, messages)), len(messages), len(tape)))
        self.errors.append(np.abs(logits - exact).max() if finite else np.inf)

    def overhear(self, done: Request, place_width: int) -> None:
        listed = done.rows != UNKNOWN
        self.seen.append(done.overheard[:, listed, :place_width].mean(0))
        self.visited += done.rows[listed].tolist()

    def result(self, protocol: str, model: Model) -> Result:
        top1, top5, same_top1, size, flights, tape = np.mean(self.figures, 0).tolist()
        read = None
        if self.visited:
            recovery = recover_places(np.vstack(self.seen), model.weights["place_embedding"], self.visited)
            read = recovery.found / recovery.tried
        return Result(
            protocol, top1, top5, same_top1, float(np.median(self.errors)), size, flights, tape, read
        )
