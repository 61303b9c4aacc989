# SPDX-License-Identifier: MIT
"""An RSA key and an EC key, each in the layouts that people's files have."""

from pathlib import Path

from utiles_lab.steps import output

PASSPHRASE = "open-sesame"
TYPES = {"rsa": ["rsa:2048"], "ec": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]}


def _openssl(*arguments: str | Path) -> str:
    return output(["openssl", *arguments])


def _issue(kind: str, key: Path, certificate: Path, *issuer: str | Path) -> None:
    request = ["req", "-x509", "-noenc", "-subj", f"/CN={'localhost' if issuer else 'CA'}"]
    _openssl(*request, "-newkey", *TYPES[kind], "-keyout", key, "-out", certificate, *issuer)


def _write_layouts(kind: str, directory: Path) -> None:
    key, certificate, bundle = (directory / n for n in ("pkcs8.key", "cert.pem", "pkcs12.key"))
    secret = f"pass:{PASSPHRASE}"
    _openssl("pkey", "-in", key, "-outform", "DER", "-out", directory / "der.key")
    contents: list[str | Path] = ["-inkey", key, "-in", certificate]
    _openssl("pkcs12", "-export", *contents, "-passout", secret, "-out", bundle)

    # As from `openssl genrsa` before 3.0, and from `openssl ecparam -genkey`
    parameters = _openssl("ecparam", "-name", "prime256v1") if kind == "ec" else ""
    traditional = parameters + _openssl("pkey", "-in", key, "-traditional")
    unpacked = _openssl("pkcs12", "-in", bundle, "-passin", secret, "-noenc")
    for layout, text in {
        "traditional": traditional,
        "encrypted": _openssl("pkey", "-in", key, "-aes256", "-passout", secret),
        "certificate-first": certificate.read_text() + traditional,
        "certificate-last": key.read_text() + certificate.read_text(),
        # With "Bag Attributes" before each block, and saved on Windows
        "certificate-crlf": unpacked.replace("\n", "\r\n"),
    }.items():
        (directory / f"{layout}.key").write_bytes(text.encode())


def write(top: Path) -> None:
    """Writes ca.pem, peer.pem with its key, and for each type cert.pem and each LAYOUT.key."""
    _issue("ec", top / "ca.key", top / "ca.pem")
    issuer: list[str | Path] = ["-CA", top / "ca.pem", "-CAkey", top / "ca.key"]
    _issue("ec", top / "peer.key", top / "peer.crt", *issuer)
    (top / "peer.pem").write_text((top / "peer.key").read_text() + (top / "peer.crt").read_text())
    for kind in TYPES:
        (top / kind).mkdir()
        _issue(kind, top / kind / "pkcs8.key", top / kind / "cert.pem", *issuer)
        _write_layouts(kind, top / kind)
