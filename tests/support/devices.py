"""Visits for a synthetic model, and what plaintext says of them."""

import json
import random
from datetime import datetime, timedelta

from hushmove import Visit
from hushmove_server.training.network import plaintext_logits

START = datetime.fromisoformat("2026-06-08T08:10:00-04:00")


def some_visits(count, places=40, seed=0):
    """About a fifth are to personal places."""
    chance = random.Random(seed)
    visits = []
    for number in range(count):
        time = START + timedelta(hours=5 * number, minutes=chance.randrange(200))
        if chance.random() < 0.2:
            visits.append(Visit(f"own-{chance.randrange(3)}", time, 40.7, -74.0))
        else:
            visits.append(Visit(str(chance.randrange(places)), time))
    return visits


def expected_logits(model, visits):
    rows = [model.catalogue.row(visit.place) for visit in visits]
    slots = [visit.time.hour + 24 * (visit.time.weekday() >= 5) for visit in visits]
    return plaintext_logits(model.weights, rows, slots)


def profile_of(deployment, **changes):
    return json.loads(deployment.profile.read_text()) | changes
