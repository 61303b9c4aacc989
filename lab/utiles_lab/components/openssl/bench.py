# SPDX-License-Identifier: MIT
"""Compares signatures, handshakes and records with those of the unpatched OpenSSL."""

import tempfile
from pathlib import Path

from utiles_lab.builds.kernel import Kernel
from utiles_lab.checks import bench
from utiles_lab.component import Build
from utiles_lab.emulator import program, qemu
from utiles_lab.steps import say

from . import build

_SPEED = "/usr/libexec/openssl-tiles/speed"
_POLICIES = {
    "none": "mode = off",
    "shared": "keys = process\nsessions = shared",
    "separate": "keys = per-key\nsessions = per-session",
}
_ROWS = {
    "sign_rsa": "Signature, RSA-2048",
    "sign_ecdsa": "Signature, ECDSA P-256",
    "random": "RAND_bytes, 32 bytes",
    "handshake_tls12": "TLS 1.2 handshake, DHE-RSA-AES256-GCM-SHA384",
    "handshake_tls13": "TLS 1.3 handshake, X25519 and ECDSA",
    "request_16": "Read 100 bytes, write 16",
    "request_1k": "Read 100 bytes, write 1 KB",
    "request_16k": "Read 100 bytes, write 16 KB",
}
_SCRIPT = f"""
set -e
# OpenSSL cannot make a ticket for a session that began in the first second of 1970.
date -s 2026-01-01 >/dev/null
export OPENSSL_CONF=/dev/null
identity() {{
    name=$1; shift
    openssl req -x509 -noenc -subj /CN=localhost -keyout $name -out $name -newkey "$@" 2>/dev/null
}}
identity rsa.pem rsa:2048
identity ec.pem ec -pkeyopt group:P-256
LD_LIBRARY_PATH=/stock {_SPEED} rsa.pem ec.pem >figures
sed s/^/stock./ figures
for policy in {" ".join(_POLICIES)}; do
    UTILES_POLICY=/etc/$policy.conf {_SPEED} rsa.pem ec.pem >figures
    sed s/^/$policy./ figures
done
"""


def _measure(tests: Build) -> bench.Figures:
    stock = build.STOCK.install() / "usr/lib"
    files = [f"{stock / name}:/stock/{name}" for name in ("libcrypto.so.3", "libssl.so.3")]
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        for name, settings in _POLICIES.items():
            path = Path(scratch, f"{name}.conf")
            path.write_text(f"[{_SPEED}]\n{settings}\n")
            files.append(f"{path}:/etc/")
        root = program.prepare(["sh", "-c", _SCRIPT], files, extras=[build.PROTECTED, tests])
        guest = qemu.Guest(Kernel.load("production").build(), root, "virt", count=True)
        say("running OpenSSL's benchmark")
        return bench.parse(guest.output(bench.TIMEOUT))


def run(tests: Build) -> str:
    figures = _measure(tests)

    def added(name: str) -> list[float]:
        return [figures[f"{policy}.{name}"] - figures[f"stock.{name}"] for policy in _POLICIES]

    rows = []
    for name, title in _ROWS.items():
        stock = figures[f"stock.{name}"]
        rows.append([title, f"{stock:,.0f}", *(f"{more / stock:+.2%}" for more in added(name))])
    memory = [f"{more:+,.0f}" for more in added("resident_kb")]
    rows.append(["Resident memory, KB", f"{figures['stock.resident_kb']:,.0f}", *memory])
    header = ["Operation", "Unpatched", "No policy", "Shared tiles", "Separate tiles"]
    return bench.table("OpenSSL", header, rows)
