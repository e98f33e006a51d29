"""Scores a model on users that it never saw, with the file's own weights and the SDK's own ranker."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from hushmove import Catalogue, InputError
from hushmove.core.window import UNKNOWN
from hushmove.ranker.ranker import Outlook
from hushmove_server.model import Model
from hushmove_server.training.network import PlaintextNetwork
from hushmove_server.training.people import Person, people_in, split_users
from hushmove_server.training.progress import progress

CALIBRATION_BINS = 10


@dataclass
class Record:
    """For each case: the true place's rank (infinite for a miss), and the probability of the first guess."""

    ranks: list[float] = field(default_factory=list)
    confidences: list[float] = field(default_factory=list)

    def add(self, values: NDArray[np.float64], target: int | None) -> None:
        """Of equal values the first ranks higher, as on the device."""
        self.confidences.append(values.max())
        if target is None:
            self.ranks.append(np.inf)
        else:
            ahead = np.count_nonzero(values > values[target])
            self.ranks.append(1 + int(ahead + np.count_nonzero(values[:target] == values[target])))

    def scores(self) -> dict[str, float]:
        ranks, cases = np.array(self.ranks), max(1, len(self.ranks))
        hits = {f"top{top}": float((ranks <= top).sum() / cases) for top in (1, 5, 10)}
        return hits | {"mrr": float((1 / ranks).sum() / cases)}

    def calibration_error(self) -> float:
        """The mean gap between the first guess's probability and how often it is right, over equal bins."""
        confidences = np.array(self.confidences)
        bins = (confidences * CALIBRATION_BINS).astype(np.int64)
        return float(np.abs(np.bincount(bins, confidences - np.equal(self.ranks, 1))).sum() / len(bins))


def held_out_people(frame: pl.DataFrame, catalogue: Catalogue, holdout: float) -> list[Person]:
    people = people_in(split_users(frame, holdout)[1], catalogue)
    if not people:
        raise InputError(
            f"With --holdout {holdout:g}, no held-out user in this table has two check-ins, so there is "
            "nothing to score. Use a larger table, or train and evaluate with a larger share."
        )
    return people


def evaluate(model: Model, people: Sequence[Person]) -> dict[str, Any]:
    """Every check-in after a person's first is a case."""
    torch.set_num_threads(1)  # a window is too little work to share
    catalogue, network = model.catalogue, PlaintextNetwork(model.weights)
    overall = {name: Record() for name in ("product", "model_only", "device_only")}
    new = {name: Record() for name in ("product", "device_only")}
    for person in progress(people, "Scoring"):
        wanted = np.arange(1, len(person))
        answers = network.answers(person.rows, person.slots, wanted - 1)
        for (at, history, visit), logits in zip(person.cases(catalogue, wanted), answers, strict=True):
            row = None if person.rows[at] == UNKNOWN else int(person.rows[at])
            target = history.number(visit.place)
            if target is None and row is not None:
                target = len(history.ids) + row
            overall["model_only"].add(logits, row)
            outlook = Outlook(model.ranker, history, catalogue)
            for name, chances in (
                ("product", outlook.chances(logits)),
                ("device_only", outlook.chances(None)),
            ):
                overall[name].add(chances.overall(new=False), target)
                if person.is_first[at]:
                    new[name].add(chances.overall(new=True), target)
    return {
        "cases": len(overall["product"].ranks),
        **{name: record.scores() for name, record in overall.items()},
        "new_places": {"cases": len(new["product"].ranks)} | {name: new[name].scores() for name in new},
        "calibration_error": {name: overall[name].calibration_error() for name in new},
    }
