"""Each party is its own certificate authority. Devices and the other party pin the CA, so leaves can change.

A leaf travels in every prediction's handshake, so it is P-256, has short names and needs no chain.
"""

import ipaddress
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from hushmove import InputError
from hushmove_daemon.keys import KeyFolder, write_file

CA_LIFE = timedelta(days=30 * 365)
LEAF_LIFE = timedelta(days=365)
_RENEWAL_NOTICE = timedelta(days=30)
# A device whose clock is a little slow must accept a certificate made just now.
_BACKDATING = timedelta(days=2)


def create_authority(keys: KeyFolder, role: str) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    name = _name(f"Hushmove {role} CA")
    usage = x509.KeyUsage(False, False, False, False, False, True, True, False, False)  # signs certificates
    certificate = (
        _builder(name, name, key, CA_LIFE)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    write_file(keys.ca_key, _private_pem(key))
    write_file(keys.ca, certificate.public_bytes(serialization.Encoding.PEM), 0o644)


def renew_identity(keys: KeyFolder, hosts: Iterable[str], life: timedelta = LEAF_LIFE) -> None:
    """Makes a new TLS key, and a certificate for it that names `hosts`."""
    ca = read_certificate(keys.ca)
    ca_key = _read_ca_key(keys.ca_key, ca)
    key = ec.generate_private_key(ec.SECP256R1())
    purposes = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    certificate = (
        _builder(_name("Hushmove"), ca.subject, key, life)
        .add_extension(x509.SubjectAlternativeName(map(_host, dict.fromkeys(hosts))), critical=False)
        .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()), critical=False
        )
        .sign(ca_key, hashes.SHA256())
    )
    write_file(keys.identity, _private_pem(key) + certificate.public_bytes(serialization.Encoding.PEM))


def read_certificate(path: Path) -> x509.Certificate:
    try:
        return x509.load_pem_x509_certificate(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} holds no certificate in PEM form.") from None


def certificate_text(path: Path) -> str:
    """The certificate alone, whatever else the file holds."""
    return read_certificate(path).public_bytes(serialization.Encoding.PEM).decode()


def fingerprint(path: Path) -> str:
    return read_certificate(path).fingerprint(hashes.SHA256()).hex()


def expiry(path: Path) -> datetime:
    return read_certificate(path).not_valid_after_utc


def is_due(expires: datetime) -> bool:
    return expires < datetime.now(UTC) + _RENEWAL_NOTICE


def _builder(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, life: timedelta
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - _BACKDATING, now + life
    )


def _read_ca_key(path: Path, ca: x509.Certificate) -> ec.EllipticCurvePrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), None)
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey) or key.public_key() != ca.public_key():
        raise InputError(f"{path} is not the key of this party's CA. Restore it from a backup.")
    return key


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _host(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _private_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
