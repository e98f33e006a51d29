"""What one gate costs, and how far its answers are from plaintext."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hushmove.core.gates.opening import Opened, Opening
from hushmove.core.link import Flow
from hushmove.core.ring import encode
from hushmove.core.shared import Shared
from hushmove_tools.baselines.harness import Floats, Player, Run, Split, decoded, run
from hushmove_tools.baselines.patent.protocols import Placement, Protocols
from hushmove_tools.baselines.primitives import opened

T = TypeVar("T")

VALUES = 1024
SCALE = 16


class Measured(NamedTuple):
    flights: int
    bytes: float
    dealer_bytes: float
    error: float


def on_ring(
    gate: Callable[..., Flow[Shared]],
    exact: Callable[..., Floats],
    *inputs: Floats,
    bits: int = 64,
    count: int = VALUES,
) -> Measured:
    words = [encode(x, SCALE) for x in inputs]
    splits = [Split.of(word, SCALE, bits - SCALE) for word in words]
    expected = exact(*(word / 2**SCALE for word in words))
    return measure(
        lambda player: gate(*(split.held_by(player) for split in splits)),
        lambda done: decoded(done) - expected,
        count,
    )


def on_floats(
    gate: Callable[..., Flow[Floats]], exact: Callable[..., Floats], *inputs: Floats, count: int = VALUES
) -> Measured:
    """Placement R-7, on shares as `re_add` leaves them."""
    generator = np.random.default_rng(0)
    device = [generator.random(x.shape) for x in inputs]
    server = [x - share for x, share in zip(inputs, device, strict=True)]

    def program(player: Player) -> Flow[Floats]:
        return gate(Protocols(player, Placement.AFTER_MUL_TO_ADD), *(server if player.is_server else device))

    return measure(program, lambda done: done.device + done.server - exact(*inputs), count)


def measure(
    program: Callable[[Player], Flow[T]], errors: Callable[[Run[T]], ArrayLike], count: int = VALUES
) -> Measured:
    """A gate's first message rides with the last one before it, so an opening leads in and is deducted."""

    def lead_in(player: Player) -> Flow[list[Opened]]:
        return opened(Opening(player, np.zeros(1, np.int64), 0, 8))

    def chained(player: Player) -> Flow[T]:
        yield from lead_in(player)
        return (yield from program(player))

    before, done = run(lead_in), run(chained)
    return Measured(
        flights=len(done.messages) - len(before.messages),
        bytes=(done.traffic - before.traffic) / count,
        dealer_bytes=len(done.tape) / count,
        error=float(np.abs(errors(done)).max()),
    )
