"""PostgreSQL and nginx from the system's packages, as private instances on loopback."""

import atexit
import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil
import pytest

from hushmove_tools.processes import free_port

ENGINES = ("sqlite", "postgres")
NGINX_EXAMPLE = Path(__file__).parents[2] / "deploy" / "nginx.conf"


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is not installed (Debian: apt-get install postgresql nginx)")
    return Path(found)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, durable):
        self._durable = durable
        self.bin = program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent
        self.port = free_port()
        self._password = secrets.token_hex(8)
        self._account = {}
        # Not under pytest's own folder, which only its owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="hushmove-postgres-"))
        (self.folder / "password").write_text(self._password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)

    def create(self):
        self.run(
            "initdb",
            "data",
            "--no-sync",
            "-U",
            "admin",
            "--pwfile=password",
            "-A",
            "password",
            "--locale=C",
            "-E",
            "UTF8",
        )
        self.start()
        self.sql("postgres", f"CREATE ROLE hushmove LOGIN PASSWORD '{self._password}'")

    def close(self):
        if hasattr(self, "process"):
            self.crash()
        shutil.rmtree(self.folder)

    def run(self, name, *arguments, **options):
        command = [self.bin / name, *arguments]
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, check=True, **self._account, **options
        ).stdout

    def start(self):
        settings = ["-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-c", "shared_buffers=16MB"]
        command = [self.bin / "postgres", "-D", "data", *settings, "-c", f"fsync={self._durable}"]
        self.process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL, **self._account)
        ready = [self.bin / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        eventually(lambda: subprocess.call(ready) == 0)

    def crash(self):
        """Stops with no checkpoint: only what was committed survives."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, database, user="hushmove"):
        return f"postgresql://{user}:{self._password}@127.0.0.1:{self.port}/{database}"

    def sql(self, database, statement):
        return self.run("psql", "-XAtc", statement, self.url(database, "admin")).decode().strip()

    def new_database(self):
        """The URL of an empty database, for its owner, who is no superuser."""
        name = f"test_{secrets.token_hex(4)}"
        self.sql("postgres", f"CREATE DATABASE {name} OWNER hushmove")
        return self.url(name)


@cache
def postgres(*, durable=False):
    """One instance for this process. Tests crash the process, not the machine, so they need no fsync."""
    instance = Postgres(durable)
    atexit.register(instance.close)
    instance.create()
    return instance


def new_store(engine, file):
    """A location for `Database`."""
    return postgres().new_database() if engine == "postgres" else file


@contextmanager
def nginx(folder, server_folder, ports):
    """Runs the shipped example in front of replicas on `ports`, and gives its own port."""
    binary, port = program("nginx", "/usr/sbin"), free_port()
    replicas = "".join(rf"server 127.0.0.1:{replica}\1" for replica in ports)
    site = re.sub(r"(?: *server 10\.0\.0\.\d+:8443(.*\n))+", replicas, NGINX_EXAMPLE.read_text())
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("predict.example.org", "localhost")
    site = site.replace("/var/lib/hushmove-server", str(server_folder)).replace("/var/log/nginx", str(folder))
    temporary = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    folder.mkdir(exist_ok=True)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {temporary}\n{site}\n}}"
    )
    process = subprocess.Popen([binary, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        eventually(lambda: process.poll() is not None or listens(port))
        assert process.poll() is None, "nginx refused its configuration"
        yield port
    finally:
        process.terminate()
        process.wait()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
