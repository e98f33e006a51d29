"""Opens the app. Until you enrol, it runs a dealer and a server for a simulated city by itself."""

import argparse
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from functools import partial
from pathlib import Path

from platformdirs import user_data_path

from hushmove import Catalogue, InputError, Place, Visit
from hushmove_app import desktop
from hushmove_app.host import Demo, Host, Replay
from hushmove_app.storage import Storage
from hushmove_app.wording import sentence
from hushmove_tools.files import find_zone, read_visits

WEEK = timedelta(weeks=1)


def configure(parser: argparse.ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--profile", type=Path, metavar="DEVICE_JSON", help="enrol with this, and keep it")
    mode.add_argument(
        "--demo", action=argparse.BooleanOptionalAction, help="open the simulated city, or your own history"
    )
    parser.add_argument("--replay", type=Path, metavar="FILE", help="add the visits in a location history")
    parser.add_argument("--tz", metavar="ZONE", help="the local zone of replayed times that are in UTC")
    parser.add_argument(
        "--state-dir",
        type=Path,
        default=user_data_path("hushmove", appauthor=False) / "app",
        metavar="DIR",
        help="where the app keeps its data (default: in your data folder)",
    )
    parser.add_argument("--watch", action="store_true", help="open a window the size of a watch")


def run(args: argparse.Namespace) -> None:
    for path in filter(None, [args.profile, args.replay]):
        if not path.is_file():
            raise InputError(f"{path}: there is no such file.")
    first_use = not (args.profile or Storage(args.state_dir).used)
    host = Host(
        args.state_dir,
        read_history=partial(read_history, zone=find_zone(args.tz) if args.tz else None),
        demo=simulated_city if (first_use if args.demo is None else args.demo) else None,
        profile_file=args.profile,
        history_file=args.replay,
    )
    # Unwinding stops the demo's daemons.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    desktop.run(host, desktop.WATCH if args.watch else desktop.PHONE)


def read_history(path: Path, catalogue: Catalogue, personal: Sequence[Place], zone: tzinfo | None) -> Replay:
    found = read_visits(path, catalogue, zone, personal_places=personal)
    if not found.visits:
        raise InputError(f"{path}: it shows no stay long enough to be a visit.")
    return Replay(found.visits, " ".join(map(sentence, found.tally.remarks())))


@contextmanager
def simulated_city() -> Iterator[Demo]:
    # Here, so that the window opens before the daemons' libraries load.
    from hushmove_tools import city
    from hushmove_tools.deployment import Deployment

    with tempfile.TemporaryDirectory() as folder, Deployment(city.MODEL, Path(folder)) as deployment:
        yield Demo(deployment.profile, up_to(datetime.now().astimezone(), city.resident()))


def up_to(now: datetime, visits: Sequence[Visit]) -> list[Visit]:
    """Moves a history by whole weeks, onto the local clock, so that it runs until now."""
    local = [replace(visit, time=visit.time.replace(tzinfo=now.tzinfo)) for visit in visits]
    shift = ((now - local[-1].time) // WEEK + 1) * WEEK
    return [replace(visit, time=visit.time + shift) for visit in local if visit.time + shift <= now]
