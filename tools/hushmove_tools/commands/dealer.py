"""Run the daemon that deals randomness (--config FILE), or set it up and manage its devices (ACTION)."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hushmove import InputError
from hushmove_daemon.config import LOOPBACK
from hushmove_daemon.database import Database
from hushmove_daemon.founding import found
from hushmove_dealer import backup
from hushmove_dealer.config import API_KEYS, UNLIMITED, DealerConfig
from hushmove_dealer.daemon import DealerDaemon
from hushmove_dealer.devices import Devices, new_names
from hushmove_tools.operating import Actions, common_settings, config_file, report_founding


def configure(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser, DealerConfig, _serve)
    init = actions.add_init(_init, port=8444)
    init.add_argument("--link", default=f"{LOOPBACK}:8445", metavar="[HOST:]PORT", help="for the server")
    init.add_argument("--api", metavar="[HOST:]PORT", help="for an app's backend; default: off")

    enrol = actions.add("enrol", _enrol, "enrol devices, and print each one's enrolment as a line of JSON")
    enrol.add_argument("names", nargs="*", metavar="NAME")
    enrol.add_argument("--count", type=int, metavar="N", help="so many devices, with random names")
    enrol.add_argument("--replace", action="store_true", help="give a known name a new token")
    quota = actions.add("quota", _quota, "set devices' own quotas; one left out follows the configuration")
    quota.add_argument("names", nargs="+", metavar="NAME")
    for action in (enrol, quota):
        action.add_argument("--step-quota", type=int, metavar="N", help="step tickets a day")
        action.add_argument("--full-quota", type=int, metavar="N", help="full tickets a day")
        action.add_argument("--no-quota", action="store_true")
    actions.add("revoke", _revoke, "give devices no more tickets").add_argument(
        "names", nargs="+", metavar="NAME"
    )
    actions.add("list", _list, "list the devices").add_argument("--json", action="store_true")
    actions.add("backup", _back_up, "write the devices to a file").add_argument("file", type=Path)
    actions.add("restore", _restore, "add the devices in a backup").add_argument("file", type=Path)
    actions.add_keys(API_KEYS, "api-key", "Devices will take fresh tickets.")


def run(args: argparse.Namespace) -> None:
    args.action(args)


def _serve(args: argparse.Namespace) -> None:
    DealerDaemon(config_file(args)).run(supervised=args.supervised)


def _init(args: argparse.Namespace) -> None:
    settings = common_settings(args) | {"link": args.link, "api": args.api}
    config = found(DealerConfig, "dealer", args.directory, settings, API_KEYS)
    report_founding(config, args.directory, "dealer", "server")


@contextmanager
def _opened(args: argparse.Namespace) -> Iterator[tuple[DealerConfig, Devices]]:
    config = DealerConfig.load(config_file(args))
    with closing(Database(config.database)) as database:
        yield config, Devices(database, config.quota)


def _quotas(args: argparse.Namespace) -> tuple[int | None, int | None]:
    quotas = args.step_quota, args.full_quota
    if args.no_quota and quotas != (None, None):
        raise InputError("Give quotas or --no-quota, not both.")
    return (UNLIMITED, UNLIMITED) if args.no_quota else quotas


def _enrol(args: argparse.Namespace) -> None:
    if args.names and args.count is not None:
        raise InputError("Give names or --count, not both.")
    names = args.names or new_names(1 if args.count is None else args.count)
    with _opened(args) as (config, devices):
        common = config.profile_part()
        tokens = devices.enrol(names, *_quotas(args), replace=args.replace)
    for name, token in tokens.items():
        print(json.dumps({"device": name, "token": token, **common}))


def _quota(args: argparse.Namespace) -> None:
    with _opened(args) as (_, devices):
        devices.set_quotas(args.names, *_quotas(args))


def _revoke(args: argparse.Namespace) -> None:
    with _opened(args) as (config, devices):
        devices.revoke(args.names)
    print(f"Revoked. Tickets already taken expire within {config.ticket_days + 1} days.")


def _list(args: argparse.Namespace) -> None:
    with _opened(args) as (config, devices):
        if args.json:
            json.dump([device.to_json() for device in devices], sys.stdout)
            print()
            return
        print(f"{'STATE':8} {'STEP/DAY':>9} {'FULL/DAY':>9}  NAME")
        for device in devices:
            step, full = (
                _shown(device.step_quota, config.quota.step),
                _shown(device.full_quota, config.quota.full),
            )
            print(f"{'revoked' if device.revoked else 'active':8} {step:>9} {full:>9}  {device.name}")


def _shown(quota: int | None, default: int) -> str:
    limit = default if quota is None else quota
    return "unlimited" if limit == UNLIMITED else str(limit)


def _back_up(args: argparse.Namespace) -> None:
    with _opened(args) as (_, devices):
        print(f"Devices saved: {backup.back_up(devices, args.file)}.")


def _restore(args: argparse.Namespace) -> None:
    with _opened(args) as (_, devices):
        print(f"Devices added: {backup.restore(devices, args.file)}.")
