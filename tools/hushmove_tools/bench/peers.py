"""SPU and CrypTen: installed into environments of their own, and run as two processes through the relay."""

import json
import subprocess
import sys
import time
import venv
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from hushmove.core.window import BLOCK, TIME_SLOTS, UNKNOWN, WINDOW
from hushmove_server.training.network import plaintext_logits, score_scale
from hushmove_tools.bench.relay import Relay
from hushmove_tools.bench.timing import Sample
from hushmove_tools.bench.worker import Answer, BenchError, Worker
from hushmove_tools.processes import free_port

Weights = Mapping[str, NDArray[Any]]

# On Linux, torch's plain name means a CUDA build of several gigabytes.
TORCH = "torch==2.13.0+cpu" if sys.platform == "linux" else "torch==2.13.0"


class Peer(NamedTuple):
    name: str
    version: str
    installs: list[list[str]]
    remedy: str

    @property
    def environment(self) -> Path:
        return user_cache_path("hushmove") / "peers" / self.name.lower()

    @property
    def python(self) -> Path:
        return self.environment / "bin" / "python"

    @property
    def receipt(self) -> Path:
        """Made when an install has finished, and named for what was installed."""
        return self.environment / f"installed-{zlib.crc32(json.dumps(self.installs).encode()):08x}"

    @property
    def installed(self) -> bool:
        return self.receipt.exists() and self.python.exists()


SPU = Peer("SPU", "0.9.5", [["spu==0.9.5"]], "It has builds only for some platforms and Pythons; try 3.11.")
CRYPTEN = Peer(
    "CrypTen",
    "0.4.1",
    [[TORCH, "numpy", "omegaconf"], ["--no-deps", "crypten==0.4.1"]],
    "If torch was not found, set PIP_EXTRA_INDEX_URL to PyTorch's index of CPU builds.",
)
PEERS = (SPU, CRYPTEN)


def install(peer: Peer) -> None:
    if peer.installed:
        return
    print(f"Installing {peer.name} {peer.version} into {peer.environment}", file=sys.stderr)
    venv.create(peer.environment, clear=True, symlinks=True, with_pip=True)
    log = peer.environment / "pip.log"
    with log.open("w") as output:
        for arguments in peer.installs:
            if subprocess.call(
                [peer.python, "-m", "pip", "install", *arguments], stdout=output, stderr=output
            ):
                raise BenchError(f"pip could not install {peer.name}; see {log}.\n{peer.remedy}")
    peer.receipt.touch()


@dataclass
class RunningPeer:
    name: str
    relay: Relay
    server: Worker
    device: Worker
    weights: Weights
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def run(self, shape: str) -> Sample:
        window = self.window()
        self._both("prepare", shape=shape, **window)
        self._let_acknowledgements_land()
        self.relay.reset()
        server, device = self._both("predict", shape=shape)
        count = self.relay.count()
        error = np.abs(device.result - plaintext_logits(self.weights, **window)).max()
        return Sample(device.seconds, count, device.cpu, server.cpu, float(error), device.peak_memory)

    def window(self) -> dict[str, Any]:
        rows = self.random.integers(UNKNOWN, len(self.weights["place_embedding"]), WINDOW)
        return {"rows": rows.tolist(), "slots": self.random.integers(TIME_SLOTS, size=WINDOW).tolist()}

    def _both(self, method: str, **arguments: object) -> tuple[Answer, Answer]:
        self.server.order(method, **arguments)
        self.device.order(method, **arguments)
        return self.server.answer(), self.device.answer()

    def _let_acknowledgements_land(self) -> None:
        count = None
        while count != (count := self.relay.count()):
            time.sleep(2 * self.relay.link.delay + 0.02)


@contextmanager
def start(peer: Peer, weights: Weights, *, own_softmax: bool = False) -> Iterator[RunningPeer]:
    """With `own_softmax`, SPU uses its library's, which first finds the largest score."""
    name = f"{peer.name}, own softmax" if own_softmax else peer.name
    history = weights["history.weight_hh"].shape[1]
    sizes = {"history": history, "block": BLOCK, "score_scale": score_scale(history)}
    module = f"{peer.name.lower()}_party"
    with TemporaryDirectory(prefix="hushmove-bench-") as folder, Relay() as relay, ExitStack() as workers:
        np.savez(Path(folder, "weights.npz"), allow_pickle=False, **weights)
        server, device = (
            workers.enter_context(Worker(module, peer.python, rank=rank, folder=folder, sizes=sizes))
            for rank in range(2)
        )
        running = RunningPeer(name, relay, server, device, weights)
        server.call("compile", own_softmax=own_softmax, **running.window())
        server_port, device_port = free_port(), free_port()
        server.order("connect", listen=server_port, dial=relay.forward(device_port, to_device=True))
        device.order("connect", listen=device_port, dial=relay.forward(server_port))
        server.answer()
        device.answer()
        yield running
