"""A soak's figures, and whether it passed."""

from collections import Counter

import numpy as np

from hushmove_server.model import MAX_ERROR

MOST_GROWTH = 0.1
_PERIODS = 5
_SETTLING_SECONDS = 120  # in a shorter run, the stock and the allocators are still filling


def faults(result):
    found = [f"A daemon logged: {line}" for line in result.logged_errors]
    if wrong := sum(not error <= MAX_ERROR for error in result.errors):
        found.append(f"{wrong} answers were wrong.")
    if not result.errors:
        found.append("The network gave no answer.")
    if _seconds(result) >= _SETTLING_SECONDS:
        for party in result.samples[0].parties:
            *_, middle, _, last = _by_period(result, party, "memory")
            if last > middle * (1 + MOST_GROWTH):
                found.append(
                    f"The memory of {party} grew by {last / middle - 1:.0%} after the middle of the run."
                )
    return found


def describe(result):
    first, last, seconds, answers = (
        result.samples[0],
        result.samples[-1],
        _seconds(result),
        len(result.errors),
    )
    yield f"{answers:,} private answers in {seconds:.0f} s: {answers / seconds:.1f} a second."
    yield f"The largest logit error was {max(result.errors, default=0):.4f}."
    yield f"{result.stock_hits:,} tapes came from the stock, those of the warm-up included."
    yield f"\n{'Answer':8}{'count':>8}{'median ms':>11}{'99% ms':>9}"
    for source in ("any", "step", "full", "device"):
        if times := [1000 * call.seconds for call in result.calls if source in (call.source, "any")]:
            yield f"{source:8}{len(times):8,}{np.median(times):11,.0f}{np.percentile(times, 99):9,.0f}"
    for reason, count in Counter(filter(None, (call.fallback_reason for call in result.calls))).items():
        yield f"{count:,} on the device: {reason}"

    yield f"\n{'Party':12}{'CPU ms an answer':>17}   Median MiB (open files) in each fifth of the run"
    others = last.machine_cpu - first.machine_cpu
    for party, usage in last.parties.items():
        cpu = usage.cpu - first.parties[party].cpu
        others -= cpu
        periods = zip(_by_period(result, party, "memory"), _by_period(result, party, "files"), strict=True)
        memory = "  ".join(f"{size / 2**20:.0f} ({files:.0f})" for size, files in periods)
        yield f"{party:12}{1000 * cpu / max(answers, 1):17.1f}   {memory}"
    yield f"Other processes used {max(others, 0) / seconds:.2f} cores."


def _seconds(result):
    return result.samples[-1].time - result.samples[0].time


def _by_period(result, party, measure):
    values = [getattr(sample.parties[party], measure) for sample in result.samples]
    return [np.median(period) for period in np.array_split(values, _PERIODS)]
