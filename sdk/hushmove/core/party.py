"""What one role holds while it runs the program: its randomness, its weights and its link."""

from collections.abc import Mapping
from enum import Enum

import numpy as np

from hushmove.core.link import Link
from hushmove.core.reader import Reader
from hushmove.core.ring import Dims, Ring, draw, pack


class Role(Enum):
    DEVICE = "device"
    SERVER = "server"
    DEALER = "dealer"


class Party:
    """The dealer holds both seeds. It runs the program without data, and only writes the server's tape."""

    def __init__(self, role: Role, seeds: Mapping[Role, bytes], tape: Reader | None = None) -> None:
        self.is_device = role is Role.DEVICE
        self.is_server = role is Role.SERVER
        self.is_dealer = role is Role.DEALER
        self.link = Link(speaks_first=self.is_device)
        self.written: list[bytes] = []
        self._seeds, self._tape = seeds, tape
        self._labels: set[tuple[Role, str]] = set()

    def mask(self, name: str, dims: Dims, bits: int, join: np.ufunc = np.add) -> Ring:
        """This party's share of a fresh uniform value. The dealer gets the value itself."""
        first, *other = (self._draw(owner, f"mask:{name}", dims, bits) for owner in self._seeds)
        return join(first, *other) if other else first

    def device_mask(self, name: str, dims: Dims, bits: int) -> Ring:
        """A fresh uniform value that the device and the dealer know."""
        return self._draw(Role.DEVICE, f"mask:{name}", dims, bits)

    def deal(self, name: str, secret: Ring, bits: int) -> None:
        """The dealer splits `secret`: the device's share comes from its seed, the server's goes on tape."""
        self.written.append(pack(secret - self._draw(Role.DEVICE, f"share:{name}", secret.shape, bits), bits))

    def dealt(self, name: str, dims: Dims, bits: int) -> Ring:
        """This party's share of what the dealer split."""
        if self._tape is not None:
            return self._tape.read(dims, bits)
        return self._draw(Role.DEVICE, f"share:{name}", dims, bits)

    def _draw(self, owner: Role, label: str, dims: Dims, bits: int) -> Ring:
        if (owner, label) in self._labels:
            raise RuntimeError(f"The program draws {label} twice, which would reuse a mask.")
        self._labels.add((owner, label))
        return draw(self._seeds[owner], label, dims, bits)


def server_mask(server_seed: bytes, name: str, dims: Dims, bits: int) -> Ring:
    """The server's share of the mask `name` in the request that had `server_seed`."""
    return Party(Role.SERVER, {Role.SERVER: server_seed}).mask(name, dims, bits)
