"""A Hushmove device. Its process loads nothing but the SDK, so its memory is an app's."""

import random
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from hushmove import AsyncClient, Client, Visit

from .orders import obey

START = datetime(2026, 1, 5, tzinfo=UTC)
NEW_VISITS = {"step": 1, "full": 2}
"""The SDK chooses the shape, by how many visits it has not yet sent."""


class Device:
    def __init__(self, profile: dict[str, Any], folder: str, asynchronous: bool) -> None:
        kind: type[Client | AsyncClient] = AsyncClient if asynchronous else Client
        self._make_client = partial(kind, profile, folder, timeout=120)
        self.open()
        self._loop = None
        if asynchronous:
            import asyncio  # an app on Client alone does not load it

            self._loop = asyncio.new_event_loop()
        self._random, self._now = random.Random(0), START

    def open(self) -> None:
        self._client = self._make_client()

    def close(self) -> None:
        self._call("close")

    def refill(self) -> dict[str, int]:
        self._call("refill")
        return self._tickets()

    def wander(self, visits: int, haunts: int | None = None) -> list[tuple[str, int]]:
        """Adds visits to random places, of the catalogue's first `haunts`, and returns ids and times."""
        added, places = [], self._client.places.ids[:haunts]
        for _ in range(visits):
            self._now += timedelta(minutes=self._random.randint(30, 390))
            added.append(Visit(self._random.choice(places), self._now))
        self._call("add", *added)
        return [(visit.place, int(visit.time.timestamp())) for visit in added]

    def prepare(self, shape: str) -> list[tuple[str, int]]:
        """Makes the next prediction one of `shape`, with a ticket in hand."""
        if not self._tickets()[shape]:
            self.refill()
        return self.wander(NEW_VISITS[shape])

    def predict(self, shape: str) -> None:
        prediction = self._call("predict")
        if prediction.source != shape:
            reason = prediction.fallback_reason or ""
            raise SystemExit(f"A {shape} request was answered by `{prediction.source}`. {reason}")

    def logits(self) -> Any:
        return self._call("logits")

    def keep_asking(self, shape: str, seconds: float) -> int:
        """Predicts back to back, replaces every ticket it used, and returns how many that was."""
        end, count = time.perf_counter() + seconds, 0
        while time.perf_counter() < end:
            self.prepare(shape)
            self.predict(shape)
            count += 1
        self.refill()
        return count

    def _tickets(self) -> dict[str, int]:
        status = self._call("status")
        return {"step": status.step_tickets, "full": status.full_tickets}

    def _call(self, method: str, *arguments: object) -> Any:
        result = getattr(self._client, method)(*arguments)
        return self._loop.run_until_complete(result) if self._loop else result


if __name__ == "__main__":
    obey(Device)
