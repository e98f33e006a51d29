"""TLS 1.3 contexts whose certificate can be replaced while the daemon runs."""

import ssl
from pathlib import Path

from hushmove import InputError
from hushmove_daemon.certificates import certificate_text, expiry
from hushmove_daemon.config import DaemonConfig


class Tls:
    """`devices` faces devices. `link` is mutual, and trusts the other party's CA alone."""

    def __init__(self, config: DaemonConfig, peer_ca: Path, *, dials: bool) -> None:
        self._config = config
        if not peer_ca.exists():
            raise InputError(f"{peer_ca} is missing. The other party's `init` made it: ask them for a copy.")
        self.devices = _context(dials=False)
        self.link = _context(dials=dials)
        self.link.verify_mode = ssl.CERT_REQUIRED
        self.link.load_verify_locations(cadata=certificate_text(peer_ca))
        self.reload()

    def reload(self) -> None:
        own, given = self._config.key_folder.identity, self._config.tls
        pairs = {self.link: (own, None), self.devices: (given.certificate or own, given.key)}
        # A load that fails halfway would leave a live context with no usable key.
        for certificate, key in pairs.values():
            _load(_context(dials=False), certificate, key)
        for context, (certificate, key) in pairs.items():
            _load(context, certificate, key)
        self.expires = min(expiry(certificate) for certificate, _ in pairs.values())


def _context(*, dials: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT if dials else ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    if not dials:
        context.num_tickets = 0  # resuming a session would link a device's requests
    return context


def _load(context: ssl.SSLContext, certificate: Path, key: Path | None) -> None:
    files = f"{certificate} and {key}" if key else certificate
    try:
        context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise InputError(f"{files} must hold a certificate and its unencrypted key, in PEM form.") from None
    except OSError as error:
        raise InputError(f"Cannot read {files}: {error.strerror}.") from None
