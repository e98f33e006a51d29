"""Requests of one shape look alike from outside, whatever the visits and however few."""

from hushmove.core import Shape
from hushmove_tools.audit.finding import Finding
from hushmove_tools.audit.requests import Subject

_CLAIM = "Message count and lengths do not depend on the history."


def check_lengths(subject: Subject) -> list[Finding]:
    # The counts straddle the ends of a block, of the attention window and of the register.
    histories = [subject.wanderer(visits) for visits in (2, 10, 11, 12, 101, 111, 5000)]
    histories += [
        subject.homebody(2),
        subject.homebody(300),
        subject.homebody(57, row=subject.plan.places - 1),
    ]
    patterns: dict[Shape, set[tuple[int, ...]]] = {Shape.FULL: set(), Shape.STEP: set()}
    for history in histories:
        for shape, request in zip(patterns, subject.full_then_step(history), strict=True):
            patterns[shape].add(tuple(map(len, request.transcript.messages)))
    holds = all(len(seen) == 1 for seen in patterns.values())
    summary = "; ".join(f"{shape}: {_describe(seen)}" for shape, seen in patterns.items())
    return [Finding("lengths", _CLAIM, holds, f"{len(histories)} very different histories gave {summary}.")]


def _describe(patterns: set[tuple[int, ...]]) -> str:
    if len(patterns) > 1:
        return f"{len(patterns)} different patterns"
    (lengths,) = patterns
    return f"always {len(lengths)} messages, {sum(lengths):,} bytes"
