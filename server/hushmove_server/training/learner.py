"""The network as training parameterises it. All of this folds into the plain weights of a model file."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding

from hushmove.catalogue import Catalogue
from hushmove.core.window import TIME_SLOTS, UNKNOWN
from hushmove_server.training.network import Encoder

PLACE_WIDTH, TIME_WIDTH = 64, 16
CELL_KM = (0.15, 0.6, 2.5, 10)
FORGET_PLACE, EMBEDDING_DROPOUT, STATE_DROPOUT = 0.1, 0.2, 0.4

# A little under what the certificate allows for the cheapest plan, leaving room for rounding.
GATE_REACH, CANDIDATE_REACH, LOGIT_REACH = 21.0, 10.2, 61.0


class Learner(nn.Module):
    """A place's vector is the sum of terms for its id, its category and the map cells that it lies in.

    The same vectors are the output layer, behind a projection. Rare places so learn from similar ones.
    """

    def __init__(self, catalogue: Catalogue, visitors: NDArray[np.int64], hidden: int, history: int) -> None:
        super().__init__()
        self.terms = torch.from_numpy(_term_numbers(catalogue))
        self.vectors = nn.Parameter(torch.randn(int(self.terms.max()) + 1, PLACE_WIDTH) * 0.04)
        self.times = nn.Parameter(torch.randn(TIME_SLOTS, TIME_WIDTH) * 0.1)
        self.encoder = Encoder(PLACE_WIDTH + TIME_WIDTH, hidden, history)
        self.projection = nn.Linear(hidden + history, PLACE_WIDTH)
        popularity = torch.from_numpy(np.log(visitors + 0.5)).float()
        self.popularity = popularity - popularity.mean()
        self.popularity_weight = nn.Parameter(torch.tensor(0.8))
        self.bias = nn.Parameter(torch.zeros(len(catalogue)))
        # The ranker's scores count for less as the network learns the same things.
        self.ranker_weight = nn.Parameter(torch.tensor(0.9))
        self._start_as_an_echo(hidden)

    @torch.no_grad()
    def _start_as_an_echo(self, hidden: int) -> None:
        """Passes recent places through to the output, so that "like the last ones" need not be learned."""
        input_weights, recurrent, input_bias, _ = self.encoder.current.parameters()
        echo = torch.eye(PLACE_WIDTH)[torch.arange(hidden) % PLACE_WIDTH]
        recurrent.mul_(0.3)
        input_weights[2 * hidden :, :PLACE_WIDTH] += 1.5 * echo
        input_bias[hidden : 2 * hidden] += torch.where(torch.arange(hidden) < hidden // 2, -1, 1)
        self.projection.weight.mul_(0.3)
        self.projection.weight[:, :hidden] += echo.T / max(1, hidden / PLACE_WIDTH)

    def places(self) -> Tensor:
        return nn.functional.embedding_bag(self.terms, self.vectors, mode="sum")

    def place_bias(self) -> Tensor:
        return self.bias + self.popularity_weight * self.popularity

    def forward(self, places: Tensor, rows: Tensor, slots: Tensor, skip: int) -> Tensor:
        """For each visit after the first `skip`, a vector whose product with a place's gives its logit."""
        known = rows != UNKNOWN
        if self.training:
            known &= torch.rand(rows.shape) > FORGET_PLACE
        embedded = dropout(embedding(rows.clamp(min=0), places), EMBEDDING_DROPOUT, self.training)
        visits = torch.cat([embedded * known[..., None], embedding(slots, self.times)], -1)
        queries: Tensor = self.projection(dropout(self.encoder(visits, skip), STATE_DROPOUT, self.training))
        return queries

    @torch.no_grad()
    def cap(self) -> None:
        """Shrinks each GRU row that could reach further than the cheapest plan allows."""
        places = self.places()
        for gru in (self.encoder.current, self.encoder.history):
            inputs, recurrent, *biases = gru.parameters()
            reach = recurrent.abs().sum(1) + biases[0].abs() + biases[1].abs()
            for table, columns in zip((places, self.times), torch.split(inputs, PLACE_WIDTH, 1), strict=True):
                parts = torch.split(table, 4096)
                reach += torch.stack([(part @ columns.T).abs().amax(0) for part in parts]).amax(0)
            limits = torch.tensor([GATE_REACH, GATE_REACH, CANDIDATE_REACH])
            shrink = (limits.repeat_interleave(gru.hidden_size) / reach).clamp(max=1)
            for weights in gru.parameters():
                weights.mul_(shrink[:, None] if weights.dim() == 2 else shrink)

    @torch.no_grad()
    def export(self) -> dict[str, NDArray[np.float32]]:
        self.cap()
        places = self.places()
        output = places @ self.projection.weight
        bias = self.place_bias() + places @ self.projection.bias
        shrink = (LOGIT_REACH / (output.abs().sum(1) + bias.abs())).clamp(max=1)
        weights = {name.removesuffix("_l0"): value for name, value in self.encoder.named_parameters()} | {
            "place_embedding": places,
            "time_embedding": self.times,
            "output_weight": output * shrink[:, None],
            "output_bias": bias * shrink,
        }
        return {name: value.detach().numpy().copy() for name, value in weights.items()}


def _term_numbers(catalogue: Catalogue) -> NDArray[np.int64]:
    """For each place, the numbers of its terms. Places with no category, or no position, share a term."""
    points = np.nan_to_num(catalogue.points.T)
    cells = (np.unique(points // km, axis=0, return_inverse=True)[1].ravel() for km in CELL_KM)
    terms = np.stack([np.arange(len(catalogue)), catalogue.kinds, *cells], axis=1)
    sizes = terms.max(axis=0) + 1
    return np.asarray(terms + np.cumsum(sizes) - sizes)
