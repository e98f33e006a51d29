"""Private next-place prediction."""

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
