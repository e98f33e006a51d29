"""Trains the network, mainly on what the ranker misses: which place a first visit goes to."""

import copy
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding

from hushmove.core.window import UNKNOWN
from hushmove_server.training.learner import Learner
from hushmove_server.training.lessons import Batch, Lesson, batches
from hushmove_server.training.progress import progress

RATE, LAYER_RATE, DECAY = 0.01, 0.005, 0.5
VECTOR_PRIOR, BIAS_PRIOR = 10, 3
AVERAGE_OVER = 40
"""Steps. The running average of the weights does better than the weights themselves."""
CAP_EVERY = 20
PATIENCE = 2

UNAIDED_SHARE = 0.15
"""The weight of a second loss, on every visit and without the ranker: logits then mean something alone."""
UNAIDED_RIVALS = 512


def fit_until_best(
    learner: Learner,
    lessons: Sequence[Lesson],
    validation: Sequence[Lesson],
    most_epochs: int,
    random: np.random.Generator,
) -> tuple[Learner, int]:
    """The network at the epoch where it did best on `validation`, and that epoch."""
    best, best_epoch, best_loss = learner, 0, math.inf
    with progress(range(most_epochs), "Network", "epoch") as bar:
        for epoch, average in enumerate(islice(_epochs(learner, lessons, random), most_epochs), 1):
            loss = _validation_loss(average, validation, random)
            bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
            bar.update()
            if loss < best_loss:
                best, best_epoch, best_loss = copy.deepcopy(average), epoch, loss
            elif epoch - best_epoch >= PATIENCE:
                bar.total = epoch
                break
    return best, best_epoch


def fit_for(learner: Learner, lessons: Sequence[Lesson], epochs: int, random: np.random.Generator) -> Learner:
    run = _epochs(learner, lessons, random)
    for _ in progress(range(epochs), "Final fit", "epoch"):
        average = next(run)
    return average


def _epochs(learner: Learner, lessons: Sequence[Lesson], random: np.random.Generator) -> Iterator[Learner]:
    """Trains without end, and yields the averaged network after each pass."""
    visits = sum(len(lesson.targets) for lesson in lessons)
    firsts = max(1, sum(len(lesson.firsts) for lesson in lessons))
    # Each step touches every place, so a large table takes larger steps, not only more of them.
    batch_visits = round(5 * math.sqrt(visits))
    layers = [*learner.encoder.parameters(), *learner.projection.parameters()]
    groups: list[dict[str, Any]] = [
        {"params": learner.parameters(recurse=False), "weight_decay": 0},
        {"params": layers, "lr": LAYER_RATE, "weight_decay": DECAY},
    ]
    optimizer = torch.optim.AdamW(groups, RATE, fused=True)
    average = copy.deepcopy(learner).eval().requires_grad_(False)
    steps = 0
    while True:
        for batch in batches(lessons, batch_visits, random):
            places, bias = learner.places(), learner.place_bias()
            queries = learner(places, batch.rows, batch.slots, batch.skip).flatten(0, 1)
            loss = _aided_loss(queries, places, bias, learner.ranker_weight, batch)
            loss += UNAIDED_SHARE * _unaided_loss(queries, places, bias, batch.targets)
            prior = VECTOR_PRIOR * learner.vectors.square().sum() + BIAS_PRIOR * learner.bias.square().sum()
            optimizer.zero_grad()
            torch.autograd.backward((loss * visits / batch_visits + prior) / firsts)
            optimizer.step()
            steps += 1
            if steps % CAP_EVERY == 0:
                learner.cap()
            for mean, latest in zip(average.parameters(), learner.parameters(), strict=True):
                mean.lerp_(latest.detach(), 1 / min(steps, AVERAGE_OVER))
        average.cap()
        yield average


def _aided_loss(queries: Tensor, places: Tensor, bias: Tensor, ranker_weight: Tensor, batch: Batch) -> Tensor:
    """Summed over first visits, with the logits added to the ranker's scores."""
    logits = (embedding(batch.options, places) * queries[batch.firsts, None]).sum(-1)
    logits += embedding(batch.options, bias[:, None])[..., 0]
    return _first_wins(logits + ranker_weight * batch.scores + batch.offsets)


def _unaided_loss(queries: Tensor, places: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """Summed over visits to listed places, against a uniform sample of the catalogue."""
    queries, targets = queries[targets != UNKNOWN], targets[targets != UNKNOWN]
    rivals = torch.randperm(len(places))[:UNAIDED_RIVALS]
    others = torch.addmm(bias[rivals] + math.log(len(places) / len(rivals)), queries, places[rivals].T)
    own = (queries * embedding(targets, places)).sum(-1, keepdim=True) + embedding(targets, bias[:, None])
    return _first_wins(torch.cat([own, others.masked_fill(rivals == targets[:, None], -torch.inf)], 1))


def _first_wins(logits: Tensor) -> Tensor:
    return cross_entropy(logits, torch.zeros(len(logits), dtype=torch.long), reduction="sum")


@torch.no_grad()
def _validation_loss(network: Learner, lessons: Sequence[Lesson], random: np.random.Generator) -> float:
    places, bias = network.places(), network.place_bias()
    total = 0.0
    for batch in batches(lessons, 2000, random):
        queries = network(places, batch.rows, batch.slots, batch.skip).flatten(0, 1)
        total += float(_aided_loss(queries, places, bias, network.ranker_weight, batch))
    return total / max(1, sum(len(lesson.firsts) for lesson in lessons))
