"""One party's key folder. Nothing in it goes to the other party, except the CA's certificate."""

import hashlib
import hmac
import os
import secrets
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hushmove import InputError
from hushmove.wire.profile import is_credential


def derive(key: bytes, label: str, context: bytes = b"") -> bytes:
    """A 32-byte key for the one purpose that `label` names."""
    return hmac.digest(key, b"hushmove " + label.encode() + b"\0" + context, hashlib.sha256)


def new_credential() -> str:
    return secrets.token_hex(24)


def is_among(credential: str, known: Iterable[str]) -> bool:
    return any(hmac.compare_digest(credential.encode(), key.encode()) for key in known)


def write_file(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replaces the file atomically and durably. It is never readable by others on the way."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        Path(name).chmod(mode)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


@dataclass(frozen=True)
class KeyFolder:
    path: Path

    @property
    def ca(self) -> Path:
        return self.path / "ca.pem"

    @property
    def ca_key(self) -> Path:
        """Needed only to renew, so it may live off the machines that serve."""
        return self.path / "ca.key"

    @property
    def identity(self) -> Path:
        """The TLS key and its certificate, in one file so that renewal replaces both at once."""
        return self.path / "tls.pem"

    def secret(self) -> bytes:
        """The root of every key that this party derives. Its replicas share it."""
        path = self.path / "secret"
        try:
            secret = bytes.fromhex(path.read_text("ascii"))
        except ValueError:
            secret = b""
        if len(secret) != 32:
            raise InputError(f"{path} is damaged: it must hold 64 hex digits. Restore it, or run `rotate`.")
        return secret

    def rotate_secret(self) -> None:
        write_file(self.path / "secret", secrets.token_hex(32).encode() + b"\n")

    def credentials(self, name: str) -> list[str]:
        """The app keys or API keys that are accepted, newest first."""
        path = self.path / name
        credentials = path.read_text("ascii", "replace").split()
        if not credentials or not all(map(is_credential, credentials)):
            raise InputError(f"{path} must hold one key a line, each of 16 to 128 letters, digits, - or _.")
        return credentials

    def add_credential(self, name: str) -> None:
        older = self.credentials(name) if (self.path / name).exists() else []
        self._write_credentials(name, [new_credential(), *older])

    def retire_credentials(self, name: str) -> None:
        """Keeps only the newest."""
        self._write_credentials(name, self.credentials(name)[:1])

    def _write_credentials(self, name: str, credentials: list[str]) -> None:
        write_file(self.path / name, "".join(f"{credential}\n" for credential in credentials).encode())
