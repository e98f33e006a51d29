"""Samples the CPU time and memory of each party's processes, and what the rest of the machine does."""

import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    cpu: float
    memory: int
    files: int


class Sample(NamedTuple):
    time: float
    machine_cpu: float
    parties: dict[str, Usage]


def sample(parties):
    """`parties` gives the process ids of each. Their children count too."""
    machine = psutil.cpu_times()
    busy = machine.user + machine.nice + machine.system
    return Sample(time.monotonic(), busy, {name: _usage(pids) for name, pids in parties.items()})


def _usage(pids):
    usages = []
    for parent in map(psutil.Process, pids):
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):  # a child that has ended counts in its parent's time
                usages.append((sum(process.cpu_times()[:4]), process.memory_info().rss, process.num_fds()))
    return Usage(*map(sum, zip(*usages, strict=True)))
