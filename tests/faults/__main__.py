"""Runs the seeded fault simulation, and counts what it covered."""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    args = parser.parse_args()

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before numpy loads
    from tests.faults.simulation import attempt, messages, targets
    from tests.faults.world import Tally

    total, failed, seeds = Tally(), 0, range(args.first, args.first + args.runs)
    with ProcessPoolExecutor(args.processes, multiprocessing.get_context("spawn")) as pool:
        for done, (tally, failure) in enumerate(pool.map(attempt, seeds), 1):
            total.add(tally)
            if failure:
                failed += 1
                print(f"To repeat: {parser.prog} --first {seeds[done - 1]} --runs 1\n{failure}", flush=True)
            if done % 250 == 0:
                print(f"{done:,} runs, {failed} failed", file=sys.stderr)

    for title in ("events", "refusals", "answers"):
        print(f"\n{title.capitalize()}")
        for name, count in sorted(getattr(total, title).items()):
            print(f"{count:9,}  {name}")
    counts = [total.blows[target] for target in targets()]
    print(f"\n{len(messages())} messages, and {len(counts)} pairs of a message and a blow.")
    print(f"Each pair was struck {min(counts)} to {max(counts)} times.")
    print(f"{args.runs:,} runs, {failed} failed, in {sum(os.times()[:4]):.0f} s of CPU.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
