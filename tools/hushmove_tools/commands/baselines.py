"""Runs the main patent's protocol on a model's held-out users, beside ours and plaintext."""

import argparse
from pathlib import Path

from tabulate import tabulate
from tqdm import tqdm

from hushmove import InputError
from hushmove_server.model import Model
from hushmove_server.training.people import people_in, split_users
from hushmove_tools.baselines.patent.comparison import Result, compare, sample_cases
from hushmove_tools.files import find_zone, read_checkins

MAX_CASES = 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="from `hushmove train`")
    parser.add_argument("checkins", type=Path, metavar="CHECKINS", help="the table that it was trained on")
    parser.add_argument("--cases", type=int, default=200, metavar="N", help="how many (default %(default)s)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="picks the cases, not the masks")


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.cases <= MAX_CASES:
        raise InputError(f"--cases must be 1 to {MAX_CASES:,}.")
    if args.seed < 0:
        raise InputError("--seed must not be negative.")
    model = Model.load(args.model)
    zone = model.catalogue.zone
    checkins = read_checkins(args.checkins, find_zone(zone) if zone else None)
    checkins.tally.report()
    frame = split_users(checkins.frame, model.holdout)[1] if model.holdout else checkins.frame
    cases = sample_cases(people_in(frame, model.catalogue) if frame.height else [], args.cases, args.seed)
    results = compare(model, tqdm(cases, unit="case", leave=False, disable=None))

    users = "held-out users" if model.holdout else "all users, as the model held none out"
    print(f"Cases: {len(cases):,}, from {users}. Places: {model.plan.places:,}. The network alone answers.\n")
    print(tabulate(map(_columns, results), headers="keys", tablefmt="github", disable_numparse=True))


def _columns(result: Result) -> dict[str, str]:
    return {
        "Protocol": result.protocol,
        "Top-1": f"{result.top1:.1%}",
        "Top-5": f"{result.top5:.1%}",
        "Same top-1": f"{result.same_top1:.1%}",
        "Logit error": f"{result.logit_error:.2g}",
        "MB": f"{result.bytes / 1e6:.2f}",
        "Flights": f"{result.flights:.0f}",
        "Dealer MB": f"{result.dealer_bytes / 1e6:.2f}",
        "Places read": "" if result.places_read is None else f"{result.places_read:.1%}",
    }
