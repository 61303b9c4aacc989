# SPDX-License-Identifier: MIT
"""Certificates for the built-in server."""

import ipaddress
import ssl
import urllib.parse
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from .errors import DashboardError


def is_loopback(url: str) -> bool:
    host = urllib.parse.urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def context(certificate: Path, key: Path) -> ssl.SSLContext:
    result = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    result.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        result.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise DashboardError(f"cannot use {certificate} with the key {key}: {error}") from None
    return result


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        if not name or not name.isascii() or set(name) & set(":/ "):
            raise DashboardError(f"{name!r} is neither a host name nor an IP address") from None
        return x509.DNSName(name)


def self_signed(directory: Path, names: Sequence[str]) -> tuple[Path, Path]:
    """Returns the certificate and its key. Devices trust this very one, so it is made once."""
    certificate, key = directory / "cert.pem", directory / "key.pem"
    wanted = [_general_name(name) for name in names]
    if certificate.exists():
        extensions = x509.load_pem_x509_certificate(certificate.read_bytes()).extensions
        present = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if missing := [str(name.value) for name in wanted if name not in present]:
            raise DashboardError(
                f"{certificate} is not for {', '.join(missing)}. Delete it to get a new one,"
                " which every device must then be given"
            )
        return certificate, key

    private = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "utiles-dashboard")])
    signed = (
        x509.CertificateBuilder(subject, subject, private.public_key(), x509.random_serial_number())
        # A device with no clock must be able to check it.
        .not_valid_before(datetime(1970, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName(wanted), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(private, hashes.SHA256())
    )
    directory.mkdir(0o700, exist_ok=True)
    key.touch(0o600)
    pem = serialization.Encoding.PEM
    key.write_bytes(
        private.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    certificate.write_bytes(signed.public_bytes(pem))
    return certificate, key
