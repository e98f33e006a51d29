"""Real daemons on loopback, many devices at once, and afterwards every answer against plaintext."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import BrokenBarrierError

import numpy as np
import psutil

from hushmove_dealer.config import Push
from hushmove_server.training.network import PlaintextNetwork
from hushmove_tools.deployment import Deployment
from tests.soak.devices import Call, run_devices
from tests.soak.meter import Sample, sample
from tests.support.engines import nginx, postgres

_SAMPLES = 150
_MEMORY = Path("/dev/shm")


@dataclass
class Result:
    calls: list[Call]
    errors: list[float]  # the largest in each answer's logits
    samples: list[Sample]
    logged_errors: list[str]
    stock_hits: int


def soak(model, habits, devices, replicas, processes):
    """Raises if a daemon stops or a device's call raises."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Real devices share no disk with the daemons, or with each other.
        states = stack.enter_context(tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None))
        model.save(folder / "model")
        deployment, servers, others, route = _deploy(stack, folder, replicas)
        daemons = [*servers, deployment.dealer]
        parties = {daemon.config_file.stem: [daemon.pid] for daemon in daemons} | others
        profiles = [profile | route for profile in deployment.enrol(devices)]
        diaries, samples = _drive(profiles, Path(states), habits, processes, parties)
        for daemon in daemons:
            daemon.check()
        lines = [line for daemon in daemons for line in daemon.log.read_text().splitlines()]
        network = PlaintextNetwork(model.weights)
        return Result(
            [call for diary in diaries for call in diary.calls],
            [error for diary in diaries for error in _errors(model, network, diary)],
            samples,
            [line for line in lines if '"level": "error"' in line or not line.startswith("{")],
            int(sum(server.metric("tapes_used_total", source="stock") for server in servers)),
        )


def _deploy(stack, folder, replicas):
    """With the shipped limits and pushing. Several replicas stand behind nginx and share PostgreSQL."""
    server = {"database": postgres(durable=True).new_database()} if replicas > 1 else {}
    dealer = {"push": Push().model_dump()}
    deployment = stack.enter_context(Deployment(folder / "model", folder, server=server, dealer=dealer))
    servers = [deployment.server, *(deployment.add_replica() for _ in range(replicas - 1))]
    for replica in servers:
        replica.wait_until_ready()
    if replicas == 1:
        return deployment, servers, {}, {}
    ports = [replica.config.listen.port for replica in servers]
    port = stack.enter_context(nginx(folder / "nginx", folder / "server", ports))
    proxies = [child.pid for child in psutil.Process().children() if child.name() == "nginx"]
    others = {"nginx": proxies, "postgresql": [postgres(durable=True).process.pid]}
    return deployment, servers, others, {"server": f"wss://127.0.0.1:{port}"}


def _drive(profiles, folder, habits, processes, parties):
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager:
        starting_line, before = manager.Barrier(processes + 1), set(multiprocessing.active_children())
        with ProcessPoolExecutor(processes, context) as pool:
            shares = [profiles[number::processes] for number in range(processes)]
            running = [pool.submit(run_devices, share, folder, habits, starting_line) for share in shares]
            with suppress(BrokenBarrierError):  # the results say why
                starting_line.wait()
            parties = parties | {
                "devices": [child.pid for child in set(multiprocessing.active_children()) - before]
            }
            samples = [sample(parties)]
            while wait(running, habits.seconds / _SAMPLES).not_done:
                samples.append(sample(parties))
            samples.append(sample(parties))
            return [diary for future in running for diary in future.result()], samples


def _errors(model, network, diary):
    rows = np.array([model.catalogue.row(visit.place) for visit in diary.visits])
    slots = np.array([visit.time.hour + 24 * (visit.time.weekday() >= 5) for visit in diary.visits])
    answered = np.array([call.visits - 1 for call in diary.calls if call.source != "device"], np.int64)
    answers = np.fromfile(diary.logits, np.float32).reshape(-1, model.plan.places)
    expected = network.answers(rows, slots, answered)
    return [float(np.abs(ours - theirs).max()) for ours, theirs in zip(answers, expected, strict=True)]
