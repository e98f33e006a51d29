"""Runs a piece of the protocol as all three roles, on fresh shares of known values."""

import numpy as np

from hushmove.core.link import Exchange
from hushmove.core.party import Party, Role
from hushmove.core.reader import Reader
from hushmove.core.ring import as_signed, encode
from hushmove.core.shared import Shared
from hushmove.core.simulation import converse

SCALE = 30


def on_shares(program, *inputs, seed=0):
    """The value of the `Shared` that the generator `program(*shared_inputs)` returns."""
    generator = np.random.default_rng(seed)
    seeds = {Role.DEVICE: generator.bytes(32), Role.SERVER: generator.bytes(32)}
    values = [encode(value, SCALE) for value in inputs]
    splits = [generator.integers(-(2**63), 2**63, value.shape) for value in values]

    def start(party, shares):
        result = yield from program(*(Shared(party, share, SCALE, 64 - SCALE) for share in shares))
        if not party.is_dealer:  # a last word each way, so that a program with no opening ends too
            yield from party.link.trade(b"!", 1)
        return result

    dealer = Party(Role.DEALER, seeds)
    assert next(start(dealer, [np.zeros_like(value) for value in values]), None) is None
    tape = Reader(b"".join(dealer.written), "The tape")
    device = Party(Role.DEVICE, {Role.DEVICE: seeds[Role.DEVICE]})
    server = Party(Role.SERVER, {Role.SERVER: seeds[Role.SERVER]}, tape)
    ours = Exchange(device.link, start(device, splits))
    theirs = Exchange(server.link, start(server, [v - s for v, s in zip(values, splits, strict=True)]))
    converse(ours, theirs)
    tape.finish()
    return as_signed(ours.result.share + theirs.result.share, ours.result.bits) / 2.0**ours.result.scale
