"""One whole run, part after part, so that no two measurements share the machine."""

import math
import sys
from collections.abc import Sequence

from hushmove_server.model import Model
from hushmove_server.synthetic import random_model
from hushmove_tools.baselines import gate_table
from hushmove_tools.bench import ours, peers
from hushmove_tools.bench.histories import measure_histories, measure_imports
from hushmove_tools.bench.results import (
    ASYNC_CLIENT,
    CLIENT,
    Costs,
    Results,
    Upkeep,
    describe_machine,
    watch_others,
)
from hushmove_tools.bench.timing import LINKS, Effort, Timing, time_requests

SWEEP = [
    *((places, hidden, hidden // 4) for places in (500, 5000, 50_000) for hidden in (64, 128, 256)),
    (5000, 128, 128),
]
"""Places, hidden size and history size."""

SECONDS_A_LINK = 1.0
SWEEP_RUNS = 5
HISTORY_RUNS = 11


def run_suite(
    model: Model, name: str, *, links: Sequence[str], runs: int, load: float, with_peers: bool, sweep: bool
) -> Results:
    for peer in peers.PEERS if with_peers else ():
        peers.install(peer)
    effort, others_share = Effort(runs, SECONDS_A_LINK), watch_others()
    _announce("Hushmove")
    costs = ours.measure(model, [CLIENT, ASYNC_CLIENT], links, effort, load)
    theirs = _time_peers(model, links, effort) if with_peers else []
    scaling = [_measure_size(*sizes, min(runs, SWEEP_RUNS)) for sizes in SWEEP] if sweep else []
    return Results(
        model=name,
        ours=costs,
        peers=theirs,
        sweep=scaling,
        histories=_measure_histories(model, min(runs, HISTORY_RUNS)) if sweep else [],
        imports=measure_imports(min(runs, SWEEP_RUNS)),
        gates=[row._asdict() for row in gate_table()],
        machine=describe_machine(),
        others_share=others_share(),
    )


def _time_peers(model: Model, links: Sequence[str], effort: Effort) -> list[Timing]:
    uncapped = [link for link in links if math.isinf(LINKS[link].bits_per_second)]
    timings = []
    for peer, own_softmax, chosen in (
        (peers.SPU, False, links),
        (peers.SPU, True, uncapped),
        (peers.CRYPTEN, False, links),
    ):
        with peers.start(peer, model.weights, own_softmax=own_softmax) as running:
            _announce(running.name)
            timings += time_requests(running, chosen, effort)
    return timings


def _measure_size(places: int, hidden: int, history: int, runs: int) -> Costs:
    _announce(f"{places:,} places, hidden size {hidden}, history size {history}")
    model = random_model(places, hidden, history)
    return ours.measure(model, [CLIENT], ["loopback"], Effort(runs, SECONDS_A_LINK))


def _measure_histories(model: Model, runs: int) -> list[Upkeep]:
    _announce("long histories")
    with ours.start_daemons(model) as daemons:
        return measure_histories(daemons, runs)


def _announce(part: str) -> None:
    print(f"Measuring {part}...", file=sys.stderr)
