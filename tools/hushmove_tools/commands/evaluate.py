"""Scores a model on held-out users: each check-in is predicted from the same user's earlier ones."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from hushmove import InputError
from hushmove_server.model import Model
from hushmove_tools.files import find_zone, read_checkins

LABELS = {"product": "Product", "model_only": "Network only", "device_only": "Device only"}
COLUMNS = {"top1": "Top-1", "top5": "Top-5", "top10": "Top-10", "mrr": "MRR"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from `hushmove train`")
    parser.add_argument("checkins", type=Path, metavar="CHECKINS", help="a table of check-ins")
    parser.add_argument(
        "--holdout",
        type=float,
        metavar="SHARE",
        help="of users to score (default: those that training left out)",
    )
    parser.add_argument(
        "--secure", type=int, default=0, metavar="N", help="also run N cases through real daemons"
    )
    parser.add_argument(
        "--tz", metavar="ZONE", help="the zone of times in UTC or with no offset (default: the model's)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def run(args: argparse.Namespace) -> None:
    if args.secure < 0:
        raise InputError("--secure takes a number of cases, such as 200.")
    model = Model.load(args.model)
    holdout = _holdout(args.holdout, model)
    zone = args.tz or model.catalogue.zone

    # torch takes seconds to load; --help and refusals should not.
    from hushmove_server.training.evaluation import evaluate, held_out_people
    from hushmove_tools.agreement import check_agreement

    checkins = read_checkins(args.checkins, find_zone(zone) if zone else None)
    checkins.tally.report()
    people = held_out_people(checkins.frame, model.catalogue, holdout)
    report = evaluate(model, people)
    if holdout > model.holdout:
        report["warning"] = (
            f"the model was trained with --holdout {model.holdout:g}, not {holdout:g}. If it learned from "
            "this table, it has seen users scored here, and the figures are too high."
        )
        print(f"Warning: {report['warning']}", file=sys.stderr)
    if args.secure:
        report["secure"] = check_agreement(args.model, model, people, args.secure)
    print(json.dumps(report, indent=2) if args.json else _as_text(report))


def _holdout(asked: float | None, model: Model) -> float:
    if asked is None and not model.holdout:
        raise InputError(
            "This model was trained on all of its users. Train one with --holdout 0.2, or, "
            "for a table of other people, pass --holdout 1."
        )
    if asked is not None and not 0 < asked <= 1:
        raise InputError("--holdout is the share of users to score: above 0 and at most 1, such as 0.2.")
    return asked or model.holdout


def _as_text(report: dict[str, Any]) -> str:
    gaps = report["calibration_error"]
    parts = [
        _table("All visits", report),
        _table("First visits", report["new_places"]),
        f"First guess's calibration error: {gaps['product']:.3f} (device only: {gaps['device_only']:.3f})",
    ]
    if secure := report.get("secure"):
        parts.append(
            f"Through real daemons: {secure['cases']:,} cases "
            f"({secure['requests']['full']:,} full requests, {secure['requests']['step']:,} steps)\n"
            f"  Largest logit error       {secure['max_logit_error']:.4f}\n"
            f"  Same top logit            {secure['top1_agreement']:.1%}\n"
            f"  Same first guess          {secure['guess_agreement']:.1%}"
        )
    return "\n\n".join(parts)


def _table(title: str, scores: dict[str, Any]) -> str:
    lines = [f"{title} ({scores['cases']:,} cases)".ljust(32) + "".join(f"{c:>8}" for c in COLUMNS.values())]
    for key, label in LABELS.items():
        if key in scores:
            lines.append(f"  {label:30}" + "".join(f"{scores[key][column]:8.3f}" for column in COLUMNS))
    return "\n".join(lines)
