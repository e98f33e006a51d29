"""A dealer and a server on loopback, as real processes, with one device enrolled."""

import fcntl
import json
import os
import shutil
import tomllib
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

from hushmove import InputError
from hushmove_daemon.certificates import expiry, is_due, renew_identity
from hushmove_daemon.config import LOOPBACK
from hushmove_daemon.database import Database
from hushmove_daemon.founding import found, to_toml
from hushmove_daemon.keys import write_file
from hushmove_dealer.config import API_KEYS, UNLIMITED, DealerConfig
from hushmove_dealer.devices import Devices, new_names
from hushmove_server.config import APP_KEYS, ServerConfig
from hushmove_tools.processes import DaemonProcess, free_port

Settings = Mapping[str, Any]


class Deployment:
    """Once entered, a prediction with `profile` succeeds. Entered again on a folder, it keeps its state.

    `server` and `dealer` add to the settings of a folder that is new, as in `{"limits": {"connections": 9}}`.
    """

    server: DaemonProcess
    dealer: DaemonProcess

    def __init__(
        self,
        model_path: str | os.PathLike[str],
        directory: str | os.PathLike[str],
        *,
        server: Settings | None = None,
        dealer: Settings | None = None,
    ) -> None:
        self.model_path = Path(model_path).absolute()
        self.directory = Path(directory)
        self.profile = self.directory / "device.json"
        self._server_settings, self._dealer_settings = dict(server or {}), dict(dealer or {})
        self._replicas: list[DaemonProcess] = []

    def __enter__(self) -> Self:
        with ExitStack() as running:
            self._running = running
            self._lock_directory()
            self.profile.unlink(missing_ok=True)  # scripts take its arrival to mean that the daemons serve
            self._prepare()
            for daemon in (self.dealer, self.server):
                self._running.callback(daemon.stop)
                daemon.start()
            profile = self._profile()
            self.wait_until_ready()
            write_file(self.profile, json.dumps(profile, indent=2).encode() + b"\n")
            self._running = running.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def check(self) -> None:
        """Raises if either daemon has stopped."""
        self.dealer.check()
        self.server.check()

    def wait_until_ready(self) -> None:
        def are_ready() -> bool:
            self.check()
            return self.server.is_ready() and self.dealer.is_ready()

        self.server.wait_until(are_ready, "become ready")

    def wait_for_tapes(self) -> None:
        """Waits until the dealer has pushed all that it means to, so that it is idle."""
        self.dealer.wait_until(lambda: self.dealer.metric("pushes_waiting") == 0, "push its tapes")

    def enrol(self, count: int = 1, *, unlimited: bool = True) -> list[dict[str, Any]]:
        """The profiles of more devices."""
        quota = UNLIMITED if unlimited else None
        with closing(Database(self._dealer.database)) as database:
            tokens = Devices(database, self._dealer.quota).enrol(new_names(count), quota, quota)
        common = self._dealer.profile_part() | self._server.profile_part()
        return [{**common, "device": name, "token": token} for name, token in tokens.items()]

    def add_replica(self, **settings: Any) -> DaemonProcess:
        """Starts another server on the same keys and store, on ports of its own. It stops with the rest."""
        return self._add(self.server, _addresses("listen", "monitor") | settings)

    def add_dealer(self, **settings: Any) -> DaemonProcess:
        """Likewise for the dealer. Only a server whose `dealers` names its `link` will use it."""
        return self._add(self.dealer, _addresses("listen", "monitor", "link") | settings)

    def _add(self, first: DaemonProcess, settings: Settings) -> DaemonProcess:
        path = first.config_file.with_stem(f"{first.role}-{len(self._replicas) + 2}")
        write_file(
            path, to_toml({**tomllib.loads(first.config_file.read_text("utf-8")), **settings}).encode()
        )
        replica = DaemonProcess(first.role, path, type(first.config).load(path))
        self._replicas.append(replica)
        self._running.callback(replica.stop)
        replica.start()
        return replica

    def _lock_directory(self) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        lock = self._running.enter_context((self.directory / "lock").open("w"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"{self.directory} is in use by another deployment. Stop that one first."
            ) from None

    def _prepare(self) -> None:
        dealer_file, server_file = (self.directory / role / f"{role}.toml" for role in ("dealer", "server"))
        if not dealer_file.exists():
            # With one device there is nobody to mix with, and on loopback pushes cost nothing.
            push = {"mix_seconds": 0, "megabytes_per_second": 1000}
            settings = _first_settings() | _addresses("link") | {"push": push} | self._dealer_settings
            found(DealerConfig, "dealer", dealer_file.parent, settings, API_KEYS)
        self._dealer = DealerConfig.load(dealer_file)
        if not server_file.exists():
            own = {"model": str(self.model_path), "dealers": [f"wss://{self._dealer.link}"]}
            settings = _first_settings() | own | self._server_settings
            found(ServerConfig, "server", server_file.parent, settings, APP_KEYS)
        if ServerConfig.load(server_file).model != self.model_path:
            settings = tomllib.loads(server_file.read_text("utf-8-sig")) | {"model": str(self.model_path)}
            write_file(server_file, to_toml(settings).encode())
        self._server = ServerConfig.load(server_file)
        shutil.copyfile(self._server.key_folder.ca, self._dealer.server_ca)
        shutil.copyfile(self._dealer.key_folder.ca, self._server.dealer_ca)
        for config in (self._dealer, self._server):
            if is_due(expiry(config.key_folder.identity)):
                renew_identity(config.key_folder, config.hosts)
        self.dealer = DaemonProcess("dealer", dealer_file, self._dealer)
        self.server = DaemonProcess("server", server_file, self._server)

    def _profile(self) -> dict[str, Any]:
        """The same device as last time."""
        saved = self.directory / "enrolment.json"
        if not saved.exists():
            (profile,) = self.enrol()
            write_file(saved, json.dumps({key: profile[key] for key in ("device", "token")}).encode())
        device: dict[str, Any] = json.loads(saved.read_bytes())
        return self._dealer.profile_part() | self._server.profile_part() | device


def _addresses(*keys: str) -> dict[str, Any]:
    return {key: f"{LOOPBACK}:{free_port()}" for key in keys}


def _first_settings() -> dict[str, Any]:
    settings = _addresses("listen", "monitor")
    return {"url": f"wss://{settings['listen']}", **settings, "tls": {"names": ["localhost"]}}
