"""Each role's way into the program: `deal`, `serve` and `ask`."""

import numpy as np

from hushmove.core.gates import kept
from hushmove.core.gates.linear import Layers
from hushmove.core.link import Exchange, Flow
from hushmove.core.network import KeptShares, Outcome, deepmove, kept_dims
from hushmove.core.party import Party, Role
from hushmove.core.plan import Plan, Shape
from hushmove.core.query import Query
from hushmove.core.reader import Reader
from hushmove.core.ring import SEED_SIZE
from hushmove.core.weights import DealerHalf, ServerWeights, input_masks, read_products
from hushmove.errors import ProtocolError


def deal(half: DealerHalf, shape: Shape, device_seed: bytes, server_seed: bytes) -> bytes:
    """The server's tape for one ticket: its seed, then its share of everything dealt."""
    party = Party(Role.DEALER, {Role.DEVICE: device_seed, Role.SERVER: server_seed})
    earlier = None
    if shape is Shape.STEP:
        earlier = {name: np.zeros(dims, np.int64) for name, dims in kept_dims(half.plan).items()}
    next(deepmove(Layers(party, half.plan), Query.blank(shape), earlier), None)  # the dealer never waits
    return b"".join([server_seed, half.products(shape, device_seed), *party.written])


def kept_key(tape: bytes) -> bytes:
    """What the server needs, at the next step, to draw its share of the kept state again."""
    return bytes(tape[:SEED_SIZE])


def serve(
    plan: Plan, weights: ServerWeights, shape: Shape, tape: bytes, earlier_key: bytes | None
) -> Exchange[None]:
    """The server's side. A step needs the `kept_key` of the request that it continues."""
    earlier = None
    if shape is Shape.STEP:
        if earlier_key is None:
            raise ProtocolError("A step must name the request that it continues.")
        earlier = {name: kept.server_share(earlier_key, name, dims) for name, dims in kept_dims(plan).items()}
    reader = Reader(tape, "The dealer's tape")
    party = Party(Role.SERVER, {Role.SERVER: bytes(reader.take(SEED_SIZE))}, reader)
    layers = Layers(party, plan, read_products(plan, shape, reader), server_weights=weights)

    def program() -> Flow[None]:
        yield from deepmove(layers, Query.blank(shape), earlier)
        reader.finish()

    return Exchange(party.link, program())


def ask(
    plan: Plan, seed: bytes, prepared: bytes, query: Query, earlier: KeptShares | None
) -> Exchange[Outcome]:
    """The device's side: a step if there is `earlier` state. `prepared` comes from `weights.prepare`."""
    shape = Shape.FULL if earlier is None else Shape.STEP
    party = Party(Role.DEVICE, {Role.DEVICE: seed})
    reader = Reader(prepared, "A ticket's prepared work")
    products = read_products(plan, shape, reader)
    reader.finish()
    masks = {name: input_masks(plan, layer, shape, seed) for name, layer in plan.layers.items()}
    return Exchange(party.link, deepmove(Layers(party, plan, products, masks), query, earlier))
