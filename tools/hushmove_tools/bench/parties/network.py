"""Hushmove's network for the peers, on any tensor type, arranged to cost them as little as it can.

Both GRUs, and all blocks, go through each product and each gate together. A state is one flat vector: the
history GRU's state for each block, then the current GRU's for the last block. The window is always whole
blocks, so the peers pay nothing for padding, masks or restarts.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Tensor = Any
Tensors = Mapping[str, Tensor]
Arrays = dict[str, NDArray[Any]]

GRUS = ("history", "current")


class Functions(NamedTuple):
    """What each library spells, or computes, in its own way."""

    concatenate: Callable[[list[Tensor], int], Tensor]
    sigmoid: Callable[[Tensor], Tensor]
    tanh: Callable[[Tensor], Tensor]
    exp: Callable[[Tensor], Tensor]
    reciprocal: Callable[[Tensor], Tensor]
    opening_once: Callable[[Tensor, Callable[[Tensor], Tensor]], Tensor] = lambda value, use: use(value)
    softmax: Callable[[Tensor], Tensor] | None = None


PLAINTEXT = Functions(np.concatenate, lambda x: 1 / (1 + np.exp(-x)), np.tanh, np.exp, np.reciprocal)


def arrange(weights: Mapping[str, NDArray[Any]]) -> Arrays:
    """The server's inputs. Gate columns run r, z, n, and within each, history then current."""

    def joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
        gates = np.concatenate([part.reshape(3, len(part) // 3, -1) for part in parts], axis=1)
        return gates.reshape(-1, gates.shape[-1]).T

    history, current = (weights[f"{gru}.weight_hh"] for gru in GRUS)
    arranged = {
        name: joined([weights[f"{gru}.{name}"] for gru in GRUS])
        for name in ("weight_ih", "bias_ih", "bias_hh")
    } | {
        "weight_hh": joined(
            [
                np.pad(history, [(0, 0), (0, current.shape[1])]),
                np.pad(current, [(0, 0), (history.shape[1], 0)]),
            ]
        ),
        "place_embedding": weights["place_embedding"],
        "time_embedding": weights["time_embedding"],
        "output_weight": weights["output_weight"].T,
        "output_bias": weights["output_bias"][None],
    }
    return {name: np.ascontiguousarray(value, np.float32) for name, value in arranged.items()}


def one_hots(weights: Tensors, rows: NDArray[Any], slots: NDArray[Any]) -> Arrays:
    """The device's inputs. An unknown place selects no row."""
    return {
        name: (chosen[:, None] == np.arange(weights[f"{name}_embedding"].shape[0])).astype(np.int32)
        for name, chosen in (("place", rows), ("time", slots))
    }


@dataclass(frozen=True)
class Network:
    functions: Functions
    history: int
    block: int
    score_scale: float

    def full(self, v: Tensors) -> Tensor:
        """Logits from the weights and the one-hots of a whole window, oldest visit first."""
        keys, currents = self._read_window(v)
        return self._logits(v, keys, currents[-1])

    def step(self, v: Tensors) -> Tensor:
        """Logits from the weights, one visit's one-hots, and the `state` and `keys` kept from before it."""
        key, current = self._split(self._advance(v, self._input_gates(v), v["state"]), 1)
        return self._logits(v, self.functions.concatenate([v["keys"], key], 0), current)

    def kept(self, v: Tensors) -> Arrays:
        """What a step to a window's last visit starts from."""
        keys, currents = self._read_window(v)
        blocks = keys.shape[0] // self.block
        state = self.functions.concatenate([keys[-1 - blocks], currents[-2][0]], 0)
        return {"state": state, "keys": keys[:-1]}

    def _read_window(self, v: Tensors) -> tuple[Tensor, list[Tensor]]:
        """The history GRU's states, by position and then by block, and the current GRU's."""
        gates, state, halves = self._input_gates(v), None, []
        for position in range(self.block):
            state = self._advance(v, gates[position :: self.block], state)
            halves.append(self._split(state, gates.shape[0] // self.block))
        keys, currents = zip(*halves, strict=True)
        return self.functions.concatenate(list(keys), 0), list(currents)

    def _input_gates(self, v: Tensors) -> Tensor:
        looked_up = [v["place"] @ v["place_embedding"], v["time"] @ v["time_embedding"]]
        return self.functions.concatenate(looked_up, 1) @ v["weight_ih"] + v["bias_ih"]

    def _advance(self, v: Tensors, from_input: Tensor, state: Tensor | None) -> Tensor:
        f, blocks = self.functions, from_input.shape[0]
        if state is None:
            from_state = f.concatenate([v["bias_hh"]] * blocks, 0)
        else:
            history, current = self._split(state, blocks)
            both = f.concatenate([history, f.concatenate([current] * blocks, 0)], 1)
            from_state = both @ v["weight_hh"] + v["bias_hh"]
        summed = from_input + from_state
        gates = f.sigmoid(f.concatenate([self._gate(summed, 0), self._gate(summed, 1)], 0)).reshape(2, -1)
        candidate = f.tanh(self._gate(from_input, 2) + gates[0] * self._gate(from_state, 2))
        return candidate + gates[1] * (-candidate if state is None else state - candidate)

    def _gate(self, columns: Tensor, index: int) -> Tensor:
        """One gate's columns, laid out as a state."""
        width = columns.shape[1] // 3
        gate = columns[:, index * width : (index + 1) * width]
        return self.functions.concatenate([gate[:, : self.history].reshape(-1), gate[-1, self.history :]], 0)

    def _split(self, state: Tensor, blocks: int) -> tuple[Tensor, Tensor]:
        border = blocks * self.history
        return state[:border].reshape(blocks, -1), state[border:].reshape(1, -1)

    def _logits(self, v: Tensors, keys: Tensor, current: Tensor) -> Tensor:
        query = current[0, : self.history].reshape(-1, 1)
        context = self.functions.opening_once(keys, lambda opened: self._attend(opened, query))
        return (self.functions.concatenate([current, context], 1) @ v["output_weight"] + v["output_bias"])[0]

    def _attend(self, keys: Tensor, query: Tensor) -> Tensor:
        scores = (keys @ query * self.score_scale).reshape(1, -1)
        if self.functions.softmax:
            return self.functions.softmax(scores) @ keys
        # Scores are bounded, so they need no maximum. Means keep the one reciprocal in range.
        weights, count = self.functions.exp(scores), keys.shape[0]
        return (weights @ keys) / count * self.functions.reciprocal(weights.sum(1) / count)
