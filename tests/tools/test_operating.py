"""`hushmove up`, `server` and `dealer`, as operators run them."""

import json
import shutil
import signal
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from hushmove import Client, InputError, UnavailableError
from hushmove.wire import Refusal
from hushmove_daemon.certificates import create_authority, renew_identity
from hushmove_daemon.keys import KeyFolder
from hushmove_dealer.config import DealerConfig
from hushmove_server.config import ServerConfig
from hushmove_tools.cli import main
from hushmove_tools.deployment import Deployment
from hushmove_tools.processes import DaemonProcess, free_port
from tests.support.callers import BareDevice, assert_right, move_on, refused, saved_model, small_model
from tests.support.engines import eventually, has_ended


@pytest.fixture
def hushmove(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder where both operators have run `init` and swapped their CAs."""

    def run(line, status=0):
        assert main(line.split()) == status
        output = capsys.readouterr()
        return output.err if status else output.out

    monkeypatch.chdir(tmp_path)
    saved_model("model")
    link = free_port()
    for role, own in [
        ("dealer", f"--link {link}"),
        ("server", f"--model model --dealer wss://localhost:{link}"),
    ]:
        run(f"{role} init {role} --url wss://localhost:{free_port()} --monitor {free_port()} {own}")
    shutil.copy("dealer/dealer-ca.pem", "server")
    shutil.copy("server/server-ca.pem", "dealer")
    return run


def started(stack, folder, role):
    file = folder / role / f"{role}.toml"
    daemon = DaemonProcess(role, file, {"server": ServerConfig, "dealer": DealerConfig}[role].load(file))
    stack.callback(daemon.stop)
    daemon.start()
    return daemon


def test_two_operators_serve_a_device_and_keep_their_secrets_apart(hushmove, tmp_path):
    dealer, server = "--config dealer/dealer.toml", "--config server/server.toml"
    (tmp_path / "enrolment").write_text(hushmove(f"dealer enrol phone {dealer}"))
    hushmove(f"server profile enrolment --out device.json {server}")
    with ExitStack() as stack, Client("device.json", "state") as client:
        for daemon in [started(stack, tmp_path, role) for role in ("server", "dealer")]:
            daemon.wait_until_ready()
        assert [move_on(client), move_on(client)] == ["full", "step"]
        assert_right(client, small_model())
        device = BareDevice(tmp_path / "device.json")
        hushmove(f"dealer revoke phone {dealer}")
        with refused(Refusal.REVOKED):
            device.ticket()
    assert hushmove(f"dealer list {dealer}").splitlines()[1].split() == ["revoked", "200", "100", "phone"]

    for role, other in [("server", "dealer"), ("dealer", "server")]:
        theirs = b"".join(path.read_bytes() for path in (tmp_path / other).rglob("*") if path.is_file())
        private = [path for path in (tmp_path / role / "keys").iterdir() if path.name != "ca.pem"]
        for path in private:
            assert max(path.read_bytes().splitlines()[:2], key=len) not in theirs
        for path in [*private, *(tmp_path / role).glob("*.sqlite*"), tmp_path / "device.json"]:
            assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert (
            device.bundle.weight_seed if role == "server" else device.profile.token.encode()
        ) not in theirs


def test_devices_can_meet_a_certificate_from_another_ca(hushmove, tmp_path, monkeypatch):
    public = KeyFolder(tmp_path)
    create_authority(public, "public")
    renew_identity(public, ["localhost"])
    monkeypatch.setenv("SSL_CERT_FILE", str(public.ca))
    for role in ("server", "dealer"):
        with (tmp_path / role / f"{role}.toml").open("a") as file:
            file.write('[tls]\ncertificate = "../tls.pem"\n')
    (tmp_path / "enrolment").write_text(hushmove("dealer enrol --config dealer/dealer.toml"))
    profile = json.loads(hushmove("server profile enrolment --config server/server.toml"))
    assert profile["server_ca"] is profile["dealer_ca"] is None
    with ExitStack() as stack:
        for daemon in [started(stack, tmp_path, role) for role in ("server", "dealer")]:
            daemon.wait_until_ready()
        # In a process of its own, since a process reads the system's CAs once.
        script = "import hushmove, json; hushmove.Client(json.loads(input()), 'state').refill()"
        assert (
            subprocess.run([sys.executable, "-c", script], input=json.dumps(profile), text=True).returncode
            == 0
        )


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("model", None, "Cannot read the model"),
        ("model", b"damaged", "it is damaged"),
        ("server/server.toml", None, "No such file"),
        ("server/dealer-ca.pem", None, "ask them for a copy"),
        ("server/dealer-ca.pem", b"damaged", "no certificate"),
        ("server/keys/tls.pem", b"damaged", "tls.pem must hold a certificate"),
        ("server/keys/secret", b"damaged", "secret is damaged"),
        ("server/keys/app-keys", b"", "one key a line"),
        ("server/spent.sqlite", b"damaged" * 99, "not a database"),
    ],
    ids=range(9),
)
def test_a_missing_or_damaged_file_is_named_in_one_line(hushmove, tmp_path, path, content, cause):
    if content is None:
        (tmp_path / path).unlink()
    else:
        (tmp_path / path).write_bytes(content)
    (line,) = hushmove("server --config server/server.toml", status=1).splitlines()
    assert cause in line


@pytest.mark.parametrize(("role", "key"), [("server", "dealer_ca"), ("dealer", "server_ca")])
def test_with_the_wrong_ca_the_daemons_do_not_link_and_the_log_names_the_key(hushmove, tmp_path, role, key):
    shutil.copy(f"{role}/{role}-ca.pem", f"{role}/{key.replace('_', '-')}.pem")
    with ExitStack() as stack:
        dealer, server = (started(stack, tmp_path, name) for name in ("dealer", "server"))
        server.wait_until(lambda: f"`{key}`" in server.log.read_text(), "explain")
        assert not server.is_ready()
        assert not dealer.is_ready()


def test_init_never_replaces_keys(hushmove, tmp_path):
    secret = (tmp_path / "dealer/keys/secret").read_bytes()
    assert "exists already" in hushmove("dealer init dealer", status=1)
    (tmp_path / "dealer/dealer.toml").unlink()
    assert "holds keys already" in hushmove("dealer init dealer", status=1)
    assert (tmp_path / "dealer/keys/secret").read_bytes() == secret


def test_a_port_in_use_is_named(hushmove, tmp_path):
    with (
        socket.create_server(DealerConfig.load(tmp_path / "dealer/dealer.toml").listen),
        ExitStack() as stack,
    ):
        dealer = started(stack, tmp_path, "dealer")
        dealer.process.wait()
        with pytest.raises(UnavailableError, match=r"`listen`.*in use"):
            dealer.check()


def test_up_keeps_its_state_and_leaves_no_daemon_however_it_ends(tmp_path):
    saved_model(tmp_path / "model")
    profile, profiles, ticket = tmp_path / "up" / "device.json", [], None
    command = [sys.executable, "-m", "hushmove_tools", "up", "model", "--dir", "up"]
    for number, status in [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)]:
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as up:
            try:
                assert b"serves" in up.stdout.readline()
                daemons, device = psutil.Process(up.pid).children(recursive=True), BareDevice(profile)
                profiles.append(profile.read_text())
                if ticket:
                    with refused(Refusal.SPENT):
                        device.present(ticket)
                device.present(ticket := device.ticket()).close()
                with (
                    pytest.raises(InputError, match="in use"),
                    Deployment(tmp_path / "model", tmp_path / "up"),
                ):
                    pass
            finally:
                up.send_signal(number)
        assert up.returncode == status
        eventually(lambda daemons=daemons: all(map(has_ended, daemons)))
    assert profiles[0] == profiles[1]


def test_a_deployment_that_cannot_start_says_why_and_writes_no_profile(tmp_path):
    deployment = Deployment(tmp_path / "absent", tmp_path)
    with pytest.raises(UnavailableError, match="Cannot read the model"), deployment:
        pass
    assert deployment.dealer.process.poll() is not None
    assert not deployment.profile.exists()
