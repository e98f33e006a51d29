"""How any system's requests are repeated on each link, and summed up."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median, median_low
from typing import NamedTuple, Protocol

from hushmove_tools.bench.relay import LOOPBACK, Count, Link, Relay

SHAPES = ("step", "full")

LINKS = {
    "loopback": LOOPBACK,
    "25ms": Link(delay=0.025),
    "4G": Link(delay=0.025, bits_per_second=10e6),
    "watch": Link(delay=0.075, bits_per_second=1e6),
}

PATIENCE = 30.0
"""A request is not run on a link whose delays, or whose cap, alone would take longer than this."""


class Effort(NamedTuple):
    """A request is repeated until either is reached, but three times on loopback, where noise tells most."""

    runs: int
    seconds: float


class Sample(NamedTuple):
    seconds: float
    traffic: Count
    device_cpu: float
    server_cpu: float
    error: float
    device_memory: int


class System(Protocol):
    name: str
    relay: Relay

    def run(self, shape: str) -> Sample:
        """One prediction on new visits."""


@dataclass(frozen=True)
class Timing:
    """Seconds and bytes are medians, CPU is a mean, and `error` is the largest in any logit."""

    system: str
    shape: str
    link: str
    runs: int
    seconds: float
    fastest: float
    slowest: float
    flights: int
    up: int
    down: int
    device_cpu: float
    server_cpu: float
    error: float
    device_memory: int

    @property
    def bytes(self) -> int:
        return self.up + self.down


def time_requests(system: System, links: Sequence[str], effort: Effort) -> list[Timing]:
    """The first link with a delay gives the flights and bytes that decide whether later ones are run."""
    timings: list[Timing] = []
    for shape in SHAPES:
        system.relay.link = LOOPBACK
        system.run(shape)  # fills caches, such as SPU's opened weights
        counted = None
        for name in links:
            system.relay.link = link = LINKS[name]
            if counted is None or least_seconds(counted, link) <= PATIENCE:
                timings.append(_sum_up(system.name, shape, name, _repeat(system, shape, effort)))
                counted = counted or (timings[-1] if link.delay else None)
    return timings


def least_seconds(known: Timing, link: Link) -> float:
    return max(known.flights * link.delay, 8 * max(known.up, known.down) / link.bits_per_second)


def _repeat(system: System, shape: str, effort: Effort) -> list[Sample]:
    least = 1 if system.relay.link.delay else min(3, effort.runs)
    samples = [system.run(shape) for _ in range(least)]
    while len(samples) < effort.runs and sum(sample.seconds for sample in samples) < effort.seconds:
        samples.append(system.run(shape))
    return samples


def _sum_up(system: str, shape: str, link: str, samples: list[Sample]) -> Timing:
    seconds, counts, device_cpu, server_cpu, errors, memory = zip(*samples, strict=True)
    up, down, flights = (median_low(column) for column in zip(*counts, strict=True))
    return Timing(
        system=system,
        shape=shape,
        link=link,
        runs=len(samples),
        seconds=median(seconds),
        fastest=min(seconds),
        slowest=max(seconds),
        flights=flights,
        up=up,
        down=down,
        device_cpu=fmean(device_cpu),
        server_cpu=fmean(server_cpu),
        error=max(errors),
        device_memory=max(memory),
    )
