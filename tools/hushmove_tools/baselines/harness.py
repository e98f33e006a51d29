"""Runs one program as dealer, device and server in one process, over the SDK's link."""

import itertools
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from hushmove.core.link import Exchange, Flow
from hushmove.core.party import Party, Role
from hushmove.core.reader import Reader
from hushmove.core.ring import SEED_SIZE, Dims, Ring, as_signed, draw
from hushmove.core.shared import Shared
from hushmove.core.simulation import converse

T = TypeVar("T")
Floats = NDArray[np.float64]
Entropy = Callable[[int], bytes]
"""Gives that many random bytes. Tests pass a seeded one."""


class Player(Party):
    """A party that numbers its draws, so that a gate can be used any number of times without a name."""

    def __init__(self, role: Role, seeds: Mapping[Role, bytes], tape: Reader | None = None) -> None:
        super().__init__(role, seeds, tape)
        self.role = role
        self._numbers = itertools.count()

    def label(self) -> str:
        """Every role must ask at the same points of the program."""
        return str(next(self._numbers))

    def private_mask(self, owner: Role, name: str, dims: Dims, bits: int) -> Ring:
        """A fresh uniform value that only `owner` and the dealer can draw."""
        return self._draw(owner, f"private:{name}", dims, bits)


@dataclass(frozen=True, repr=False)
class Run(Generic[T]):
    """What each side ended with, and all that was sent. `messages` alternate, the device's first."""

    device: T
    server: T
    messages: list[bytes]
    tape: bytes

    @property
    def traffic(self) -> int:
        return sum(map(len, self.messages))


def run(program: Callable[[Player], Flow[T]], entropy: Entropy = secrets.token_bytes) -> Run[T]:
    seeds = {role: entropy(SEED_SIZE) for role in (Role.DEVICE, Role.SERVER)}
    dealer = Player(Role.DEALER, seeds)
    next(program(dealer), None)  # the dealer never waits
    tape = b"".join(dealer.written)

    reader = Reader(tape, "The dealer's tape")
    players = (
        Player(Role.DEVICE, {Role.DEVICE: seeds[Role.DEVICE]}),
        Player(Role.SERVER, {Role.SERVER: seeds[Role.SERVER]}, reader),
    )
    device, server = (Exchange(player.link, program(player)) for player in players)
    messages = converse(device, server)
    reader.finish()
    return Run(device.result, server.result, messages, tape)


@dataclass(frozen=True, repr=False)
class Split:
    """A gate's input in two shares: fixed point with `scale` bits after the point and `whole` before."""

    device: Ring
    server: Ring
    scale: int = 0
    whole: int = 64

    @classmethod
    def of(
        cls, values: Ring, scale: int = 0, whole: int = 64, entropy: Entropy = secrets.token_bytes
    ) -> "Split":
        device = draw(entropy(SEED_SIZE), "share", values.shape, 64)
        return cls(device, values - device, scale, whole)

    def held_by(self, player: Player) -> Shared:
        share = self.device if player.is_device else self.server * player.is_server
        return Shared(player, share, self.scale, self.whole)


def joined(result: Run[Shared]) -> Ring:
    """The signed integers that the two sides' shares add up to."""
    return as_signed(result.device.share + result.server.share, result.device.bits)


def decoded(result: Run[Shared]) -> Floats:
    return joined(result) / 2.0**result.device.scale
