# SPDX-License-Identifier: MIT
"""Signs a root file system as a bundle for RAUC, and makes the key for that."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .command import output

# In the root file system. It has the files "compatible" and "keyring.pem".
TRUST_DIRECTORY = "/usr/lib/utiles/update"

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_MANIFEST = """\
[update]
compatible={compatible}
version={version}

[bundle]
format=verity

[image.rootfs]
filename=root.ext4
adaptive=block-hash-index
"""


def make_key(directory: Path) -> bool:
    """Fills the directory with key.pem and cert.pem, unless it has something in it already."""
    if directory.exists() and any(directory.iterdir()):
        return False
    directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
        new = Path(scratch, "new")
        new.mkdir(0o700)
        (new / ".gitignore").write_text("*\n")
        output(
            *("openssl", "req", "-config", "/dev/null", "-x509", "-days", "36500", "-noenc"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=Updates"),
            *("-addext", "subjectKeyIdentifier=hash"),
            *("-keyout", new / "key.pem", "-out", new / "cert.pem"),
        )
        # Of two builds at once, the second fails here. It never replaces the key.
        new.rename(directory)
    return True


def write_trust(into: Path, compatible: str, key: Path) -> None:
    """Fills a root's TRUST_DIRECTORY. A private key in cert.pem is left behind."""
    certificates = _CERTIFICATE.findall((key / "cert.pem").read_text("latin-1"))
    if not certificates:
        raise ValueError(f"{key}/cert.pem has no certificate in PEM form")
    into.mkdir(parents=True, exist_ok=True)
    (into / "compatible").write_text(f"{compatible}\n")
    (into / "keyring.pem").write_text("\n".join(certificates) + "\n")


def write(
    path: Path,
    root: Path,
    compatible: str,
    version: str,
    key: Path,
    rauc: Sequence[str | Path] = ("rauc",),
    options: Sequence[str] = (),
) -> None:
    """`root` is an ext4 image on the file system that `path` is to be on."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, "root.ext4").hardlink_to(root.resolve())
        manifest = _MANIFEST.format(compatible=compatible, version=version)
        Path(scratch, "manifest.raucm").write_text(manifest)
        path.unlink(missing_ok=True)
        signer = [f"--cert={key}/cert.pem", f"--key={key}/key.pem"]
        output(*rauc, "bundle", *signer, *options, scratch, path)
