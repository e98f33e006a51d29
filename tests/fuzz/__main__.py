"""Fuzzes one family of parsers with atheris. It stops at the first finding, and saves that input."""

import argparse
import os
from functools import partial
from pathlib import Path

import atheris

_OURS = ["hushmove", "hushmove_daemon", "hushmove_dealer", "hushmove_server"]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("fuzzer", choices=["message", "ticket", "profile", "model"])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--folder", type=Path, default=Path("build/fuzz"), help="for the corpus and findings")
    parser.add_argument("--replay", type=Path, metavar="INPUT", help="run one saved input")
    args = parser.parse_args()

    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with atheris.instrument_imports(include=_OURS):
        from tests.fuzz.fuzzers import FUZZERS, is_accepted, seeds
    targets, corpus = FUZZERS[args.fuzzer], args.folder / args.fuzzer
    corpus.mkdir(parents=True, exist_ok=True)
    for number, target in enumerate(targets):
        for index, seed in enumerate(seeds(number, 20)):
            (corpus / f"{target.__name__}-{index}").write_bytes(seed)
    options = [
        f"-max_total_time={args.seconds}",
        f"-artifact_prefix={corpus}-",
        "-max_len=512",
        "-timeout=60",
    ]
    atheris.Setup(
        [parser.prog, *options, "-print_final_stats=1", str(args.replay or corpus)],
        partial(is_accepted, targets),
    )
    atheris.Fuzz()


main()
