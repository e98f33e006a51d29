"""Measures private predictions between real processes, over TLS, through a relay that imitates slow links."""

import argparse
import json
import math
import sys
from dataclasses import asdict
from pathlib import Path

from hushmove import InputError
from hushmove_tools.bench.timing import LINKS

DEFAULT_PLACES = 5000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", type=Path, help=f"a model file (default: a synthetic one with {DEFAULT_PLACES:,} places)")
    add("--peers", action="store_true", help="also run SPU and CrypTen, installed into your cache folder")
    add("--sweep", action="store_true", help="also measure ten sizes of model, and a ten-year history")
    add("--links", nargs="+", choices=LINKS, default=list(LINKS), help="only these links")
    add("--runs", type=int, default=30, metavar="N", help="the most runs on each link (default: 30)")
    add("--load", type=float, default=3, metavar="SECONDS", help="time under load; 0 for none (default: 3)")
    add(
        "--out",
        type=Path,
        default=Path("bench-results"),
        metavar="DIR",
        help="the folder for benchmarks.md, .json and .png (default: bench-results)",
    )
    add("--json", action="store_true", help="print the results as JSON")


def run(args: argparse.Namespace) -> None:
    if args.runs < 1:
        raise InputError("--runs must be at least 1.")
    if not 0 <= args.load < math.inf:
        raise InputError("--load must be 0 or more seconds.")

    # These load torch and matplotlib, which --help should not wait for.
    from hushmove_server.model import Model
    from hushmove_server.synthetic import random_model
    from hushmove_tools.bench.output import Output
    from hushmove_tools.bench.report import report
    from hushmove_tools.bench.suite import run_suite

    model = Model.load(args.model) if args.model else random_model(DEFAULT_PLACES)
    output = Output(args.out)
    results = run_suite(
        model,
        args.model.name if args.model else "synthetic",
        links=[link for link in LINKS if link in args.links],
        runs=args.runs,
        load=args.load,
        with_peers=args.peers,
        sweep=args.sweep,
    )
    print(json.dumps(asdict(results)) if args.json else report(results))
    output.write(results)
    print(f"Wrote {output.page}, {output.data.name} and {output.chart.name}.", file=sys.stderr)
