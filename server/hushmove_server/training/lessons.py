"""The network's training data: stretches of visits, and what the ranker alone expected at first visits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hushmove.catalogue import Catalogue
from hushmove.core.window import BLOCK, UNKNOWN, WINDOW
from hushmove.ranker import Ranker
from hushmove.ranker.situation import Situation
from hushmove_server.training.choices import shortlist
from hushmove_server.training.people import Person
from hushmove_server.training.pool import PersonalPool

OPTIONS = 128


@dataclass(frozen=True, repr=False)
class Lesson:
    """Up to WINDOW visits to predict from, after `skip` that serve as their history."""

    rows: NDArray[np.int64]
    slots: NDArray[np.int64]
    skip: int
    targets: NDArray[np.int64]
    """The row that followed each visit after `skip`, or UNKNOWN."""
    firsts: NDArray[np.int64]
    """The indices of the targets that were first visits to a listed place."""
    options: NDArray[np.int32]
    """For each of those, the target and its rivals."""
    scores: NDArray[np.float16]
    """For each option, the ranker's score and the offset of its sampling."""


def lessons_of(
    person: Person, catalogue: Catalogue, ranker: Ranker, random: np.random.Generator
) -> list[Lesson]:
    firsts = np.flatnonzero((person.is_first & (person.rows != UNKNOWN))[1:])
    options = np.zeros((len(firsts), OPTIONS), np.int32)
    scores = np.zeros((len(firsts), 2, OPTIONS), np.float16)
    pool = PersonalPool(person, catalogue, random)
    for number, (at, history, _) in enumerate(person.cases(catalogue, firsts + 1)):
        now = Situation(history, catalogue)
        features, offsets = pool.options(now)
        alone = ranker.firsts(features, now.context)
        picks, log_weights = shortlist(alone + offsets, pool.index(person.rows[at]), OPTIONS, random)
        options[number], scores[number] = pool.rows[picks], (alone[picks], offsets[picks] + log_weights)

    def lesson(start: int) -> Lesson:
        stop, skip = min(start + WINDOW, len(person) - 1), min(start, WINDOW)
        seen, padding = slice(start - skip, stop), (0, (start - stop) % BLOCK)
        inside = slice(*np.searchsorted(firsts, [start, stop]))
        return Lesson(
            np.pad(person.rows[seen], padding, constant_values=UNKNOWN),
            np.pad(person.slots[seen], padding),
            skip,
            np.pad(person.rows[start + 1 : stop + 1], padding, constant_values=UNKNOWN),
            firsts[inside] - start,
            options[inside],
            scores[inside],
        )

    return [lesson(start) for start in range(0, len(person) - 1, WINDOW)]


class Batch:
    """Lessons of one length, stacked. `targets` and `firsts` run over all their visits, end to end."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self.skip = lessons[0].skip
        self.rows = torch.from_numpy(np.stack([lesson.rows for lesson in lessons]))
        self.slots = torch.from_numpy(np.stack([lesson.slots for lesson in lessons]))
        self.targets = _joined([lesson.targets for lesson in lessons])
        self.firsts = _joined([one.firsts + at * len(one.targets) for at, one in enumerate(lessons)])
        self.options = _joined([lesson.options for lesson in lessons]).long()
        self.scores, self.offsets = _joined([lesson.scores for lesson in lessons]).float().unbind(1)


def _joined(parts: Sequence[NDArray[np.generic]]) -> Tensor:
    return torch.from_numpy(np.concatenate(parts))


def batches(lessons: Sequence[Lesson], visits: int, random: np.random.Generator) -> Iterator[Batch]:
    """All lessons in a fresh order, in batches of about `visits` visits."""

    def shape(lesson: Lesson) -> tuple[int, int]:
        return lesson.skip, len(lesson.targets)

    groups = []
    for (_, length), same in groupby(
        sorted((lessons[i] for i in random.permutation(len(lessons))), key=shape), shape
    ):
        alike = list(same)
        count = -(-len(alike) * length // max(visits, length))
        groups += [alike[start::count] for start in range(count)]
    return (Batch(groups[index]) for index in random.permutation(len(groups)))
