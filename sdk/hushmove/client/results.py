"""What the clients return."""

from dataclasses import dataclass, field
from typing import Literal

from hushmove.visits import Guess

Source = Literal["step", "full", "cache", "device"]


@dataclass(frozen=True)
class Traffic:
    """One request to the server, from connecting to the last byte, TLS and the upgrade included.

    `glimpse` is the start of the first masked message, as the server read it, for showing to the user.
    """

    sent: int
    received: int
    round_trips: int
    seconds: float
    glimpse: bytes = field(default=b"", repr=False)


@dataclass(frozen=True)
class Prediction:
    """`guesses` are best first. `fallback_reason` says why `source` is "device", and is otherwise None."""

    guesses: list[Guess] = field(repr=False)
    source: Source
    fallback_reason: str | None = None
    traffic: Traffic | None = None


@dataclass(frozen=True)
class Status:
    """How many visits, catalogue places and tickets are stored, and this client's last request."""

    visits: int
    places: int
    step_tickets: int
    full_tickets: int
    last_request: Traffic | None
