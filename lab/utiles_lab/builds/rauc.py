# SPDX-License-Identifier: MIT
"""RAUC: for the guest with the image's options, and for the host to make bundles."""

from pathlib import Path

from utiles_lab import host, trees
from utiles_lab.trees import File

from . import archive, meson
from .upstream import Upstream, Workspace

_SUITE = "trixie"
# Debian's binaries leave the work to a service that anybody on D-Bus can command, and Debian 12's
# cannot stream.
_OPTIONS = (
    *("-Dservice=false", "-Dcreate=false", "-Djson=disabled", "-Dgpt=disabled", "-Dtests=false"),
    *("--prefix=/usr", "--optimization=1", "-Ddebug=false"),
)
_HEADERS = archive.Packages(
    *("libcurl4-openssl-dev", "libglib2.0-dev", "libnl-genl-3-dev", "libssl-dev"),
    without=("libglib2.0-dev-bin", "python3", "python3.11-minimal", "libpython3.11-stdlib"),
)


def _configure(work: Workspace) -> None:
    machine = work.build / "cross.ini"
    machine.write_text(meson.CROSS_FILE)
    options = [f"--cross-file={machine}", *_OPTIONS]
    work.run(["meson", "setup", *options, work.build, work.source], PKG_CONFIG="pkg-config")


def _make(work: Workspace, into: Path) -> None:
    work.run(["ninja", "rauc"])
    trees.write(into / "usr/bin/rauc", File.read(work.build / "rauc"))


PROGRAM = Upstream(
    "rauc",
    archive.Source("rauc", "1.13-3+deb13u1", _SUITE),
    _configure,
    _make,
    settings=_OPTIONS,
    needs=[_HEADERS],
    relink=["build/rauc"],
    host_packages=["libglib2.0-dev-bin"],
)
LIBRARIES = archive.Packages("libglib2.0-0", "libnl-genl-3-200", without=archive.INSTALLERS)


def on_host() -> list[str | Path]:
    host.require(["squashfs-tools"])
    return archive.host_program("rauc", "rauc", _SUITE)[0]
