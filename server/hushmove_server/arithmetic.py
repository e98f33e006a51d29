"""The server's side of an exchange, as the calls that a worker runs."""

import math

from hushmove.core import Exchange, Plan, Shape, serve
from hushmove.wire import Refusal, RefusedError
from hushmove_daemon.workers import held

_SLIGHT_WEIGHTS = 1_500_000


def is_slight(plan: Plan, shape: Shape) -> bool:
    """Whether no reply takes much over a millisecond: a step, up to about 8,000 places at the usual sizes."""
    return (
        shape is Shape.STEP
        and sum(math.prod(layer.dims) for layer in plan.layers.values()) <= _SLIGHT_WEIGHTS
    )


def begin(model_digest: bytes, shape: Shape, tape: bytes, earlier_key: bytes | None) -> Exchange[None]:
    if (model := held.get(model_digest)) is None:  # it was rolled over since the ticket was checked
        raise RefusedError(Refusal.WRONG_MODEL)
    plan, weights = model
    return serve(plan, weights, shape, tape, earlier_key)


def reply(number: int, message: bytes) -> tuple[bytes, bool]:
    """The reply, and whether it is the last."""
    if (exchange := held.get(number)) is None:  # the worker that held it died
        raise RefusedError(Refusal.BUSY)
    return exchange.reply(message), exchange.done
