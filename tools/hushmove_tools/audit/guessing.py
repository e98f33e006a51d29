"""Checks that try to learn a secret from a party's view, and must do no better than chance."""

import secrets
from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hushmove.core import DealerHalf, ServerWeights
from hushmove.core.plan import EMBEDDING_SCALE
from hushmove.core.ring import SEED_SIZE, Ring, as_signed
from hushmove.core.window import SLOTS
from hushmove_tools.audit.finding import Finding
from hushmove_tools.audit.nearest import Recovery, recover_places
from hushmove_tools.audit.requests import Subject
from hushmove_tools.audit.tails import FALSE_ALARM, at_least

LESSONS = 24
"""Views of each kind that the classifier learns from."""

QUESTIONS = 40
"""Views that it is then asked about, each of a kind picked by a fair coin."""

_VOTERS = 32  # for each bit of a byte, and more if they tie
_FULL_REQUESTS, _STEPS = 4, 60

Viewer = Callable[[bool], bytes]
"""Makes a fresh view, of one secret or the other."""


def check_histories(subject: Subject) -> list[Finding]:
    histories = subject.homebody(4, row=0), subject.wanderer(SLOTS + 1)  # its step starts a new block

    def server_view(which: bool) -> bytes:
        parts = []
        for request in subject.full_then_step(histories[which]):
            parts += [request.transcript.tape, *request.transcript.messages]
            parts += [field.to_bytes() for field in request.rebuilt_by_server]
        return b"".join(parts)

    claim = "A classifier with the server's whole view cannot tell two histories apart."
    return [_quiz("histories", claim, server_view)]


def check_models(subject: Subject) -> list[Finding]:
    weights = subject.model.layers
    opposite = ServerWeights({name: ~matrix for name, matrix in weights.matrices.items()}, weights.biases)

    def dealer_view(which: bool) -> bytes:
        seed = secrets.token_bytes(SEED_SIZE)
        return DealerHalf.split(subject.plan, opposite if which else weights, seed).to_bytes()

    claim = "A classifier with the dealer's view cannot tell two models apart."
    return [_quiz("models", claim, dealer_view)]


def check_nearest_embedding(subject: Subject) -> list[Finding]:
    recoveries = _recoveries(subject)
    name, best = min(recoveries.items(), key=lambda item: item[1].by_luck)
    holds = best.by_luck >= FALSE_ALARM / len(recoveries)
    detail = (
        f"The best of {len(recoveries)} tries named {best.found} of {best.tried} places, "
        f"where chance names {best.tried / best.places:.1f}." + ("" if holds else f" It read {name}.")
    )
    return [Finding("nearest_embedding", "The nearest embedding names places only by chance.", holds, detail)]


def _quiz(check: str, claim: str, view: Viewer) -> Finding:
    guess = _train(view)
    answers = [bool(secrets.randbits(1)) for _ in range(QUESTIONS)]
    right = sum(guess(view(answer)) == answer for answer in answers)
    holds = at_least(right, QUESTIONS) >= FALSE_ALARM
    return Finding(
        check, claim, holds, f"It was right {right} times in {QUESTIONS}; a coin gets {QUESTIONS // 2}."
    )


def _train(view: Viewer) -> Callable[[bytes], bool]:
    """A linear classifier on the bits whose frequency differs most between the two kinds of view."""
    size = len(view(False))

    def octets(data: bytes) -> NDArray[np.uint8]:
        return np.frombuffer(data[:size].ljust(size, b"\0"), np.uint8)

    # A row for each bit of a byte, handled one at a time: a view can be as large as the model.
    leads = np.zeros((8, size), np.int8)
    for _ in range(LESSONS):
        one, other = octets(view(True)), octets(view(False))
        for bit, lead in enumerate(leads):
            lead += (one & (1 << bit)).astype(bool)
            lead -= (other & (1 << bit)).astype(bool)
    found = [_strongest(lead) for lead in leads]
    bits, offsets = np.repeat(np.arange(8), list(map(len, found))), np.concatenate(found)
    # Among millions of bits many lean by luck. The high power lets a few that always tell outvote them.
    votes = (leads[bits, offsets] / LESSONS) ** 9

    def guess(data: bytes) -> bool:
        return bool(votes @ (((octets(data)[offsets] >> bits) & 1) - 0.5) > 0)

    return guess


def _strongest(lead: NDArray[np.int8]) -> NDArray[np.intp]:
    strength = np.abs(lead)
    least = next((n for n in range(LESSONS, 0, -1) if np.count_nonzero(strength >= n) >= _VOTERS), 0)
    return np.flatnonzero(strength >= least)


def _recoveries(subject: Subject) -> dict[str, Recovery]:
    """Tries every value of the server's that has the shape of the embedded visits."""
    plan = subject.plan
    seen: defaultdict[str, list[NDArray[np.float64]]] = defaultdict(list)
    visited: defaultdict[str, list[Ring]] = defaultdict(list)
    request = None
    for number in range(_FULL_REQUESTS + _STEPS):
        history = subject.wanderer(SLOTS)
        if request is None or number < _FULL_REQUESTS:
            series, request = "full request", subject.full(history)
        else:
            series, request = "step", subject.step(request, history.rows[0], history.slots[0])
        rows = request.transcript.query.rows.ravel()
        for position, (name, values, bits) in enumerate(request.rebuilt_by_server):
            if values.shape == (len(rows), plan.place_width + plan.time_width):
                key = f"{name} ({series}, field {position})"
                seen[key].append(as_signed(values[:, : plan.place_width], bits) / 2.0**EMBEDDING_SCALE)
                visited[key].append(rows)
    table = subject.model.weights["place_embedding"]
    return {key: recover_places(np.vstack(seen[key]), table, np.concatenate(visited[key])) for key in seen}
