"""Trains the ranker: first the part that answers alone, then the part that takes the network's advice."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hushmove import Visit
from hushmove.catalogue import Catalogue
from hushmove.core.window import UNKNOWN
from hushmove.history import History
from hushmove.ranker import Ranker
from hushmove.ranker.advice import Advice
from hushmove.ranker.ranker import INPUTS, Outlook
from hushmove.ranker.returns import return_features
from hushmove.ranker.scorer import Scorer
from hushmove.ranker.situation import Situation
from hushmove_server.training.choices import ABSENT, Choices
from hushmove_server.training.network import PlaintextNetwork
from hushmove_server.training.people import Person
from hushmove_server.training.pool import PersonalPool
from hushmove_server.training.progress import progress
from hushmove_server.training.scorer_fit import fit_scorer

# So few weights need no more cases than these, however large the table.
RETURN_CASES, FIRST_CASES, ADVISED_CASES = 70_000, 30_000, 15_000
RETURN_OPTIONS, FIRST_OPTIONS = 24, 64
HIDDEN, ADVISED_HIDDEN = 32, 8
PRIOR, ADVISED_PRIOR = 8, 30
RETURN_ADVICE = (("opinion", "listed"), ("one", "agreement", "confidence"))
"""The network knows little about returns. Given more inputs, the mix learns the validation users' quirks."""


def fit_alone(people: Sequence[Person], catalogue: Catalogue, random: np.random.Generator) -> Ranker:
    default = Ranker.default()
    returns = Choices(INPUTS["returns"], RETURN_CASES, RETURN_OPTIONS, random)
    firsts = Choices(INPUTS["firsts"], FIRST_CASES, FIRST_OPTIONS, random)
    for_returns = _sample([np.ones(len(person), bool) for person in people], RETURN_CASES, random)
    for_firsts = _sample([person.is_first for person in people], FIRST_CASES, random)
    for person, as_return, as_first in zip(progress(people, "Habits"), for_returns, for_firsts, strict=True):
        pool = PersonalPool(person, catalogue, random)
        for at, history, visit in person.cases(catalogue, np.flatnonzero(as_return | as_first)):
            now = Situation(history, catalogue)
            if as_return[at]:
                features = return_features(now)
                guide = default.returns(features, now.context)
                chosen = _recalled(now, history, visit)
                returns.add(features, now.context, chosen, guide, np.zeros_like(guide))
            if as_first[at]:
                features, offsets = pool.options(now)
                guide = default.firsts(features, now.context)
                firsts.add(features, now.context, pool.index(person.rows[at]), guide, offsets)
    return replace(
        default,
        returns=fit_scorer(default.returns, INPUTS["returns"], returns, HIDDEN, PRIOR, random),
        firsts=fit_scorer(default.firsts, INPUTS["firsts"], firsts, HIDDEN, PRIOR, random),
    )


def fit_advised(
    ranker: Ranker,
    network: PlaintextNetwork,
    people: Sequence[Person],
    catalogue: Catalogue,
    random: np.random.Generator,
) -> Ranker:
    """`people` must be unknown to the network. The fit starts from ignoring it, so trust must be earned."""
    returns = Choices(INPUTS["advised_returns"], ADVISED_CASES, RETURN_OPTIONS, random)
    firsts = Choices(INPUTS["advised_firsts"], ADVISED_CASES, FIRST_OPTIONS, random)
    wanted = _sample([np.ones(len(person), bool) for person in people], ADVISED_CASES, random)
    for person, marks in zip(progress(people, "Mix"), wanted, strict=True):
        indices = np.flatnonzero(marks)
        answers = network.answers(person.rows, person.slots, indices - 1)
        for (at, history, visit), logits in zip(person.cases(catalogue, indices), answers, strict=True):
            outlook = Outlook(ranker, history, catalogue)
            now, scores = outlook.now, outlook.return_scores
            advice = Advice(now, outlook.first_scores, logits)
            features = advice.on_returns(outlook.return_features, scores)
            returns.add(
                features, advice.context, _recalled(now, history, visit), np.zeros_like(scores), scores
            )
            if person.is_first[at]:
                features = advice.on_firsts(outlook.first_features)
                guide = ranker.advised_firsts(features, advice.context)
                base = np.where(now.unvisited, outlook.first_scores, np.float32(2 * ABSENT))
                row = person.rows[at]
                firsts.add(features, advice.context, None if row == UNKNOWN else row, guide, base)

    returns.keep_only(*RETURN_ADVICE)

    def fit(name: str, choices: Choices, hidden: int) -> Scorer:
        nothing = Scorer.by_name(INPUTS[name], {}, {})
        return fit_scorer(nothing, INPUTS[name], choices, hidden, ADVISED_PRIOR, random)

    return replace(
        ranker,
        advised_returns=fit("advised_returns", returns, 0),
        advised_firsts=fit("advised_firsts", firsts, ADVISED_HIDDEN),
    )


def _sample(
    eligible: list[NDArray[np.bool_]], most: int, random: np.random.Generator
) -> list[NDArray[np.bool_]]:
    """For each person, marks on visits: at most `most` of the eligible ones in all, and nobody's first."""
    marks = np.concatenate([np.zeros(0, bool), *eligible])
    bounds = np.cumsum([0, *map(len, eligible)])
    marks[bounds[:-1]] = False
    marks[random.permutation(np.flatnonzero(marks))[most:]] = False
    return np.split(marks, bounds[1:])[:-1]


def _recalled(now: Situation, history: History, visit: Visit) -> int | None:
    """The visit's place among the recalled ones."""
    number = history.number(visit.place)
    return int(np.searchsorted(now.numbers, number)) if number is not None and number in now.numbers else None
