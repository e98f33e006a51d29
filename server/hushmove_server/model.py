"""A trained model, and its file: safetensors, with one JSON entry and a checksum beside the weights."""

import hashlib
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from hushmove import Catalogue, ModelError
from hushmove.core import ServerWeights
from hushmove.core.layers import Matrix, Table
from hushmove.core.plan import EMBEDDING_SCALE, WEIGHT_SCALE
from hushmove.core.ring import encode
from hushmove.ranker import Ranker
from hushmove_daemon.keys import write_file
from hushmove_server.certificate import Weights, certify

FORMAT_VERSION = 1
MAX_ERROR = 0.02
MAX_FILE_SIZE = 1 << 30

_DAMAGED = "it is damaged, or is not a Hushmove model. Copy it again, or make one with `hushmove train`."


class Model:
    """Weights are rounded to the protocol's precision here, so plaintext and shares use the same ones.

    `measured_error` is the largest logit error seen at export, and `holdout` the share of users left out.
    """

    def __init__(
        self,
        weights: Weights,
        catalogue: Catalogue,
        ranker: Ranker,
        measured_error: float,
        holdout: float = 0.0,
    ) -> None:
        self.weights = {name: _quantised(name, values) for name, values in weights.items()}
        self.plan = certify(self.weights)
        self.catalogue, self.ranker = catalogue, ranker
        self.measured_error, self.holdout = float(measured_error), float(holdout)
        if len(catalogue) != self.plan.places:
            raise ModelError("The model's catalogue and its weights differ in their number of places.")
        if not 0 <= self.measured_error <= MAX_ERROR:
            raise ModelError(
                f"The measured logit error is {self.measured_error:.3g}, over the limit of {MAX_ERROR}. "
                "Train it again, with a smaller hidden size or fewer epochs."
            )

    @cached_property
    def layers(self) -> ServerWeights:
        matrices: dict[str, Matrix] = {}
        biases = {}
        for name, layer in self.plan.layers.items():
            if isinstance(layer, Table):
                matrices[name] = layer.to_words(encode(self.weights[f"{name}_embedding"], EMBEDDING_SCALE))
                continue
            pattern = "output_{}" if name == "output" else name.replace(".", ".{}_")
            matrices[name] = layer.stored(encode(self.weights[pattern.format("weight")], WEIGHT_SCALE))
            biases[name] = encode(self.weights[pattern.format("bias")], WEIGHT_SCALE)
        return ServerWeights(matrices, biases)

    @cached_property
    def digest(self) -> bytes:
        """Of everything in the file. It depends on the weights, so it stays on the server."""
        return _checksum(self._entries())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replaces `path` in one step, with a file that only its owner can read."""
        content = safetensors.numpy.save(self._entries() | {"checksum": np.frombuffer(self.digest, np.uint8)})
        try:
            write_file(Path(path), content)
        except OSError as error:
            raise ModelError(f"Cannot write the model to {path}: {error.strerror}.") from None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            if Path(path).stat().st_size > MAX_FILE_SIZE:
                raise ModelError("it is over the limit of 1 GiB.")
            return cls.from_bytes(Path(path).read_bytes())
        except OSError as error:
            raise ModelError(f"Cannot read the model {path}: {error.strerror}.") from None
        except ModelError as error:
            raise ModelError(f"Cannot use the model {path}: {error}") from None

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            entries = safetensors.numpy.load(content)
            if entries.pop("checksum").tobytes() != _checksum(entries):
                raise ModelError(_DAMAGED)
            details = json.loads(entries.pop("details").tobytes())
            if details["version"] != FORMAT_VERSION:
                raise ModelError("its format is from a later release. Upgrade Hushmove.")
            if any(values.dtype != np.float32 for values in entries.values()):
                raise ModelError(_DAMAGED)
            catalogue, ranker = Catalogue.from_json(details["catalogue"]), Ranker.from_json(details["ranker"])
            return cls(entries, catalogue, ranker, details["measured_error"], details["holdout"])
        except (SafetensorError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
            raise ModelError(_DAMAGED) from None

    def _entries(self) -> dict[str, NDArray[Any]]:
        details = {
            "version": FORMAT_VERSION,
            "measured_error": self.measured_error,
            "holdout": self.holdout,
            "catalogue": self.catalogue.to_json(),
            "ranker": self.ranker.to_json(),
        }
        text = json.dumps(details, separators=(",", ":"))
        return {**self.weights, "details": np.frombuffer(text.encode(), np.uint8)}


def _quantised(name: str, values: NDArray[Any]) -> NDArray[np.float32]:
    unit = 2.0 ** -(EMBEDDING_SCALE if name.endswith("_embedding") else WEIGHT_SCALE)
    with np.errstate(all="ignore"):  # the certificate refuses whatever is not finite
        return np.ascontiguousarray(np.rint(np.asarray(values, np.float32) / unit) * unit, np.float32)


def _checksum(entries: dict[str, NDArray[Any]]) -> bytes:
    digest = hashlib.sha256()
    for name, values in sorted(entries.items()):
        digest.update(f"{name} {values.dtype.str} {values.shape}\n".encode())
        digest.update(values.tobytes())
    return digest.digest()
