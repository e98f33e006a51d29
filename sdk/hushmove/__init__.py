"""Private next-place prediction."""

from hushmove.catalogue import Catalogue
from hushmove.errors import (
    CertificateError,
    HushmoveError,
    InputError,
    ModelError,
    ProtocolError,
    StateError,
    UnavailableError,
)
from hushmove.visits import Guess, Place, Visit

__all__ = [
    "Catalogue",
    "CertificateError",
    "Guess",
    "HushmoveError",
    "InputError",
    "ModelError",
    "Place",
    "ProtocolError",
    "StateError",
    "UnavailableError",
    "Visit",
]
