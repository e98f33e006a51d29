"""A daemon as a child process that never outlives its parent."""

import http.client
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from hushmove import InputError, UnavailableError
from hushmove_daemon import ONE_THREAD
from hushmove_daemon.config import LOOPBACK, DaemonConfig

PATIENCE_SECONDS = 120
_STOP_SECONDS = 5
# Below the range that systems give to outgoing connections, which could take a port while its daemon is down.
_PORTS = range(15000, 32000)
_given_ports: set[int] = set()


def free_port() -> int:
    while True:
        port = random.SystemRandom().choice(_PORTS)
        with socket.socket() as probe, suppress(OSError):
            probe.bind((LOOPBACK, port))
            if port not in _given_ports:
                _given_ports.add(port)
                return port


class DaemonProcess:
    """Its log is beside the configuration's file."""

    process: "subprocess.Popen[bytes]"

    def __init__(self, role: str, config_file: Path, config: DaemonConfig) -> None:
        if config.monitor is None:
            raise InputError(f"{config_file}: `monitor` is missing, and it tells when the daemon is ready.")
        self._monitor = config.monitor
        self.role = role
        self.config_file = config_file
        self.config = config
        self.log = config_file.with_suffix(".log")

    @property
    def pid(self) -> int:
        return self.process.pid

    def start(self) -> None:
        """Returns at once; see `wait_until_ready`."""
        command = [sys.executable, "-P", "-m", "hushmove_tools", self.role, "--supervised"]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*command, "--config", self.config_file.absolute()],
                stdin=subprocess.PIPE,  # closes when we die, however we die
                stdout=log,
                stderr=log,
                env=os.environ | ONE_THREAD,
                start_new_session=True,  # Ctrl-C is for the parent, which stops its children in order
            )

    def stop(self, number: signal.Signals = signal.SIGTERM) -> None:
        if not hasattr(self, "process"):
            return
        try:
            self.process.send_signal(number)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_STOP_SECONDS)
        finally:
            self.process.kill()
            self.process.wait()
            if self.process.stdin:
                self.process.stdin.close()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def reload(self) -> None:
        """Sends SIGHUP, and waits until the daemon has acted on it."""

        def reloads() -> int:
            return self.log.read_text().count('"event": "reload')

        before = reloads()
        self.process.send_signal(signal.SIGHUP)
        self.wait_until(lambda: reloads() > before, "reload")

    def check(self) -> None:
        if (status := self.process.poll()) is not None:
            last_line = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
            _, is_refusal, cause = last_line.partition(f"hushmove {self.role}: ")
            cause = cause if is_refusal else f"Its status was {status}; see {self.log}."
            raise UnavailableError(f"The {self.role} stopped. {cause}")

    def wait_until(self, condition: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            self.check()
            if time.monotonic() > deadline:
                raise UnavailableError(f"The {self.role} did not {what} in time. See {self.log}.")
            time.sleep(0.02)

    def is_ready(self) -> bool:
        return self._get("/readyz") is not None

    def wait_until_ready(self) -> None:
        self.wait_until(self.is_ready, "become ready")

    def metrics_text(self) -> str:
        return self._get("/metrics") or ""

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples of hushmove_NAME that have these labels."""
        families = text_string_to_metric_families(self.metrics_text())
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == f"hushmove_{name}" and labels.items() <= s.labels.items()
        )

    def _get(self, path: str) -> str | None:
        connection = http.client.HTTPConnection(*self._monitor, timeout=5)
        with closing(connection), suppress(OSError, http.client.HTTPException):
            connection.request("GET", path)
            response = connection.getresponse()
            return response.read().decode() if response.status == http.HTTPStatus.OK else None
        return None
