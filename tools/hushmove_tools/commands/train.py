"""Trains the network and the on-device ranker on a table of check-ins, and writes one model file."""

import argparse
import os
from pathlib import Path

from hushmove import InputError
from hushmove_server.training.settings import Settings
from hushmove_tools.files import find_zone, read_checkins


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkins", type=Path, metavar="CHECKINS", help="CSV or TSV with user, place and time; may be gzipped"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the file to write")
    for option, kind, metavar, meaning in (
        ("--holdout", float, "SHARE", "of users to leave out, for `hushmove evaluate`"),
        ("--min-users", int, "N", "visitors that a place needs to enter the public catalogue"),
        ("--seed", int, "N", "of training's randomness"),
        ("--hidden", int, "N", "the current GRU's size"),
    ):
        default = getattr(Settings, option[2:].replace("-", "_"))
        parser.add_argument(
            option, type=kind, default=default, metavar=metavar, help=f"{meaning} (default {default:g})"
        )
    parser.add_argument(
        "--epochs", type=int, metavar="N", help="at most (default 30, and down to 8 for a large table)"
    )
    parser.add_argument("--history", type=int, metavar="N", help="the history GRU's size (default hidden/4)")
    parser.add_argument(
        "--tz", metavar="ZONE", help="the city's zone, for times in UTC or with no offset; kept in the model"
    )


def run(args: argparse.Namespace) -> None:
    zone = find_zone(args.tz) if args.tz else None
    settings = Settings(
        args.holdout, args.min_users, args.epochs, args.seed, args.hidden, args.history, args.tz or None
    )
    _check_destination(args.out, args.checkins)
    from hushmove_server.training.pipeline import train  # torch takes seconds to load; --help should not

    checkins = read_checkins(args.checkins, zone)
    checkins.tally.report()
    model = train(checkins.frame, settings)
    model.save(args.out)
    print(
        f"Wrote {args.out}: {len(model.catalogue):,} places, {args.out.stat().st_size / 1e6:.1f} MB, "
        f"secure logits within {model.measured_error:.4f} of plaintext."
    )


def _check_destination(out: Path, checkins: Path) -> None:
    """Before training, so that a slip costs neither the wait nor the table."""
    if out.exists() and not out.is_file():
        raise InputError(f"--out must name a plain file, and {out} is not one.")
    if out.exists() and out.samefile(checkins):
        raise InputError("--out names the table of check-ins itself. Give the model a file of its own.")
    if not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise InputError(f"Cannot write {out}: its folder is missing or read-only.")
