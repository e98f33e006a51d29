"""What test_platforms.py runs on each platform: the vectors, then a full request and a step."""

import json
import platform
import sys
from datetime import datetime

import numpy as np

from hushmove import Client, Visit
from tests.vectors.check import check

if __name__ == "__main__":
    vectors, profile, state_dir = sys.argv[1:]
    visits = [
        Visit(place, datetime.fromisoformat(time), *where) for place, time, *where in json.load(sys.stdin)
    ]
    report = {
        "machine": platform.machine(),
        "numpy": np.__version__,
        "checked": check(vectors),
        "answers": [],
    }
    with Client(profile, state_dir, timeout=120) as client:
        for new in (visits[:-1], visits[-1:]):
            client.add(*new)
            report["answers"].append([client.predict().source, client.logits().tolist()])
        report["guesses"] = {guess.place: guess.probability for guess in client.predict().guesses}
    json.dump(report, sys.stdout)
