"""What `hushmove server` and `hushmove dealer` have in common."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hushmove import InputError
from hushmove.wire.profile import is_url
from hushmove_daemon.certificates import expiry, fingerprint, renew_identity
from hushmove_daemon.config import LOOPBACK, DaemonConfig

Action = Callable[[argparse.Namespace], None]
RELOAD = "Copy the keys to any other replica, and send each daemon SIGHUP."


class Actions:
    """The subcommands of one daemon. With none, it serves."""

    def __init__(self, parser: argparse.ArgumentParser, kind: type[DaemonConfig], serve: Action) -> None:
        parser.add_argument("--config", type=Path, metavar="FILE", help="run the daemon with this TOML file")
        parser.add_argument("--supervised", action="store_true", help="exit when standard input closes")
        parser.set_defaults(action=serve)
        self._actions = parser.add_subparsers(metavar="ACTION")
        self._kind = kind

    def add(self, name: str, action: Action, summary: str) -> argparse.ArgumentParser:
        parser = self._actions.add_parser(name, help=summary, description=summary)
        parser.set_defaults(action=action)
        if name != "init":
            parser.add_argument("--config", type=Path, metavar="FILE", default=argparse.SUPPRESS)
        return parser

    def add_init(self, action: Action, port: int) -> argparse.ArgumentParser:
        parser = self.add("init", action, "make a folder with a configuration and fresh keys")
        parser.add_argument("directory", type=Path, metavar="DIR")
        parser.add_argument(
            "--url", default=f"wss://{LOOPBACK}:{port}", help="what devices dial (%(default)s)"
        )
        parser.add_argument("--listen", metavar="[HOST:]PORT", help="default: the URL's port, on loopback")
        parser.add_argument("--monitor", metavar="[HOST:]PORT", help="for /metrics; default: off")
        parser.add_argument("--database", metavar="URL", help="postgresql://...; default: SQLite in DIR")
        return parser

    def add_keys(self, credentials: str, name: str, secret_effect: str) -> None:
        def renew(args: argparse.Namespace) -> None:
            config = self._kind.load(config_file(args))
            renew_identity(config.key_folder, config.hosts)
            print(f"The new certificate lasts until {expiry(config.key_folder.identity):%Y-%m-%d}. {RELOAD}")

        def rotate(args: argparse.Namespace) -> None:
            keys = self._kind.load(config_file(args)).key_folder
            if args.key == "secret":
                keys.rotate_secret()
                print(f"Made a new secret. {secret_effect} {RELOAD}")
            else:
                keys.add_credential(credentials)
                print(f"The new key is first in {keys.path / credentials}; older ones still work. {RELOAD}")

        def retire(args: argparse.Namespace) -> None:
            self._kind.load(config_file(args)).key_folder.retire_credentials(credentials)
            print(f"Only the newest key is left. {RELOAD}")

        self.add("renew", renew, "make a new TLS key and certificate under the same CA")
        parser = self.add("rotate", rotate, f"replace the secret, or add a new {name}")
        parser.add_argument("key", choices=["secret", name])
        self.add("retire", retire, f"stop accepting every {name} but the newest").add_argument(
            "key", choices=[name]
        )


def config_file(args: argparse.Namespace) -> Path:
    if args.config is None:
        raise InputError("Give --config FILE. If there is no such file yet, `init DIR` makes one.")
    return Path(args.config)


def common_settings(args: argparse.Namespace) -> dict[str, Any]:
    if not is_url(args.url):
        raise InputError("--url must be a URL such as wss://example.org:8443.")
    listen = args.listen or f"{LOOPBACK}:{urlsplit(args.url).port or 443}"
    return {"url": args.url, "listen": listen, "monitor": args.monitor, "database": args.database}


def report_founding(config: DaemonConfig, directory: Path, role: str, other: str) -> None:
    print(f"Made {directory / role}.toml and the keys in {directory / 'keys'}, which stay with you.")
    print(f"1. Give {directory / role}-ca.pem to the {other}'s operator. Its SHA-256 fingerprint is")
    print(f"   {fingerprint(config.key_folder.ca)}")
    print(f"2. Put their {other}-ca.pem in {directory}.")
    print(f"3. Run: hushmove {role} --config {directory / role}.toml")
    if config.listen.host == LOOPBACK:
        print("It listens on loopback only. To change that, see the addresses in the TOML file.")
