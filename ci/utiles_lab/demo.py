# SPDX-License-Identifier: MIT
"""`make demo`: the heartbleed example, with a real key."""

import re
import tempfile
from pathlib import Path

from . import host, libutile, program, qemu
from .errors import LabError
from .kernel import Kernel
from .steps import output, say

_PEM = re.compile(r"-----BEGIN PRIVATE KEY-----\n.*?\n-----END PRIVATE KEY-----\n", re.S)


def prove_leak(key: Path, transcript: str) -> None:
    """Fails unless the transcript has one key, whose signature passes for that of `key`."""
    found = _PEM.findall(transcript)
    if len(found) != 1:
        raise LabError(f"expected one leaked key, but the guest printed {len(found)}")
    leaked, public, message, signature = (
        key.with_name(name) for name in ("leaked.pem", "public.pem", "message", "signature")
    )
    leaked.write_text(found[0])
    message.write_text("Signed by the attacker\n")
    output(["openssl", "pkey", "-in", key, "-pubout", "-out", public])
    output(["openssl", "dgst", "-sha256", "-sign", leaked, "-out", signature, message])
    output(["openssl", "dgst", "-sha256", "-verify", public, "-signature", signature, message])


def run() -> str:
    """Returns the text to show."""
    host.toolchain()
    kernel = Kernel.load("production").build()
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        key = Path(scratch, "key.pem")
        say("making a 2048-bit RSA key")
        size = "rsa_keygen_bits:2048"
        output(["openssl", "genpkey", "-algorithm", "RSA", "-pkeyopt", size, "-out", key])
        root = program.prepare([f"{libutile.EXAMPLES}/heartbleed", key.name], [str(key)])
        say("booting an emulated Raspberry Pi 2")
        transcript = qemu.Guest(kernel, root, "raspi2b").output()
        prove_leak(key, transcript)
    return (
        f"\n{transcript}\n"
        "The leak in act 1 was real: on the host, openssl signed a message with the leaked\n"
        "text, and the server's public key verified the signature.\n\n"
        "Next: ci/lab run your-program.c, or make shell."
    )
