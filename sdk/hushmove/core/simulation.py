"""All three roles in one process, for measuring a model's error and for tests. It hides nothing."""

import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hushmove.core.link import Exchange
from hushmove.core.network import Outcome
from hushmove.core.plan import Plan, Shape
from hushmove.core.query import Query
from hushmove.core.ring import SEED_SIZE
from hushmove.core.roles import ask, deal, kept_key, serve
from hushmove.core.weights import DealerHalf, ServerWeights, prepare


@dataclass(frozen=True, repr=False)
class Transcript:
    """One request. `messages` alternate, the device's first."""

    query: Query
    outcome: Outcome
    messages: list[bytes]
    tape: bytes
    device_seed: bytes


def converse(device: Exchange[Any], server: Exchange[Any]) -> list[bytes]:
    """Wires two sides together until both are done, and returns what they said."""
    messages, listener, speaker = [device.first], server, device
    while not listener.done:
        messages.append(listener.reply(messages[-1]))
        listener, speaker = speaker, listener
    return [message for message in messages if message]


class Simulation:
    def __init__(self, plan: Plan, weights: ServerWeights) -> None:
        self.plan, self.weights = plan, weights
        self.weight_seed = secrets.token_bytes(SEED_SIZE)
        self.half = DealerHalf.split(plan, weights, self.weight_seed)

    def logits(self, rows: ArrayLike, slots: ArrayLike) -> NDArray[np.float64]:
        return self.full(rows, slots).outcome.logits

    def full(self, rows: ArrayLike, slots: ArrayLike) -> Transcript:
        """A full request after all of one person's visits."""
        all_rows = np.asarray(rows, np.int64)
        return self._run(Query.full(all_rows, np.asarray(slots, np.int64), len(all_rows)), None)

    def step(self, earlier: Transcript, row: int, slot: int) -> Transcript:
        return self._run(Query.step(row, slot, earlier.query.held), earlier)

    def _run(self, query: Query, earlier: Transcript | None) -> Transcript:
        shape = Shape.STEP if earlier else Shape.FULL
        seed = secrets.token_bytes(SEED_SIZE)
        tape = deal(self.half, shape, seed, secrets.token_bytes(SEED_SIZE))
        (prepared,) = prepare(self.plan, self.weight_seed, [(shape, seed)])
        device = ask(self.plan, seed, prepared, query, earlier.outcome.kept if earlier else None)
        server = serve(self.plan, self.weights, shape, tape, kept_key(earlier.tape) if earlier else None)
        messages = converse(device, server)
        return Transcript(query, device.result, messages, tape, seed)
