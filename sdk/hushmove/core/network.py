"""DeepMove on shares. Device, server and dealer all run this one program.

Both GRUs advance together: a state is one flat vector, holding each history block's units and then the
current GRU's. The current GRU reads the last block.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hushmove.core.gates import kept
from hushmove.core.gates.attention import attend
from hushmove.core.gates.bit import device_bits
from hushmove.core.gates.embedding import embedding, look_up
from hushmove.core.gates.kept import as_state
from hushmove.core.gates.linear import Layers
from hushmove.core.gates.opening import open_together
from hushmove.core.gates.product import as_factor, factor, whole_bits
from hushmove.core.gates.reveal import reveal_to_device
from hushmove.core.gates.sigmoid import as_angle, sigmoid, tanh
from hushmove.core.link import Flow
from hushmove.core.masked import Masked
from hushmove.core.plan import STATE_SCALE, WEIGHT_SCALE, Plan
from hushmove.core.query import Query
from hushmove.core.ring import Dims, Ring
from hushmove.core.shared import Shared, concatenate
from hushmove.core.window import SLOTS

KeptShares = dict[str, Ring]


@dataclass(frozen=True, repr=False)
class Outcome:
    """Meaningful on the device only."""

    logits: NDArray[np.float64]
    kept: KeptShares


def kept_dims(plan: Plan) -> dict[str, Dims]:
    """The openings that a step continues from. The query is the head of the current state."""
    return {
        "kept.register": (SLOTS, plan.history),
        "kept.query": (1, plan.history),
        "kept.rest": (1, plan.hidden - plan.history),
    }


def deepmove(layers: Layers, query: Query, earlier: KeptShares | None) -> Flow[Outcome]:
    """A step continues from `earlier`; a full request has none."""
    party, plan = layers.party, layers.plan
    steps, blocks = query.rows.shape
    history_units = blocks * plan.history

    rows = yield from look_up(layers, place=query.rows.ravel(), time=query.slots.ravel())
    if earlier is None:
        (x,) = yield from open_together("input", embedding=rows)
        state = Shared.from_device(party, np.zeros(history_units + plan.hidden), STATE_SCALE)
        register = []
    else:
        old, *current = (kept.restored(party, share) for share in earlier.values())
        carried = concatenate([old[-1:], *current], axis=1)[0]
        continues = yield from device_bits(party, "input.continues", np.array([query.continues]))
        x, before = yield from open_together("input", embedding=rows, state=as_state(carried))
        state = (continues * factor(before)).shared(plan.state_whole)
        register = [old[1:]]

    points = embedding(x).shared(WEIGHT_SCALE + plan.gate_whole).reshape(steps, blocks, -1)
    inputs = yield from _both_grus(layers, "ih", points, points[:, -1:])
    states = []
    for step in range(steps):
        real = None
        if earlier is None:
            bits = np.repeat(query.real[step, [*range(blocks), -1]], [plan.history] * blocks + [plan.hidden])
            real = yield from device_bits(party, f"gru{step}.real", bits)
        state = yield from _gru_step(layers, f"gru{step}", inputs[step], state, real)
        states.append(state[:history_units].reshape(blocks, 1, -1))
    register.append(concatenate(states, axis=1).reshape(-1, plan.history))

    h = state[None, history_units:]
    keys, head, rest = yield from open_together(
        "kept",
        register=as_state(concatenate(register)),
        query=as_state(h[:, : plan.history]),
        rest=as_state(h[:, plan.history :]),
    )
    context = yield from attend(keys, head, query.visible, plan.state_whole)
    logits = yield from layers.linear("output", concatenate([h, context], axis=1))
    revealed = yield from reveal_to_device(logits[0], plan.logit_bound)
    return Outcome(revealed, {part.name: kept.device_share(part) for part in (keys, head, rest)})


def _gru_step(layers: Layers, name: str, gi: Shared, h: Shared, real: Masked | None) -> Flow[Shared]:
    """Two flights. `gi` is (3, units). Units that are not `real` keep their state."""
    plan = layers.plan
    history, current = h[: -plan.hidden].reshape(1, -1, plan.history), h[None, None, -plan.hidden :]
    gh = (yield from _both_grus(layers, "hh", history, current))[0]

    recall_bound = plan.candidate_period // 2
    recall_scale = max(10, 16 - whole_bits(recall_bound))
    r, z, recall, before = yield from open_together(
        name,
        reset=as_angle(gi[0] + gh[0], plan.gate_period),
        update=as_angle(gi[1] + gh[1], plan.gate_period),
        recall=as_factor(gh[2], recall_bound, recall_scale),
        before=as_state(h),
    )
    candidate = gi[2] + (sigmoid(r) * factor(recall)).shared(plan.gate_whole)
    change = 1 - sigmoid(z) if real is None else (1 - sigmoid(z)) * real

    n, u = yield from open_together(
        name, candidate=as_angle(candidate, plan.candidate_period), change=as_state(change.shared(3))
    )
    taken = (factor(u) * tanh(n)).shared(plan.state_whole)
    left = ((1 - factor(u)) * factor(before)).shared(plan.state_whole)
    return (taken + left).at_scale(STATE_SCALE)


def _both_grus(layers: Layers, kind: str, history: Shared, current: Shared) -> Flow[Shared]:
    """From (steps, blocks, inputs) for each GRU to (steps, 3, units), a row for each of r, z and n."""
    parts = []
    for gru, x in (("history", history), ("current", current)):
        steps, blocks, _ = x.dims
        gates = yield from layers.linear(f"{gru}.{kind}", x)
        parts.append(gates.reshape(steps, blocks, 3, -1).swap(1, 2).reshape(steps, 3, -1))
    return concatenate(parts, axis=2)
