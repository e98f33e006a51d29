"""Run the daemon that holds the model (--config FILE), or set it up and look after it (ACTION)."""

import argparse
import json
import sys
from contextlib import closing
from pathlib import Path

from hushmove import InputError
from hushmove_daemon.config import LOOPBACK
from hushmove_daemon.database import Database
from hushmove_daemon.founding import found
from hushmove_daemon.keys import write_file
from hushmove_server.config import APP_KEYS, ServerConfig
from hushmove_server.daemon import ServerDaemon
from hushmove_server.model import Model
from hushmove_server.spent import SpentSet
from hushmove_tools.operating import Actions, common_settings, config_file, report_founding


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser, ServerConfig, _serve)
    init = actions.add_init(_init, port=8443)
    init.add_argument("--model", type=Path, required=True)
    init.add_argument(
        "--dealer", action="append", metavar="URL", help="a dealer's link port; may be repeated"
    )
    profile = actions.add("profile", _profile, "turn the dealer's enrolments into profiles, one a line")
    profile.add_argument("enrolments", type=Path, nargs="?", help="without it, print the server's keys alone")
    profile.add_argument(
        "--out", type=Path, metavar="FILE", help="a private file, in place of standard output"
    )
    actions.add_keys(APP_KEYS, "app-key", "Devices will fetch the model again and take fresh tickets.")
    actions.add("new-epoch", _new_epoch, "void all tickets; run it before serving from a restored disk")


def run(args: argparse.Namespace) -> None:
    args.action(args)


def _serve(args: argparse.Namespace) -> None:
    ServerDaemon(config_file(args)).run(supervised=args.supervised)


def _init(args: argparse.Namespace) -> None:
    Model.load(args.model)
    own = {"model": str(args.model.absolute()), "dealers": args.dealer or [f"wss://{LOOPBACK}:8445"]}
    config = found(ServerConfig, "server", args.directory, common_settings(args) | own, APP_KEYS)
    report_founding(config, args.directory, "server", "dealer")


def _profile(args: argparse.Namespace) -> None:
    config = ServerConfig.load(config_file(args))
    if args.enrolments is None:
        profiles = [config.profile_part()]
    else:
        profiles = [profile.to_json() for profile in config.profiles(_read_enrolments(args.enrolments))]
    text = "".join(f"{json.dumps(profile)}\n" for profile in profiles)
    if args.out:
        write_file(args.out, text.encode())
    else:
        sys.stdout.write(text)


def _read_enrolments(path: Path) -> list[object]:
    try:
        enrolments = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    except (ValueError, RecursionError):
        enrolments = []
    if not enrolments:
        raise InputError(f"{path} must hold one JSON object a line, as `hushmove dealer enrol` prints them.")
    return enrolments


def _new_epoch(args: argparse.Namespace) -> None:
    with closing(Database(ServerConfig.load(config_file(args)).database)) as database:
        SpentSet(database).renew_epoch()
    print("All tickets issued so far are void. Devices take fresh ones by themselves.")
