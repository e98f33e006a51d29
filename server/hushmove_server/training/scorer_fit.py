"""Fits one of the ranker's scorers to recorded choices, by maximum likelihood with a prior."""

import numpy as np
import torch
from torch import Tensor

from hushmove.ranker.scorer import Inputs, Scorer
from hushmove_server.training.choices import Choices

BATCH = 256
PASSES = 8
LEAST_STEPS = 300
RATE = 0.01


def fit_scorer(
    start: Scorer, inputs: Inputs, choices: Choices, hidden: int, prior: float, random: np.random.Generator
) -> Scorer:
    """Refines the linear scorer `start`, and gives it `hidden` units.

    `prior` weighs the square distance from `start` against the summed loss, so few choices change little.
    """
    if not len(choices):
        return start
    origin = {name: torch.zeros(dims) for name, dims in inputs.dims(hidden).items()}
    origin |= {name: torch.tensor(getattr(start, name)) for name in ("linear", "shared_linear")}
    weights = {
        name: (value + torch.randn_like(value) * (0.1 if value.dim() == 2 else 0)).requires_grad_()
        for name, value in origin.items()
    }
    steps = max(LEAST_STEPS, PASSES * len(choices) // BATCH)
    optimizer = torch.optim.Adam(weights.values(), RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    columns = (choices.features, choices.context, choices.offsets, choices.chose_none)
    for _ in range(steps):
        picks = random.choice(len(choices), min(BATCH, len(choices)), replace=False)
        features, context, offsets, chose_none = (torch.from_numpy(column[picks]) for column in columns)
        scores = score(weights, features.float(), context) + offsets
        with_none = torch.nn.functional.pad(scores, (0, 1))
        loss = torch.nn.functional.cross_entropy(with_none, chose_none * scores.shape[1])
        drift = torch.stack([(weights[name] - origin[name]).square().sum() for name in weights]).sum()
        optimizer.zero_grad()
        torch.autograd.backward(loss + prior * drift / len(choices))
        optimizer.step()
        schedule.step()
    # Four decimals lose nothing that matters, and halve what devices download.
    return Scorer(**{name: value.detach().round(decimals=4).numpy() for name, value in weights.items()})


def score(weights: dict[str, Tensor], features: Tensor, context: Tensor) -> Tensor:
    """Scorer.__call__ for a batch, with gradients. `features` is (choices, options, features)."""
    shared = context @ weights["shared_linear"]
    shared = shared + (context @ weights["shared_hidden"].T).relu() @ weights["shared_output"]
    active = features @ weights["hidden"].T + (context @ weights["hidden_context"].T)[:, None]
    return features @ weights["linear"] + active.relu() @ weights["output"] + shared[:, None]
