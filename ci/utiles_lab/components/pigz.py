# SPDX-License-Identifier: MIT
"""pigz, unmodified, both hardened and plain. ci/tests/hardened tests it."""

from collections.abc import Sequence
from pathlib import Path

from utiles.harden import flags, install

from .. import archive, host, layout, trees
from ..component import Component
from ..trees import File
from ..upstream import Upstream, Workspace
from . import _harden

PROGRAM = "/usr/bin/pigz"
PLAIN_PROGRAM = "/usr/bin/pigz-plain"
POLICY = layout.CI / "hardened/pigz.conf"

_ZLIB = archive.Packages("zlib1g-dev")


def _build(program: str, compiler_flags: Sequence[str], linker_flags: Sequence[str]) -> Upstream:
    def make(work: Workspace, into: Path) -> None:
        # Its Makefile has no use for CPPFLAGS, and no rule to install.
        compiler = " ".join([f"{host.CROSS}gcc", *compiler_flags, *work.sysroot.cppflags])
        linking = " ".join([*work.sysroot.ldflags, *linker_flags])
        work.make(f"CC={compiler}", "CFLAGS=-O2", f"LDFLAGS={linking}", cwd=work.source)
        trees.write(into / program.lstrip("/"), File.read(work.source / "pigz"))

    return Upstream(
        Path(program).name,
        archive.Source("pigz", "2.8-1", "trixie"),
        lambda _: None,
        make,
        settings=(compiler_flags, linker_flags),
        needs=[*(_harden.RUNTIME if linker_flags else ()), _ZLIB],
        relink=["source/pigz"],
    )


HARDENED = _harden.Hardened(
    "pigz-hardened",
    _build(PROGRAM, flags.compiler_flags(threads=True), flags.linker_flags(threads=True)),
    install.Request(policy_files=[POLICY]),
)
PLAIN = _build(PLAIN_PROGRAM, (), ())

COMPONENT = Component(paths=[POLICY], extras={PROGRAM: [HARDENED, PLAIN, _ZLIB]})
