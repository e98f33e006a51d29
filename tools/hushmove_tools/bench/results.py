"""What a run records. Times are in seconds and sizes in bytes; the JSON file has these same fields."""

import os
import platform
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from hushmove.core import Plan
from hushmove_tools.bench.timing import Timing

FORMAT_VERSION = 1

CLIENT, ASYNC_CLIENT = "Hushmove", "Hushmove, async"


@dataclass(frozen=True)
class Tape:
    size: int
    dealer_cpu: float


@dataclass(frozen=True)
class Refill:
    """An empty device's first refill, which also downloads the catalogue and the ranker."""

    tickets: dict[str, int]
    seconds: float
    bytes: int
    device_cpu: float


@dataclass(frozen=True)
class Load:
    """Devices asking back to back. CPU is for each prediction, with its share of refills and tapes."""

    shape: str
    devices: int
    per_second: float
    device_cpu: float
    server_cpu: float
    dealer_cpu: float


@dataclass(frozen=True)
class Upkeep:
    """Times on a device that stores `visits`. `first_step` includes opening the client."""

    visits: int
    add: float
    step: float
    first_step: float


@dataclass(frozen=True)
class Costs:
    """Hushmove's costs on one model."""

    plan: Plan
    timings: list[Timing]
    tapes: dict[str, Tape]
    refill: Refill
    loads: list[Load]


@dataclass(frozen=True)
class Results:
    model: str
    ours: Costs
    peers: list[Timing]
    sweep: list[Costs]
    histories: list[Upkeep]
    imports: dict[str, float]
    gates: list[dict[str, Any]]
    machine: str
    others_share: float
    """Of all the cores' time during the run, what other programs took."""
    version: int = FORMAT_VERSION

    @property
    def timings(self) -> list[Timing]:
        return self.ours.timings + self.peers


def watch_others() -> Callable[[], float]:
    """Call the result, once this run's processes have ended, for the `others_share` since now."""

    def seconds() -> tuple[float, float]:
        machine = psutil.cpu_times()
        return machine.user + machine.nice + machine.system - sum(os.times()[:4]), sum(machine)

    others_before, all_before = seconds()

    def share() -> float:
        others, total = seconds()
        return max(0.0, (others - others_before) / (total - all_before))

    return share


def describe_machine() -> str:
    processor = platform.machine()
    if (cpuinfo := Path("/proc/cpuinfo")).exists():
        names = [line for line in cpuinfo.read_text().splitlines() if line.startswith("model name")]
        processor = names[0].partition(":")[2].strip() if names else processor
    return (
        f"{processor}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}, numpy {np.__version__}, "
        f"on {datetime.now(UTC):%Y-%m-%d}"
    )
