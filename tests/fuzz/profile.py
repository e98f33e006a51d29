"""device.json, from its bytes to the moment before a device would dial."""

import ssl
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from unittest.mock import patch

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding

from hushmove import UnavailableError, wire
from hushmove.client.arguments import as_profile
from hushmove.client.connection import connect
from hushmove.client.deadline import Deadline
from tests.fuzz import samples


def _certificate():
    key, name = Ed25519PrivateKey.from_private_bytes(samples.SECRET), x509.Name.from_rfc4514_string("CN=CA")
    dates = datetime(2024, 1, 1, tzinfo=UTC), datetime(2044, 1, 1, tzinfo=UTC)
    return x509.CertificateBuilder(name, name, key.public_key(), 1, *dates).sign(key, None)


_CA = _certificate().public_bytes(Encoding.DER)
_PEM = ssl.DER_cert_to_PEM_cert(_CA)
_PROFILE = replace(samples.PROFILE, server_ca=_PEM, dealer_ca=_PEM).to_json()
_URL_PIECES = ["[", "]", ":", ".", "/", "%", "-", "_", "0", "::1", "v1", "xn--", "99999", "a" * 63, "@", "?"]


def file(edits):
    _use(wire.Profile.from_bytes(edits.json_text(_PROFILE)).to_json())


def mapping(edits):
    _use(edits.json(_PROFILE))


def url(edits):
    pieces = [edits.choose(_URL_PIECES) for _ in range(edits.below(12))]
    _use(_PROFILE | {"server": edits.text("wss://" + ("".join(pieces) or "localhost"))})


def certificate(edits):
    """Edited under its base64."""
    _use(_PROFILE | {"dealer_ca": ssl.DER_cert_to_PEM_cert(edits.bytes(_CA))})


def _use(data):
    wire.Profile.from_json(data)  # first, since `as_profile` would open a string as a file
    profile = as_profile(data)
    assert wire.Profile.from_json(profile.to_json()) == profile
    order = wire.Order(samples.SERVED.digest, 1, 1)
    for upgrade in (wire.model_upgrade(profile), wire.tickets_upgrade(profile, order)):
        # No name from a fuzzer may be looked up or dialled.
        with (
            patch("hushmove.client.tls._connect", _refuse),
            suppress(UnavailableError),
            connect("server", upgrade, 1, Deadline.after(60, threading.Event())),
        ):
            raise AssertionError("It connected.")


def _refuse(*_):
    raise ConnectionRefusedError


TARGETS = [file, mapping, url, certificate]
