"""The three websocket upgrades that a device makes: how it writes each, and how a daemon reads it."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from hushmove.core import Shape
from hushmove.errors import InputError, ProtocolError
from hushmove.wire.profile import Profile
from hushmove.wire.refusals import header
from hushmove.wire.tickets import MOST_PER_SHAPE, Ticket

MODEL_PATH = "/v1/model"
PREDICT_PATH = "/v1/predict"
TICKETS_PATH = "/v1/tickets"

TICKET_HEADER = "Hushmove-Ticket"
MEMO_HEADER = "Hushmove-Memo"
MEMO_LIMIT = 192

_ORDER = re.compile(r"model=([0-9a-f]{64})&step=([0-9]{1,3})&full=([0-9]{1,3})")


@dataclass(frozen=True)
class Upgrade:
    """A connection to open: TLS 1.3 verified against `ca`, these headers, no User-Agent, no compression."""

    url: str
    ca: str | None = field(repr=False)
    headers: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class Order:
    """The tickets that a device asks for. It gets as many of them as its quota allows."""

    model_digest: bytes
    step: int
    full: int

    def __post_init__(self) -> None:
        if not all(0 <= count <= MOST_PER_SHAPE for count in self.counts.values()):
            raise InputError(f"An order is for 0 to {MOST_PER_SHAPE} tickets of each shape.")

    @property
    def counts(self) -> dict[Shape, int]:
        return {Shape.STEP: self.step, Shape.FULL: self.full}

    def to_query(self) -> str:
        return f"model={self.model_digest.hex()}&step={self.step}&full={self.full}"

    @classmethod
    def from_query(cls, query: str) -> Self:
        match = _ORDER.fullmatch(query)
        if not match or max(int(match[2]), int(match[3])) > MOST_PER_SHAPE:
            raise ProtocolError("The order for tickets is malformed.")
        return cls(bytes.fromhex(match[1]), int(match[2]), int(match[3]))


def model_upgrade(profile: Profile) -> Upgrade:
    """The server sends one message, a `Bundle`."""
    return Upgrade(profile.server.rstrip("/") + MODEL_PATH, profile.server_ca, _bearer(profile.app_key))


def tickets_upgrade(profile: Profile, order: Order) -> Upgrade:
    """The dealer sends one message, for `unpack_batch`."""
    url = f"{profile.dealer.rstrip('/')}{TICKETS_PATH}?{order.to_query()}"
    return Upgrade(url, profile.dealer_ca, _bearer(profile.token))


def predict_upgrade(profile: Profile, ticket: Ticket, memo: bytes | None = None) -> Upgrade:
    """A step presents the memo of the request that it continues. The response holds the next memo."""
    headers = {TICKET_HEADER: encode(ticket.to_bytes())}
    if memo is not None:
        headers[MEMO_HEADER] = encode(memo)
    return Upgrade(profile.server.rstrip("/") + PREDICT_PATH, profile.server_ca, headers)


def read_ticket(headers: Mapping[str, str]) -> Ticket:
    return Ticket.from_bytes(_decode(headers, TICKET_HEADER))


def read_memo(headers: Mapping[str, str]) -> bytes:
    memo = _decode(headers, MEMO_HEADER)
    if len(memo) > MEMO_LIMIT:
        raise ProtocolError(f"The memo is over {MEMO_LIMIT} bytes.")
    return memo


def read_bearer(headers: Mapping[str, str]) -> str:
    """The token or app key, or "" if there is none."""
    scheme, _, credential = header(headers, "Authorization").partition(" ")
    return credential if scheme.lower() == "bearer" and credential.isascii() else ""


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _decode(headers: Mapping[str, str], name: str) -> bytes:
    try:
        data = base64.b64decode(header(headers, name), validate=True)
    except ValueError:
        data = b""
    if not data:
        raise ProtocolError(f"The {name} header is missing or is not base64.")
    return data


def _bearer(credential: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {credential}"}
