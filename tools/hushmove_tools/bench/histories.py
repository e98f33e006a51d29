"""What a device's own work costs as its stored history grows, and what importing the SDK costs."""

import subprocess
import sys
from contextlib import ExitStack
from statistics import median

from hushmove_tools.bench.ours import Daemons
from hushmove_tools.bench.results import Upkeep
from hushmove_tools.bench.worker import Worker

LENGTHS = (50, 25_000)
"""About a week of visits, and about ten years."""

HAUNTS = 3000
"""Visits are spread over at most this many places."""


def measure_histories(daemons: Daemons, runs: int) -> list[Upkeep]:
    """The devices take turns, so that a slow spell of the machine falls on all alike."""
    with ExitStack() as stack:
        profiles = daemons.deployment.enrol(len(LENGTHS))
        devices = [stack.enter_context(daemons.device(profile)) for profile in profiles]
        for device, visits in zip(devices, LENGTHS, strict=True):
            device.call("refill")
            device.call("wander", visits=visits, haunts=HAUNTS)
            device.call("predict", shape="full")
        rounds = [[_round(daemons, device) for device in devices] for _ in range(runs)]
    return [
        Upkeep(visits, *map(median, zip(*samples, strict=True)))
        for visits, samples in zip(LENGTHS, zip(*rounds, strict=True), strict=True)
    ]


def _round(daemons: Daemons, device: Worker) -> tuple[float, float, float]:
    device.call("refill")
    daemons.wait_until_idle()
    add = device.call("wander", visits=1, haunts=HAUNTS)
    step = device.call("predict", shape="step")
    device.call("wander", visits=1, haunts=HAUNTS)
    device.call("close")
    first = device.call("open").seconds + device.call("predict", shape="step").seconds
    return add.seconds, step.seconds, first


def measure_imports(runs: int) -> dict[str, float]:
    """Seconds for each import in a new process. The SDK's includes numpy's."""

    def seconds(module: str) -> float:
        program = (
            f"from time import perf_counter as now; start = now(); import {module}; print(now() - start)"
        )
        return float(subprocess.check_output([sys.executable, "-P", "-c", program]))

    return {module: median(seconds(module) for _ in range(runs)) for module in ("numpy", "hushmove")}
