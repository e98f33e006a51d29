"""Start a dealer and a server on this machine, and enrol one device with no quota. For trying things out.

Started again on the same folder, it keeps its ports, keys and spent tickets.
"""

import argparse
import signal
import time
from contextlib import suppress
from pathlib import Path

from hushmove_tools.deployment import Deployment


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("--dir", type=Path, required=True, help="for keys, stores, logs and device.json")


def run(args: argparse.Namespace) -> None:
    # SIGINT too, since a shell ignores it for a job that it starts in the background.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Deployment(args.model, args.dir) as deployment:
        for daemon in (deployment.dealer, deployment.server):
            print(
                f"The {daemon.role} serves at {daemon.config.url} (process {daemon.pid}, log {daemon.log})."
            )
        print(f"The device's profile is {deployment.profile}. Stop with Ctrl-C.", flush=True)
        while True:
            time.sleep(0.2)
            deployment.check()
