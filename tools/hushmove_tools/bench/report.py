"""A run's results as Markdown tables."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from tabulate import tabulate

from hushmove_tools.bench.results import CLIENT, Costs, Results, Upkeep
from hushmove_tools.bench.timing import SHAPES, Timing

T = TypeVar("T")


def report(results: Results) -> str:
    plan = results.ours.plan
    sections = {
        "Requests": _requests(results.timings),
        "How many times as fast as each peer": _ratios(results),
        "CPU, memory and error": _resources(results.timings),
        "Ahead of time": _ahead(results.ours),
        "Under load": _load(results.ours),
        "Scaling": _sweep(results.sweep),
        "Long histories": _histories(results.histories),
        "Importing": _imports(results.imports),
        "Gates": _gates(results.gates),
    }
    opening = (
        f"Model: {results.model}, with {plan.places:,} places, hidden size {plan.hidden} and history size "
        f"{plan.history}.\nMachine: {results.machine}.\n"
        f"Other programs took {results.others_share:.0%} of its cores during the run."
    )
    return "\n\n".join([opening, *(f"### {title}\n\n{body}" for title, body in sections.items() if body)])


def size(count: float) -> str:
    return f"{count / 1e3:.3g} KB" if count < 999_500 else f"{count / 1e6:.3g} MB"


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def distinct(values: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(values))


def by_link(timings: Iterable[Timing], system: str, shape: str) -> dict[str, Timing]:
    return {timing.link: timing for timing in timings if (timing.system, timing.shape) == (system, shape)}


def traffic(runs: dict[str, Timing]) -> Timing:
    """The run whose count to quote: without a delay, messages that cross look like a chain."""
    return next((timing for link, timing in runs.items() if link != "loopback"), next(iter(runs.values())))


def _memory(count: int) -> str:
    return f"{count / 2**20:.0f} MiB"


def _table(headers: Sequence[str], rows: Sequence[Sequence[object]], labels: int) -> str:
    if not rows:
        return ""
    alignment = ["left"] * labels + ["right"] * (len(headers) - labels)
    return tabulate(rows, headers, "pipe", disable_numparse=True, colalign=alignment)


def _rows(timings: list[Timing]) -> list[tuple[str, str, dict[str, Timing]]]:
    systems = distinct(timing.system for timing in timings)
    return [(shape, system, by_link(timings, system, shape)) for shape in SHAPES for system in systems]


def _requests(timings: list[Timing]) -> str:
    links = distinct(timing.link for timing in timings)
    rows = [
        [shape, system, traffic(runs).flights, size(traffic(runs).bytes)]
        + [duration(runs[link].seconds) if link in runs else "not run" for link in links]
        for shape, system, runs in _rows(timings)
    ]
    return _table(["Request", "System", "Flights", "Bytes", *links], rows, labels=2)


def _ratios(results: Results) -> str:
    links = distinct(timing.link for timing in results.ours.timings)
    rows = []
    for shape, peer, theirs in _rows(results.peers):
        ours = by_link(results.ours.timings, CLIENT, shape)
        ratios = {link: f"{timing.seconds / ours[link].seconds:.1f}x" for link, timing in theirs.items()}
        rows.append([shape, peer, *(ratios.get(link, "not run") for link in links)])
    return _table(["Request", "Peer", *links], rows, labels=2)


def _resources(timings: list[Timing]) -> str:
    rows = []
    for shape, system, runs in _rows(timings):
        first, every = next(iter(runs.values())), runs.values()
        rows.append(
            [
                *(shape, system, duration(first.device_cpu), duration(first.server_cpu)),
                _memory(max(timing.device_memory for timing in every)),
                f"{max(timing.error for timing in every):.4f}",
                sum(timing.runs for timing in every),
            ]
        )
    headers = ["Request", "System", "Device CPU", "Server CPU", "Device's peak", "Logit error", "Runs"]
    return _table(headers, rows, labels=2)


def _ahead(costs: Costs) -> str:
    refill = costs.refill
    rows = [
        [shape, refill.tickets[shape], size(tape.size), duration(tape.dealer_cpu)]
        for shape, tape in costs.tapes.items()
    ]
    return (
        _table(["Request", "Tickets in a refill", "Tape", "Dealer CPU a tape"], rows, labels=1)
        + f"\n\nAn empty device's first refill, catalogue included, takes {duration(refill.seconds)} on "
        f"loopback, {duration(refill.device_cpu)} of its CPU, and {size(refill.bytes)}."
    )


def _load(costs: Costs) -> str:
    rows = [
        [
            *(load.shape, load.devices, f"{load.per_second:.1f}"),
            *map(duration, (load.device_cpu, load.server_cpu, load.dealer_cpu)),
        ]
        for load in costs.loads
    ]
    headers = ["Request", "Devices", "Predictions a second", "Device CPU", "Server CPU", "Dealer CPU"]
    return _table(headers, rows, labels=1)


def _sweep(sweep: list[Costs]) -> str:
    rows = []
    for costs in sweep:
        row = [f"{costs.plan.places:,}", costs.plan.hidden, costs.plan.history]
        row.append(" / ".join(str(timing.flights) for timing in costs.timings))
        for timing in costs.timings:
            row += [size(timing.bytes), duration(timing.seconds), size(costs.tapes[timing.shape].size)]
        peak = max(timing.device_memory for timing in costs.timings)
        rows.append([*row, duration(costs.refill.seconds), _memory(peak)])
    per_shape = [f"{shape.capitalize()} {figure}" for shape in SHAPES for figure in ("bytes", "time", "tape")]
    headers = ["Places", "Hidden", "History", "Flights", *per_shape, "Refill", "Device's peak"]
    return _table(headers, rows, labels=0)


def _histories(histories: list[Upkeep]) -> str:
    times = [(each.add, each.step, each.first_step) for each in histories]
    rows = [[f"{each.visits:,}", *map(duration, row)] for each, row in zip(histories, times, strict=True)]
    if rows:
        rows.append(
            ["ratio", *(f"{long / short:.1f}x" for short, long in zip(times[0], times[-1], strict=True))]
        )
    return _table(
        ["Stored visits", "`add()`", "`predict()`, a step", "Opening, and a first step"], rows, labels=0
    )


def _imports(seconds: dict[str, float]) -> str:
    ours, numpy = seconds["hushmove"], seconds["numpy"]
    return f"`import hushmove` takes {duration(ours)}: {ours / numpy:.1f}x numpy's {duration(numpy)} alone."


def _gates(gates: list[dict[str, Any]]) -> str:
    rows = [
        [
            *(gate["gate"], gate["construction"], gate["flights"]),
            *(f"{gate['bytes']:,.0f}", f"{gate['dealer_bytes']:,.0f}", f"{gate['error']:.1g}"),
            gate["valid_range"],
        ]
        for gate in gates
    ]
    headers = ["Gate", "Construction", "Flights", "Bytes", "Dealer bytes", "Error", "Valid range"]
    return _table(headers, rows, labels=2)
