"""One party of CrypTen, whose server makes the randomness (its default, "trusted first party")."""

import secrets
import socket
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any
from unittest.mock import Mock

import numpy as np
import torch
from numpy.typing import NDArray
from torch.distributed import ReduceOp

from .network import Arrays, Functions, Network, Tensor
from .orders import obey
from .peer import DEVICE, HOST, SERVER, Peer

# CrypTen imports these for ONNX models alone, and today's torch no longer has the second.
sys.modules["onnx"] = sys.modules["torch.onnx._internal.registration"] = Mock()

import crypten  # noqa: E402

SOCKET_BUFFER = 1 << 15


class Communicator:
    """CrypTen's collectives for two parties on one socket, at one flight each. Gloo would take more."""

    def __init__(self, rank: int, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._rank, self._connection = rank, connection
        self._reader = connection.makefile("rb")
        self._sender = ThreadPoolExecutor(1)

    def get_rank(self) -> int:
        return self._rank

    def get_world_size(self) -> int:
        return 2

    def all_reduce(self, shares: Any, op: object = ReduceOp.SUM, batched: bool = False) -> Any:
        mine = shares if batched else [shares]
        combine = torch.add if op == ReduceOp.SUM else torch.bitwise_xor
        opened = [combine(*pair) for pair in zip(mine, self.swap(mine), strict=True)]
        return opened if batched else opened[0]

    def swap(self, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
        sending = self.send(tensors)
        theirs = [self.receive(tensor) for tensor in tensors]
        if sending:
            sending.result()
        return theirs

    def send(self, tensors: list[torch.Tensor]) -> Future[None] | None:
        data = b"".join(tensor.contiguous().numpy().data for tensor in tensors)
        if len(data) > SOCKET_BUFFER:  # both parties send at once, so neither may block
            return self._sender.submit(self._connection.sendall, data)
        self._connection.sendall(data)
        return None

    def receive(self, like: torch.Tensor) -> torch.Tensor:
        tensor = torch.empty(like.shape, dtype=like.dtype)
        if self._reader.readinto(tensor.numpy().reshape(-1).data) < tensor.nbytes:
            raise ConnectionError("The other party has left.")
        return tensor


class Crypten(Peer):
    def connect(self, listen: int, dial: int) -> None:
        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        crypten.set_grad_enabled(False)
        self._link = Communicator(self.rank, self._meet(listen, dial))
        crypten.communicator.get = lambda: self._link
        self._seed_generators()
        self._shared = self._share(self.weights, SERVER)
        self._network = Network(
            Functions(crypten.cat, lambda x: x.sigmoid(), lambda x: x.tanh(), lambda x: x.exp(), _reciprocal),
            **self.sizes,
        )

    def _meet(self, listen: int, dial: int) -> socket.socket:
        if self.rank == SERVER:
            with socket.create_server((HOST, listen)) as listener:
                listener.settimeout(60)
                connection = listener.accept()[0]
            connection.sendall(b"!")
            return connection
        # The relay answers even before the server listens, so wait for the server's own byte.
        while not (connection := socket.create_connection((HOST, dial))).recv(1):
            connection.close()
            time.sleep(0.05)
        return connection

    def _seed_generators(self) -> None:
        """What `crypten.init` does, less starting Gloo."""
        mine = torch.tensor([secrets.randbits(63) for _ in range(2)])
        [theirs] = self._link.swap([mine])
        seeds = {"next": mine[0], "prev": theirs[0], "global": mine[1] ^ theirs[1]}
        for name, seed in (seeds | {"local": secrets.randbits(63)}).items():
            crypten.generators[name][torch.device("cpu")] = torch.Generator().manual_seed(int(seed))

    def keep(self, kept: Arrays) -> None:
        self._shared |= self._share(kept, DEVICE)

    def predict(self, shape: str) -> NDArray[np.float64] | None:
        logits = getattr(self._network, shape)(self._shared | self._share(self.inputs, DEVICE))
        if self.rank == SERVER:
            self._link.send([logits.share])
            return None
        opened = logits.share + self._link.receive(logits.share)
        return np.asarray(opened.numpy() / logits.encoder.scale, np.float64)

    def _share(self, values: Arrays, owner: int) -> dict[str, Tensor]:
        """Takes no flight. One-hots stay integers, so their products need no truncation."""
        shared = {}
        for name, value in values.items():
            mine = torch.from_numpy(value if self.rank == owner else np.zeros_like(value))
            if mine.is_floating_point():
                shared[name] = crypten.cryptensor(mine, src=owner)
            else:
                shared[name] = crypten.cryptensor(mine.long(), src=owner, precision=0)
        return shared


def _reciprocal(mean: Tensor) -> Tensor:
    with crypten.cfg.temp_override({"functions.reciprocal_all_pos": True}):
        return mean.reciprocal()


if __name__ == "__main__":
    obey(Crypten)
