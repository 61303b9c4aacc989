# SPDX-License-Identifier: MIT
"""LevelDB, with each database in a tile."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from utiles_lab import layout
from utiles_lab.architecture import ARCH
from utiles_lab.builds.kernel import Kernel
from utiles_lab.checks.tally import Tally
from utiles_lab.component import Build, Component, Ptest, without_tiles
from utiles_lab.emulator import program, qemu
from utiles_lab.errors import LabError
from utiles_lab.steps import say

from . import bench, builds

_RUN_PTEST = f"{builds.PTESTS}/run-ptest"
_UPSTREAM_TIMEOUT = 4 * 3600


class _Overlay:
    """Our files include upstream's headers, as the patches leave them."""

    paths: Sequence[Path] = (builds.OVERLAY,)

    @contextmanager
    def tidy_arguments(self) -> Iterator[dict[Path, list[str]]]:
        with builds.LIBRARY.configured() as work:
            ours = [builds.OVERLAY, builds.OVERLAY / "include", layout.TESTLIB / "include"]
            theirs = [work.source, work.source / "include", work.build / "include"]
            flags = [
                f"--target={ARCH.triplet}",
                *("-std=c++11", "-Wall", "-Wextra", "-fno-exceptions", "-fno-rtti"),
                *("-DLEVELDB_PLATFORM_POSIX", f'-DPTEST_DIR="{builds.PTESTS}"'),
                *(f"-I{path}" for path in ours),
                *(f"-isystem{path}" for path in (*theirs, *work.sysroot.include_directories)),
            ]
            yield {path: [str(path), "--", *flags] for path in sorted(builds.OVERLAY.rglob("*.cc"))}


def _upstream_test(name: str) -> None:
    needs: list[Build] = [builds.TESTS, builds.SNAPPY, builds.BENCHMARK]
    root = program.prepare([f"{builds.PROGRAMS}/{name}"], extras=needs)
    say(f"running LevelDB's {name}")
    guest = qemu.Guest(Kernel.load("production").build(), root, "virt", long_run=True)
    if re.search(r"^\[ +SKIPPED +\]", text := guest.output(_UPSTREAM_TIMEOUT), re.M):
        raise LabError(f"no test may skip:\n{text}")


def _upstream_tests(tally: Tally) -> None:
    with tally.guard("LevelDB's own tests"):
        directory = builds.TESTS.install() / builds.PROGRAMS.lstrip("/")
        for path in sorted(directory.iterdir()):
            with tally.check(f"leveldb {path.name}"):
                _upstream_test(path.name)


COMPONENT = Component(
    paths=[builds.RECIPE],
    extras={"/usr/lib/leveldb/": [builds.LIBRARY, builds.SNAPPY]},
    builds={"LevelDB": builds.LIBRARY},
    ptests=[
        Ptest(_RUN_PTEST, ["--once"], programs=["access", "api", "census", "restrict"]),
        *without_tiles(_RUN_PTEST),
    ],
    slow_parts={"leveldb-upstream": _upstream_tests},
    bench=bench.run,
    tidy=[_Overlay()],
)
