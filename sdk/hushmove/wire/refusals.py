"""Why a daemon turns an upgrade down, and what the device does about it."""

import re
from collections.abc import Mapping
from enum import Enum
from typing import Self

from hushmove.errors import UnavailableError

REFUSAL_HEADER = "Hushmove-Refusal"
LONGEST_WAIT = 86400
_DEFAULT_WAIT = 1
# What a proxy in front of a daemon answers when it is overloaded or the daemon is down.
_PROXY_BUSY = (429, 500, 502, 503, 504)


class Refusal(Enum):
    """Each has a `code` for the wire, an HTTP `status` and a `message` for people."""

    # Drop this ticket and those that came with it, take fresh ones, and try again.
    SPENT = 409, "The ticket has been used before, perhaps by a copy of this device. Take fresh tickets."
    EXPIRED = 410, "The ticket has expired. Take fresh tickets."
    OLD_EPOCH = 410, "The ticket is from before the server's store was renewed. Take fresh tickets."
    FORGED = 403, "The ticket is not signed with a current key of this server's dealer. Take fresh tickets."
    # Drop the bundle, all tickets and the kept state, and fetch the bundle again.
    WRONG_MODEL = 409, "The server no longer holds this model. Fetch the model again."
    # Send a full request.
    STALE_MEMO = 412, "The server cannot continue from this memo. Send a full request."
    # Wait for `retry_after` seconds.
    BUSY = 503, "The service is overloaded or not ready. Try again shortly."
    QUOTA = 429, "This device has taken all of today's tickets. Try again tomorrow."
    # Nothing that the device can mend.
    UNAUTHORISED = 401, "The profile's token or app key is not known to the service. Get a new profile."
    REVOKED = 403, "This device has been revoked. Enrol it again."
    MALFORMED = 400, "The request is not one that this service understands. Check the profile's URLs."

    def __init__(self, status: int, message: str) -> None:
        self.status = status
        self.message = message

    @property
    def code(self) -> str:
        return self.name.lower()

    @property
    def voids_tickets(self) -> bool:
        """Whether fresh tickets for the same model are the remedy."""
        return self in (Refusal.SPENT, Refusal.EXPIRED, Refusal.OLD_EPOCH, Refusal.FORGED)


class RefusedError(UnavailableError):
    """A daemon refused a request. `retry_after` is in seconds, and None if waiting will not help."""

    def __init__(self, refusal: Refusal, retry_after: int | None = None) -> None:
        super().__init__(refusal, retry_after)
        self.refusal = refusal
        waits = refusal in (Refusal.BUSY, Refusal.QUOTA)
        self.retry_after = min(retry_after or _DEFAULT_WAIT, LONGEST_WAIT) if waits else None

    def __str__(self) -> str:
        return self.refusal.message

    @property
    def headers(self) -> dict[str, str]:
        wait = {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
        return {REFUSAL_HEADER: self.refusal.code, **wait}

    @classmethod
    def from_response(cls, status: int, headers: Mapping[str, str]) -> Self | None:
        """The refusal in an HTTP response, or None if the response is outside the protocol."""
        refusal = Refusal.__members__.get(header(headers, REFUSAL_HEADER).upper())
        if refusal is None and status in _PROXY_BUSY:
            refusal = Refusal.BUSY
        if refusal is None:
            return None
        wait = header(headers, "Retry-After")
        return cls(refusal, int(wait) if re.fullmatch(r"[0-9]{1,9}", wait) else None)


def header(headers: Mapping[str, str], name: str) -> str:
    """A header's value, or "" if it is absent or, in websockets' `Headers`, repeated."""
    try:
        return headers[name]
    except LookupError:
        return ""
