"""DeepMove in torch: the equations that training fits and that the protocol computes on shares."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from hushmove.core.plan import score_shift
from hushmove.core.window import BLOCK, UNKNOWN, WINDOW


def score_scale(history_size: int) -> float:
    """The largest power of two that keeps every attention score within the protocol's bound."""
    return 2.0 ** -score_shift(history_size)


class Encoder(nn.Module):
    """Both GRUs and the attention between them."""

    def __init__(self, inputs: int, hidden: int, history: int) -> None:
        super().__init__()
        self.current = nn.GRU(inputs, hidden, batch_first=True)
        self.history = nn.GRU(inputs, history, batch_first=True)
        self.scale = score_scale(history)

    def forward(self, visits: Tensor, skip: int = 0) -> Tensor:
        """The output layer's input after each visit but the first `skip`, which serve only as history.

        `visits` is (users, visits, inputs). It starts a block, and its length and `skip` are whole blocks.
        """
        states = _in_blocks(self.current, visits[:, skip:])
        keys = _in_blocks(self.history, visits)
        scores = states[..., : keys.shape[-1]] @ keys.transpose(1, 2) * self.scale
        age = torch.arange(skip, visits.shape[1])[:, None] - torch.arange(visits.shape[1])
        attention = scores.masked_fill((age < 0) | (age >= WINDOW), -torch.inf).softmax(-1)
        return torch.cat([states, attention @ keys], -1)


def _in_blocks(gru: nn.GRU, visits: Tensor) -> Tensor:
    states: Tensor = gru(visits.reshape(-1, BLOCK, visits.shape[-1]))[0]
    return states.reshape(*visits.shape[:2], -1)


class PlaintextNetwork:
    """A model file's weights, run in the clear in double precision."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._weights = {name: torch.tensor(array, dtype=torch.float64) for name, array in weights.items()}
        inputs = weights["current.weight_ih"].shape[1]
        sizes = (weights[f"{gru}.weight_hh"].shape[1] for gru in ("current", "history"))
        self._encoder = Encoder(inputs, *sizes).double().requires_grad_(False)
        self._encoder.load_state_dict(
            {name: self._weights[name.removesuffix("_l0")] for name in self._encoder.state_dict()}
        )

    def logits(self, rows: ArrayLike, slots: ArrayLike, start: int) -> NDArray[np.float64]:
        """The logits after each of one user's visits from index `start` on. `rows` may hold UNKNOWN."""
        skip = min(start // BLOCK * BLOCK, WINDOW)
        first = start // BLOCK * BLOCK - skip
        places, times = (torch.tensor(np.asarray(part, np.int64)[first:]) for part in (rows, slots))
        embedded = self._weights["place_embedding"][places] * (places != UNKNOWN)[:, None]
        visits = torch.cat([embedded, self._weights["time_embedding"][times]], -1)
        padded = nn.functional.pad(visits, (0, 0, 0, -len(visits) % BLOCK))
        states = self._encoder(padded[None], skip)[0, start % BLOCK : len(visits) - skip]
        logits = torch.addmm(self._weights["output_bias"], states, self._weights["output_weight"].T)
        return logits.numpy()

    def answers(
        self, rows: NDArray[np.int64], slots: NDArray[np.int64], wanted: NDArray[np.int64]
    ) -> Iterator[NDArray[np.float64]]:
        """The logits after the visits at the rising indices `wanted`, a window at a time to bound memory."""
        for _, group in groupby(wanted.tolist(), lambda at: at // WINDOW):
            indices = np.array(list(group))
            stop = indices[-1] + 1
            yield from self.logits(rows[:stop], slots[:stop], int(indices[0]))[indices - indices[0]]


def plaintext_logits(
    weights: Mapping[str, NDArray[Any]], rows: ArrayLike, slots: ArrayLike
) -> NDArray[np.float64]:
    """The logits after the last of one user's visits: what the protocol must reproduce."""
    return np.asarray(PlaintextNetwork(weights).logits(rows, slots, np.size(rows) - 1)[0])
