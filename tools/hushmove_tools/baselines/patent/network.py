"""Our model under the patent's protocols, call for call as in its text. Brackets cite paragraphs."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushmove.core.link import Flow
from hushmove.core.plan import score_shift
from hushmove.core.ring import Ring
from hushmove.core.window import BLOCK, UNKNOWN, WINDOW
from hushmove_tools.baselines.harness import Entropy, Floats, Player, run
from hushmove_tools.baselines.patent.protocols import Placement, Protocols

Weights = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, repr=False)
class Request:
    """One prediction. `overheard` is what the server read of the visits whose catalogue rows are `rows`.

    It is (3, visits, inputs): each embedded visit reaches the server once for each gate, freshly masked.
    """

    logits: Floats
    messages: list[bytes]
    tape: bytes
    rows: Ring
    overheard: Floats


def request(
    weights: Weights, rows: Ring, slots: Ring, placement: Placement, entropy: Entropy = secrets.token_bytes
) -> Request:
    """The prediction after all of one person's visits."""
    first = max(len(rows) - WINDOW, 0) // BLOCK * BLOCK
    rows, slots = rows[first:], slots[first:]
    # The patent has the device embed its own visits, so the device holds both tables [0042].
    places = weights["place_embedding"][rows] * (rows != UNKNOWN)[:, None]
    visits = np.hstack([places, weights["time_embedding"][slots]], dtype=np.float64)
    shapes_only = {name: np.broadcast_to(0.0, values.shape) for name, values in weights.items()}

    def program(player: Player) -> Flow[tuple[Floats, list[Floats]]]:
        side, known = Protocols(player, placement), weights if player.is_server else shapes_only
        return (yield from _deepmove(side, known, visits * player.is_device)), side.heard["history"]

    with np.errstate(all="ignore"):  # shares that overflow are a result to report
        result = run(program, entropy)
    (logits, _), (_, heard) = result.device, result.server
    by_step = np.reshape(heard, (-1, 3, *heard[0].shape))  # (steps, gates, blocks, inputs)
    overheard = by_step.transpose(1, 2, 0, 3).reshape(3, -1, visits.shape[1])[:, : len(rows)]
    return Request(logits, result.messages, result.tape, rows, overheard)


def attend(side: Protocols, keys: Floats, query: Floats) -> Flow[Floats]:
    """[0137]. The text stops at the softmax; the weighted sum is one more product."""
    scores = yield from side.product(keys, query / 2 ** score_shift(len(query)), np.matmul)
    return (yield from side.product((yield from side.softmax(scores)), keys, np.matmul))


def _deepmove(side: Protocols, weights: Weights, visits: Floats) -> Flow[Floats]:
    open_block = (len(visits) - 1) // BLOCK * BLOCK
    h = (yield from _gru(side, weights, "current", visits[open_block:]))[-1]
    keys = (yield from _gru(side, weights, "history", visits))[-WINDOW:]
    context = yield from attend(side, keys, h[: keys.shape[1]])
    logits = yield from side.linear(np.append(h, context), weights["output_weight"], weights["output_bias"])
    return (yield from side.reveal_to_device(logits))


def _gru(side: Protocols, weights: Weights, gru: str, visits: Floats) -> Flow[Floats]:
    """The state after each visit [0104]. Blocks run side by side, as ours do."""

    def layer(kind: str, gate: int, x: Floats) -> Flow[Floats]:
        weight, bias = (np.split(weights[f"{gru}.{part}_{kind}"], 3)[gate] for part in ("weight", "bias"))
        return side.linear(x, weight, bias, topic=gru if kind == "ih" else "")

    steps = min(len(visits), BLOCK)
    blocks = np.pad(visits, ((0, -len(visits) % steps), (0, 0))).reshape(-1, steps, visits.shape[1])
    h = np.zeros((len(blocks), weights[f"{gru}.weight_hh"].shape[1]))
    states = []
    for x in blocks.swapaxes(0, 1):
        r = yield from side.sigmoid((yield from layer("ih", 0, x)) + (yield from layer("hh", 0, h)))
        z = yield from side.sigmoid((yield from layer("ih", 1, x)) + (yield from layer("hh", 1, h)))
        fresh, recalled = (yield from layer("ih", 2, x)), (yield from layer("hh", 2, h))
        n = yield from side.tanh(fresh + (yield from side.product(r, recalled)))
        # Each side's 0.5 - z is a share of 1 - z. The text has n for h in the second product: a misprint.
        h = (yield from side.product(0.5 - z, n)) + (yield from side.product(z, h))
        states.append(h)
    return np.stack(states, 1).reshape(-1, h.shape[1])[: len(visits)]
