"""For one input and fresh tickets, all that travels, and all that can be made of it, is uniform."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hushmove.core.window import UNKNOWN
from hushmove_tools.audit.coins import Coins
from hushmove_tools.audit.finding import Finding, some_of
from hushmove_tools.audit.recorder import Field
from hushmove_tools.audit.requests import Request, Subject

SAMPLES = 64
"""A bit that is stuck for this long has probability 2^-63, which stands out among 10^11 coins."""


class _Claim(NamedTuple):
    check: str
    text: str
    fields: Callable[[Request], Iterable[Field]]


_CLAIMS = (
    _Claim("wire", "Every bit on the wire is uniform.", Request.wire),
    _Claim(
        "server_view",
        "What the server can rebuild from the messages and its tape is uniform.",
        lambda request: request.rebuilt_by_server,
    ),
    _Claim(
        "device_view", "What the device can rebuild, its logits aside, is uniform.", Request.rebuilt_by_device
    ),
    _Claim("mask_width", "Every mask is uniform over all the bytes that it covers.", Request.masks),
)


def check_uniformity(subject: Subject) -> list[Finding]:
    history = subject.wanderer(57)  # leaves whole blocks of padding, and a block that is part full
    history.rows[::3] = UNKNOWN
    memo, _ = subject.full_then_step(history)
    coins = {claim: Coins() for claim in _CLAIMS}
    for _sample in range(SAMPLES):
        full, step = subject.full_then_step(history)
        retry = subject.step(memo, history.rows[-1], history.slots[-1])
        for series, request in (("full request", full), ("step", step), ("retried step", retry)):
            for claim in _CLAIMS:
                coins[claim].add(series, claim.fields(request))
    return [_finding(claim, coins[claim]) for claim in _CLAIMS]


def _finding(claim: _Claim, coins: Coins) -> Finding:
    if unfair := coins.unfair():
        return Finding(claim.check, claim.text, False, f"Not uniform: {some_of(unfair)}.")
    detail = f"{coins.count:,} bits and parities, over {SAMPLES} each of full requests, steps and retries."
    return Finding(claim.check, claim.text, True, detail)
