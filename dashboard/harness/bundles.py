# SPDX-License-Identifier: MIT
"""Makes bundles with the real RAUC."""

import random
import subprocess
import tempfile
from pathlib import Path

from utiles_dashboard import tls

BOARD = "utiles-image-raspberrypi3"


def make(
    path: Path, version: str, board: str = BOARD, size: int = 300_000, form: str = "verity"
) -> Path:
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        certificate, key = tls.self_signed(Path(scratch), ["signer"])
        content = Path(scratch, "content")
        content.mkdir()
        (content / "root.img").write_bytes(random.randbytes(size))
        (content / "manifest.raucm").write_text(
            f"[update]\ncompatible={board}\nversion={version}\ndescription=100% <new>\n"
            f"[bundle]\nformat={form}\n[image.rootfs]\nfilename=root.img\n"
        )
        command = ["rauc", "bundle", f"--cert={certificate}", f"--key={key}"]
        command += ["--mksquashfs-args=-noD", str(content), str(path)]
        subprocess.run(command, check=True, capture_output=True)
    return path
