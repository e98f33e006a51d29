"""Runs the seeded fault simulation, and counts what it covered."""

import argparse
import os
import sys
import time
import traceback


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    args = parser.parse_args()

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before numpy loads
    from tests.faults.simulation import messages, run, targets
    from tests.faults.world import Tally

    tally, failed = Tally(), []
    for done, seed in enumerate(range(args.first, args.first + args.runs), 1):
        try:
            run(seed, tally)
        except Exception:
            failed.append(seed)
            print(f"To repeat: {parser.prog} --first {seed} --runs 1\n{traceback.format_exc()}", flush=True)
        if done % 500 == 0:
            print(f"{done:,} runs, {len(failed)} failed", file=sys.stderr)

    for title in ("events", "refusals", "answers"):
        print(f"\n{title.capitalize()}")
        for name, count in sorted(getattr(tally, title).items()):
            print(f"{count:9,}  {name}")
    counts = [tally.blows[target] for target in targets()]
    print(f"\n{len(messages())} messages, and {len(counts)} pairs of a message and a blow.")
    print(f"Each pair was struck {min(counts)} to {max(counts)} times.")
    print(f"{args.runs:,} runs, {len(failed)} failed, in {time.process_time():.0f} s of CPU.")
    return bool(failed)


sys.exit(main())
