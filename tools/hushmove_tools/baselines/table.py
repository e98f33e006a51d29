"""Each source gate beside ours, run on the same kind of input and checked against plaintext."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from hushmove.core.gates import attention, kept, product
from hushmove.core.gates import sigmoid as sine_series
from hushmove.core.gates.opening import Opened
from hushmove.core.link import Flow
from hushmove.core.masked import Masked
from hushmove.core.plan import score_shift
from hushmove.core.ring import Ring
from hushmove.core.shared import Shared
from hushmove.core.window import WINDOW
from hushmove_tools.baselines import interval, logistic, wide_sigmoid
from hushmove_tools.baselines.harness import Floats, Split, decoded, joined
from hushmove_tools.baselines.measuring import SCALE, VALUES, Measured, measure, on_floats, on_ring
from hushmove_tools.baselines.patent import network as patent_network
from hushmove_tools.baselines.patent.protocols import Protocols
from hushmove_tools.baselines.primitives import look_up, opened

OURS = "Hushmove"
PATENT = "main patent (float masks: leaks)"

_HISTORY = 32
_GATE_PERIOD, _CANDIDATE_PERIOD = 64, 32


class GateRow(NamedTuple):
    """`flights` are those that the gate adds to a running exchange, for any number of values.

    `bytes` (both directions) and `dealer_bytes` are for one value, or for one whole attention.
    `error` is the largest seen.
    """

    gate: str
    construction: str
    flights: int
    bytes: float
    dealer_bytes: float
    error: float
    valid_range: str


def gate_table() -> list[GateRow]:
    """Measures every row afresh."""
    generator = np.random.default_rng(0)
    return [
        *_s_curves(generator, "sigmoid", _sigmoid, _GATE_PERIOD, sine_series.SIGMOID_MARGIN, 680),
        *_s_curves(generator, "tanh", np.tanh, _CANDIDATE_PERIOD, sine_series.TANH_MARGIN, 340),
        *_products(generator),
        *_attentions(generator),
        *_intervals(generator),
        _logistic(generator),
    ]


def _s_curves(
    generator: np.random.Generator,
    name: str,
    exact: Callable[[Floats], Floats],
    period: int,
    margin: int,
    patent_reach: int,
) -> Iterator[GateRow]:
    """Each construction calls its gate `name`. Past `patent_reach`, exp(x) over a mask can overflow."""

    def inputs(reach: float) -> Floats:
        """Half where the curve bends, and half over the whole range, with both ends."""
        bend = generator.uniform(-8, 8, VALUES // 2)
        return np.append(bend, np.linspace(-reach, reach - 2.0**-SCALE, VALUES // 2))

    series: Callable[[Opened], Masked] = getattr(sine_series, name)

    def ours(x: Shared) -> Flow[Shared]:
        (angle,) = yield from opened(sine_series.as_angle(x, period))
        return series(angle).shared(whole=2)

    reach = period // 2 - margin
    yield GateRow(name, f"{OURS}: sine series", *on_ring(ours, exact, inputs(reach)), f"±{reach}")
    patent = on_floats(getattr(Protocols, name), exact, inputs(patent_reach))
    yield GateRow(name, PATENT, *patent, f"±{patent_reach}")
    wide = on_ring(getattr(wide_sigmoid, name), exact, inputs(2**15), bits=32)
    yield GateRow(name, "wide-range", *wide, "±32,768 (all 32 bits)")


def _products(generator: np.random.Generator) -> Iterator[GateRow]:
    def ours(x: Shared, y: Shared) -> Flow[Shared]:
        left, right = yield from opened(kept.as_state(x), kept.as_state(y))
        return (product.factor(left) * product.factor(right)).shared(whole=4)

    x, y = generator.uniform(-1.99, 1.99, (2, VALUES))
    yield GateRow("product", OURS, *on_ring(ours, np.multiply, x, y), "±2")
    yield GateRow("product", PATENT, *on_floats(Protocols.product, np.multiply, x, y), "no fixed limit")


def _attentions(generator: np.random.Generator) -> Iterator[GateRow]:
    def exact(keys: Floats, query: Floats) -> Floats:
        weights = np.exp(keys @ query / 2 ** score_shift(_HISTORY))
        return np.asarray(weights @ keys / weights.sum())

    def ours(keys: Shared, query: Shared) -> Flow[Shared]:
        open_keys, open_query = yield from opened(kept.as_state(keys), kept.as_state(query[None]))
        return (yield from attention.attend(open_keys, open_query, np.ones(WINDOW, bool), whole=2))

    name = f"attention, {WINDOW} x {_HISTORY}"
    inputs = generator.uniform(-1, 1, (WINDOW, _HISTORY)), generator.uniform(-1, 1, _HISTORY)
    yield GateRow(name, OURS, *on_ring(ours, exact, *inputs, count=1), "±1")
    patent = on_floats(patent_network.attend, exact, *inputs, count=1)
    yield GateRow(name, PATENT, *patent, "±1, device's shares in [0, 1)")


def _intervals(generator: np.random.Generator) -> Iterator[GateRow]:
    def measured(gate: Callable[[Shared], Flow[Shared]], x: Ring, expected: Ring, bits: int) -> Measured:
        split = Split.of(x, whole=bits)
        return measure(lambda player: gate(split.held_by(player)), lambda done: joined(done) != expected)

    def in_small(x: Ring) -> Ring:
        return ((x >= 40) & (x < 200)).astype(np.int64)

    small = generator.integers(256, size=VALUES)
    one_hot = measured(partial(look_up, table=in_small, scale=0, whole=3), small, in_small(small), 8)
    yield GateRow("interval test", f"{OURS}: one-hot of the mask", *one_hot, "all 8 bits")

    x = generator.integers(-(2**63), 2**63, VALUES)
    start, stop = np.sort(x[:2])
    test = measured(partial(interval.within, start=start, stop=stop), x, (x >= start) & (x < stop), 64)
    yield GateRow("interval test", "two comparisons", *test, "all 64 bits")
    yield GateRow("ReLU", "two comparisons", *measured(interval.relu, x, np.maximum(x, 0), 64), "all 64 bits")


def _logistic(generator: np.random.Generator) -> GateRow:
    bound, columns = 11, 8
    device, server = (
        logistic.Part(generator.uniform(-1, 1, (VALUES, columns)), generator.uniform(-1.3, 1.3, columns))
        for _ in range(2)
    )
    expected = _sigmoid(device.features @ device.weights + server.features @ server.weights)
    measured = measure(
        lambda player: logistic.predict(player, device if player.is_device else server, bound),
        lambda done: decoded(done) - expected,
    )
    return GateRow("logistic prediction", "on our sine series", *measured, f"±{bound} for each party's sum")


def _sigmoid(x: Floats) -> Floats:
    return np.asarray((1 + np.tanh(x / 2)) / 2)
