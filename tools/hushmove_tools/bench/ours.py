"""Hushmove itself: a dealer, a server and devices as real processes, with TLS."""

import os
import secrets
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from hushmove.core import DealerHalf, Shape, deal
from hushmove.core.window import WINDOW
from hushmove.history import time_slot
from hushmove_server.model import Model
from hushmove_server.training.network import PlaintextNetwork
from hushmove_tools.bench.relay import Relay
from hushmove_tools.bench.results import ASYNC_CLIENT, CLIENT, Costs, Load, Refill, Tape
from hushmove_tools.bench.timing import SHAPES, Effort, Sample, time_requests
from hushmove_tools.bench.worker import Worker
from hushmove_tools.deployment import Deployment

LOAD_DEVICES = 2 * (os.cpu_count() or 1)


class Daemons:
    def __init__(self, model: Model, deployment: Deployment, folder: Path) -> None:
        self.model, self.deployment, self._folder = model, deployment, folder
        self._processes = {
            each.role: psutil.Process(each.pid) for each in (deployment.server, deployment.dealer)
        }

    def device(self, profile: dict[str, Any], asynchronous: bool = False) -> Worker:
        folder = tempfile.mkdtemp(dir=self._folder)
        return Worker("device", profile=profile, folder=folder, asynchronous=asynchronous)

    def cpu(self, name: str) -> float:
        daemon = self._processes[name]
        return sum(sum(each.cpu_times()[:2]) for each in [daemon, *daemon.children(recursive=True)])

    def wait_until_idle(self) -> None:
        """Tapes are dealt and pushed after a refill has returned."""
        self.deployment.wait_for_tapes()
        used = None
        while used != (used := sum(map(self.cpu, self._processes))):
            time.sleep(0.04)


class RunningDevice:
    """Begins with a refill, a whole window of visits and the kept state of one full request."""

    def __init__(self, name: str, daemons: Daemons, relay: Relay, worker: Worker) -> None:
        self.name, self.relay = name, relay
        self._daemons, self._worker = daemons, worker
        self._plaintext = PlaintextNetwork(daemons.model.weights)
        answer = worker.call("refill")
        self.refill = Refill(answer.result, answer.seconds, relay.settle().bytes, answer.cpu)
        self._visits = worker.call("wander", visits=WINDOW).result
        worker.call("predict", shape="full")

    def run(self, shape: str) -> Sample:
        self._visits += self._worker.call("prepare", shape=shape).result
        self.relay.settle()
        self._daemons.wait_until_idle()
        self.relay.reset()
        server_cpu = self._daemons.cpu("server")
        answer = self._worker.call("predict", shape=shape)
        count = self.relay.settle()
        server_cpu = self._daemons.cpu("server") - server_cpu
        return Sample(answer.seconds, count, answer.cpu, server_cpu, self._error(), answer.peak_memory)

    def _error(self) -> float:
        places, times = zip(*self._visits, strict=True)
        rows = [self._daemons.model.catalogue.row(place) for place in places]
        expected = self._plaintext.logits(rows, time_slot(times), len(rows) - 1)[0]
        return float(np.abs(self._worker.call("logits").result - expected).max())


@contextmanager
def start_daemons(model: Model) -> Iterator[Daemons]:
    with tempfile.TemporaryDirectory(prefix="hushmove-bench-") as name:
        folder = Path(name)
        model.save(folder / "model")
        with Deployment(folder / "model", folder / "deployment") as deployment:
            yield Daemons(model, deployment, folder)


@contextmanager
def start_device(daemons: Daemons, name: str = CLIENT) -> Iterator[RunningDevice]:
    with Relay() as relay:
        profile = relay.route(relay.route(daemons.deployment.profile), "dealer")
        with daemons.device(profile, asynchronous=name == ASYNC_CLIENT) as worker:
            yield RunningDevice(name, daemons, relay, worker)


def measure(
    model: Model, clients: Sequence[str], links: Sequence[str], effort: Effort, load_seconds: float = 0
) -> Costs:
    timings, refills = [], []
    with start_daemons(model) as daemons:
        for name in clients:
            with start_device(daemons, name) as device:
                refills.append(device.refill)
                timings += time_requests(device, links, effort)
        loads = measure_load(daemons, load_seconds) if load_seconds else []
    return Costs(model.plan, timings, measure_tapes(model), refills[0], loads)


def measure_tapes(model: Model) -> dict[str, Tape]:
    half = DealerHalf.split(model.plan, model.layers, secrets.token_bytes(32))

    def dealt(shape: str) -> Tape:
        start = time.thread_time()
        tape = deal(half, Shape(shape), secrets.token_bytes(32), secrets.token_bytes(32))
        return Tape(len(tape), time.thread_time() - start)

    # The first of each also builds the public tables.
    return {shape: [dealt(shape), dealt(shape)][-1] for shape in SHAPES}


def measure_load(daemons: Daemons, seconds: float) -> list[Load]:
    with ExitStack() as stack:
        profiles = daemons.deployment.enrol(LOAD_DEVICES)
        devices = [stack.enter_context(daemons.device(profile)) for profile in profiles]
        for device in devices:
            device.call("refill")
            device.call("wander", visits=WINDOW)
            device.call("predict", shape="full")
        return [_load(daemons, devices, shape, seconds) for shape in SHAPES]


def _load(daemons: Daemons, devices: list[Worker], shape: str, seconds: float) -> Load:
    for device in devices:
        device.call("refill")
    daemons.wait_until_idle()
    server_cpu, dealer_cpu, start = daemons.cpu("server"), daemons.cpu("dealer"), time.perf_counter()
    for device in devices:
        device.order("keep_asking", shape=shape, seconds=seconds)
    answers = [device.answer() for device in devices]
    daemons.wait_until_idle()
    count = sum(answer.result for answer in answers)
    return Load(
        shape=shape,
        devices=len(devices),
        per_second=count / (time.perf_counter() - start),
        device_cpu=sum(answer.cpu for answer in answers) / count,
        server_cpu=(daemons.cpu("server") - server_cpu) / count,
        dealer_cpu=(daemons.cpu("dealer") - dealer_cpu) / count,
    )
