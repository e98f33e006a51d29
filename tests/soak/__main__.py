"""Many devices at once against real daemons on loopback, with every answer checked."""

import argparse
import os
import sys


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--devices", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument(
        "--replicas", type=int, default=1, choices=[1, 2, 3], help="from 2, nginx and PostgreSQL"
    )
    parser.add_argument("--pause", type=float, default=0, help="mean seconds between a device's predictions")
    parser.add_argument("--full-share", type=float, default=0.1, help="the share that are full requests")
    parser.add_argument("--places", type=int, default=5000)
    parser.add_argument("--processes", type=int, default=4, help="that the devices are spread over")
    args = parser.parse_args()

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before numpy loads
    from hushmove_server.synthetic import random_model
    from tests.soak.devices import Habits
    from tests.soak.report import describe, faults
    from tests.soak.soak import soak

    habits, processes = Habits(args.seconds, args.pause, args.full_share), min(args.processes, args.devices)
    result = soak(random_model(args.places), habits, args.devices, args.replicas, processes)
    found = faults(result)
    print(*describe(result), "", *(found or ["Passed."]), sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
