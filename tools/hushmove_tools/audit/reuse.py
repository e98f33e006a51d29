"""No mask is drawn twice. Masks are compared by value, so it does not matter how a repeat came about."""

from collections import defaultdict

import numpy as np

from hushmove_tools.audit.finding import Finding, some_of
from hushmove_tools.audit.requests import History, Subject

_CLAIM = "No mask is drawn twice, within a request or across a retry."
_RUN = 16  # bytes; two honest runs agree with probability 2^-128


def check_reuse(subject: Subject) -> list[Finding]:
    history = subject.wanderer(25)
    full, step = subject.full_then_step(history)
    requests = {
        "full request": full,
        "step": step,
        "retried step": subject.step(full, history.rows[-1], history.slots[-1]),
        "other step from the same memo": subject.step(full, 0, 0),
        "next step": subject.step(step, 1, 1),
        "retried full request": subject.full_then_step(history)[0],
    }
    masks = [
        (f"{mask.name} ({series})", mask.to_bytes())
        for series, request in requests.items()
        for mask in request.masks()
    ]
    count = len(masks)
    masks += _first_bytes(subject, history)
    data = b"".join(content for _, content in masks)
    ends = np.cumsum([len(content) for _, content in masks])
    repeats = [masks[ends.searchsorted(start, "right")][0] for start in _repeated_runs(data)]
    if repeats:
        return [Finding("mask_reuse", _CLAIM, False, f"Drawn before: {some_of([*dict.fromkeys(repeats)])}.")]
    detail = f"No {_RUN} bytes recur in {count:,} masks of {len(requests)} requests."
    return [Finding("mask_reuse", _CLAIM, True, detail)]


def _first_bytes(subject: Subject, history: History) -> list[tuple[str, bytes]]:
    """Some masks are too short to compare. So each one's first byte, over many requests, makes a run too."""
    runs: defaultdict[tuple[str, int], bytes] = defaultdict(bytes)
    for _ in range(_RUN):
        for series, request in zip(("full request", "step"), subject.full_then_step(history), strict=True):
            for position, mask in enumerate(request.masks()):
                runs[f"{mask.name} ({series})", position] += mask.to_bytes()[:1]
    return [(name, run) for (name, _), run in runs.items()]


def _repeated_runs(data: bytes) -> list[int]:
    """Where runs start that also stand earlier in `data`, at any offset."""
    heads = np.ndarray(len(data) - _RUN + 1, "<u8", data, strides=(1,))
    ordered = np.sort(heads)
    suspects = np.flatnonzero(np.isin(heads, ordered[1:][ordered[1:] == ordered[:-1]]))
    first: dict[bytes, int] = {}
    return [
        start for start in suspects.tolist() if first.setdefault(data[start : start + _RUN], start) < start
    ]
