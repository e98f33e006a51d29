"""Runs real cases through real daemons, and compares the answers with plaintext."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from hushmove import Client, UnavailableError, Visit
from hushmove.core.window import BLOCK, SLOTS, UNKNOWN
from hushmove.history import RECALL, History, time_slot
from hushmove_server.model import Model
from hushmove_server.training.network import PlaintextNetwork
from hushmove_server.training.people import Person
from hushmove_server.training.progress import progress
from hushmove_tools.deployment import Deployment

RUN = 3
"""Consecutive cases of one person: a full request, then steps."""
LENGTHS = ((1, 1), (2, BLOCK), (BLOCK + 1, SLOTS), (SLOTS + 1, RECALL - RUN))
"""Runs start from histories of each of these ranges of length in turn."""
TIMEOUT = 300


def check_agreement(path: Path, model: Model, people: Sequence[Person], cases: int) -> dict[str, Any]:
    """`model` was loaded from `path`. Each of `people` has at least two check-ins."""
    network, catalogue = PlaintextNetwork(model.weights), model.catalogue
    error, tally = 0.0, Counter[str]()
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(path, Path(folder, "daemons")) as deployment,
        Client(deployment.profile, Path(folder, "device"), timeout=TIMEOUT) as client,
    ):
        histories = _histories(people)
        for _ in progress(range(cases), "Secure", "case"):
            visits = next(histories)
            prediction = client.predict(top=1, visits=visits)
            if prediction.source == "device":
                raise UnavailableError(f"The daemons did not answer. {prediction.fallback_reason}")
            secure = client.logits(visits=visits)

            history = History(catalogue, visits)
            rows = history.rows[history.place]
            (plain,) = network.logits(rows, time_slot(history.local), len(rows) - 1)
            (guess,) = model.ranker.rank(history, catalogue, plain, top=1, new=False)
            error = max(error, float(np.abs(secure - plain).max()))
            tally[prediction.source] += 1
            tally["same_top"] += int(secure.argmax() == plain.argmax())
            tally["same_guess"] += prediction.guesses[0].place == guess.place
            tally["one_visit"] += len(visits) == 1
            tally["long"] += len(visits) > SLOTS
            tally["personal"] += bool(UNKNOWN in rows[-SLOTS:])
    return {
        "cases": cases,
        "max_logit_error": error,
        "top1_agreement": tally["same_top"] / cases,
        "guess_agreement": tally["same_guess"] / cases,
        "requests": {source: tally[source] for source in ("full", "step", "cache")},
        "histories": {kind: tally[kind] for kind in ("one_visit", "long", "personal")},
    }


def _histories(people: Sequence[Person]) -> Iterator[list[Visit]]:
    """Without end; the same ones each time."""
    random = np.random.default_rng(0)
    while True:
        for least, most in LENGTHS:
            if enough := [person for person in people if len(person) > least]:
                person = enough[random.integers(len(enough))]
                start = int(random.integers(least, min(most + 1, len(person))))
                for length in range(start, min(start + RUN, len(person))):
                    # The client counts a repeated check-in once.
                    yield list({(v.place, v.time): v for v in islice(person.visits(), length)}.values())
