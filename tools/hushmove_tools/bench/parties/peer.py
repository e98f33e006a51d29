"""What a party does the same way in either peer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .network import PLAINTEXT, Arrays, Network, arrange, one_hots

HOST = "127.0.0.1"
SERVER, DEVICE = 0, 1


class Peer(ABC):
    """Only `predict` is on the clock."""

    def __init__(self, rank: int, folder: str, sizes: dict[str, Any]) -> None:
        self.rank, self.folder, self.sizes = rank, Path(folder), sizes
        with np.load(self.folder / "weights.npz") as weights:
            self.weights = arrange(weights)
        self.inputs: Arrays = {}

    def compile(self, rows: Sequence[int], slots: Sequence[int], own_softmax: bool) -> None:  # noqa: B027
        """Only the server is asked, so that a compiler's memory is not charged to the device."""

    def prepare(self, shape: str, rows: Sequence[int], slots: Sequence[int]) -> None:
        self.inputs, kept = self.request(shape, rows, slots)
        self.keep(kept)

    def request(self, shape: str, rows: Sequence[int], slots: Sequence[int]) -> tuple[Arrays, Arrays]:
        """The device's inputs for a window, and the state that earlier requests would have left."""
        window = one_hots(self.weights, np.array(rows), np.array(slots))
        if shape == "full":
            return window, {}
        kept = Network(PLAINTEXT, **self.sizes).kept(self.weights | window)
        last_visit = {name: value[-1:] for name, value in window.items()}
        return last_visit, {name: value.astype(np.float32) for name, value in kept.items()}

    @abstractmethod
    def connect(self, listen: int, dial: int) -> None:
        """Reaches the other party, and shares the weights."""

    @abstractmethod
    def keep(self, kept: Arrays) -> None:
        """Shares the kept state."""

    @abstractmethod
    def predict(self, shape: str) -> NDArray[np.float64] | None:
        """Shares the inputs, runs the network, and gives the logits to the device alone."""
