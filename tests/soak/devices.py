"""A process full of devices: one real Client and one thread for each."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hushmove import Client, Visit

_START = datetime(2026, 1, 5, tzinfo=UTC)


@dataclass(frozen=True)
class Habits:
    """`pause` is the mean wait between predictions, of which `full_share` need a full request."""

    seconds: float
    pause: float
    full_share: float


class Call(NamedTuple):
    """One `predict`, with the refill that it may have needed."""

    visits: int
    source: str
    fallback_reason: str | None
    seconds: float


@dataclass
class Diary:
    """`logits` is a file with a float32 row for each call that the network answered."""

    visits: list[Visit]
    calls: list[Call]
    logits: Path


class Device:
    def __init__(self, profile, folder):
        self._client = Client(profile, folder / profile["device"])
        self._chance = random.Random(profile["device"])
        self.diary = Diary([], [], folder / f"{profile['device']}.logits")

    def warm_up(self):
        """Fetches the model and tickets and makes the first request, so that a run has no start-up in it."""
        self._places = self._client.fetch_places().ids
        self._move(self._chance.randint(1, 150))
        self._client.logits()

    def live(self, habits):
        end = time.monotonic() + habits.seconds
        with self._client as client, self.diary.logits.open("wb") as logits:
            while True:
                pause = self._chance.expovariate(1) * habits.pause
                if time.monotonic() + pause >= end:
                    return self.diary
                time.sleep(pause)
                self._move(2 if self._chance.random() < habits.full_share else 1)
                started = time.monotonic()
                prediction = client.predict()
                seconds = time.monotonic() - started
                call = Call(len(self.diary.visits), prediction.source, prediction.fallback_reason, seconds)
                self.diary.calls.append(call)
                if prediction.source != "device":
                    logits.write(client.logits().astype(np.float32).tobytes())  # from the cache

    def _move(self, count):
        visits = self.diary.visits
        for _ in range(count):
            place = "home" if self._chance.random() < 0.3 else self._chance.choice(self._places)
            visits.append(Visit(place, _START + timedelta(hours=5 * len(visits))))
        self._client.add(*visits[-count:])


def run_devices(profiles, folder, habits, starting_line):
    try:
        devices = [Device(profile, folder) for profile in profiles]
        for device in devices:
            device.warm_up()
    except BaseException:
        starting_line.abort()
        raise
    starting_line.wait()
    with ThreadPoolExecutor(len(devices)) as threads:
        return list(threads.map(lambda device: device.live(habits), devices))
