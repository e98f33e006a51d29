"""The profile (device.json): where a device finds the daemons, and how each side knows the other."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from hushmove.errors import InputError

VERSION = 1
PROFILE_LIMIT = 65536


@dataclass(frozen=True)
class Profile:
    """A CA is PEM text, and the only one trusted for its daemon. None means the system's public CAs."""

    server: str
    dealer: str
    app_key: str = field(repr=False)
    token: str = field(repr=False)
    server_ca: str | None = field(default=None, repr=False)
    dealer_ca: str | None = field(default=None, repr=False)
    device: str | None = None  # its name at the dealer, for people; never sent

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION, **asdict(self)}

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) > PROFILE_LIMIT:
            raise InputError(
                f"The profile is over {PROFILE_LIMIT} bytes. Is it the device.json from enrolment?"
            )
        try:
            parsed = json.loads(data)
        except (ValueError, RecursionError):
            raise InputError("The profile is not JSON. Use the device.json from enrolment.") from None
        return cls.from_json(parsed)

    @classmethod
    def from_json(cls, data: object) -> Self:
        if not isinstance(data, Mapping):
            raise InputError("The profile must be a JSON object. Use the device.json from enrolment.")
        version = data.get("version")
        if type(version) is int and version > VERSION:
            raise InputError(f"The profile's `version` is newer than {VERSION}. Upgrade Hushmove.")
        if type(version) is not int or version != VERSION:
            raise InputError(f"The profile's `version` must be {VERSION}.")
        for key in data:
            # A misspelt CA key would otherwise mean trusting every public CA.
            if key != "version" and key not in _KEYS:
                raise InputError(f"The profile has an unknown key, {str(key)[:40]!r}.")
        for key, (is_valid, expected) in _KEYS.items():
            value = data.get(key)
            if value is None and key not in _OPTIONAL:
                raise InputError(f"The profile lacks `{key}`, {expected}.")
            if value is not None and not (isinstance(value, str) and is_valid(value)):
                raise InputError(f"The profile's `{key}` must be {expected}.")
        return cls(**{key: data[key] for key in _KEYS if key in data})


def is_url(text: str) -> bool:
    """Whether this is wss://HOST[:PORT][/PREFIX], in ASCII, with no user, query or fragment."""
    if not re.fullmatch(r"wss://[\w.:\[\]-]+(/[\w./~%-]*)?", text, re.ASCII):
        return False
    try:
        parts = urlsplit(text)
        return bool((parts.hostname or "").encode("idna")) and parts.port != 0
    except ValueError:
        return False


def is_credential(text: str) -> bool:
    return bool(re.fullmatch(r"[\w-]{16,128}", text, re.ASCII))


def _is_pem(text: str) -> bool:
    return text.isascii() and "-----BEGIN CERTIFICATE-----" in text and "PRIVATE KEY" not in text


_URL = is_url, "a URL such as wss://example.org:8443"
_CREDENTIAL = is_credential, "16 to 128 letters, digits, - or _"
_CA = _is_pem, "a certificate in PEM text, or null for a public certificate"
_KEYS: dict[str, tuple[Callable[[str], bool], str]] = {
    "server": _URL,
    "dealer": _URL,
    "app_key": _CREDENTIAL,
    "token": _CREDENTIAL,
    "server_ca": _CA,
    "dealer_ca": _CA,
    "device": (str.isprintable, "a name"),
}
_OPTIONAL = ("server_ca", "dealer_ca", "device")
