"""Private next-place prediction: the server learns no place or answer, and the device no weights."""

from hushmove.catalogue import Catalogue
from hushmove.client.async_client import AsyncClient
from hushmove.client.client import Client
from hushmove.client.results import Prediction, Status, Traffic
from hushmove.errors import (
    CallCancelledError,
    CertificateError,
    HushmoveError,
    InputError,
    ModelError,
    ProtocolError,
    StateError,
    UnavailableError,
)
from hushmove.stays import Fix, VisitFinder
from hushmove.visits import Guess, Place, Visit

__all__ = [
    "AsyncClient",
    "CallCancelledError",
    "Catalogue",
    "CertificateError",
    "Client",
    "Fix",
    "Guess",
    "HushmoveError",
    "InputError",
    "ModelError",
    "Place",
    "Prediction",
    "ProtocolError",
    "StateError",
    "Status",
    "Traffic",
    "UnavailableError",
    "Visit",
    "VisitFinder",
]
