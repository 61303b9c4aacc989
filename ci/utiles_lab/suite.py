# SPDX-License-Identifier: MIT
"""What `make test` runs."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from xml.etree import ElementTree

from . import bench, demo, kernel, layout, libutile, lint, long_runs, ptest, pytools, selftests
from .errors import LabError
from .kernel import Kernel
from .steps import duration, say
from .tally import Tally


def _builds(tally: Tally) -> None:
    for variant in (libutile.FULL, libutile.TIME64):
        with tally.check(f"build {variant.title}"):
            variant.install()
    for name in kernel.NAMES:
        with tally.check(f"build the {name} kernel"):
            Kernel.load(name).build()


def count_junit(tally: Tally, report: Path) -> None:
    """Nothing in ci/tests has a reason to skip, so a skip is a failure."""
    for case in ElementTree.parse(report).iter("testcase"):
        if any(child.tag in ("failure", "error", "skipped") for child in case):
            tally.fail(f"{case.get('classname')}.{case.get('name')}")
        else:
            tally.passed += 1


def _pytest(tally: Tally) -> None:
    with tally.guard("pytest"), tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        report = Path(scratch, "report.xml")
        command = [*pytools.command("pytest"), f"--junit-xml={report}"]
        say("testing the lab and the layer")
        failures = len(tally.failed)
        status = subprocess.run(command, cwd=layout.CI, check=False).returncode
        if report.exists():
            count_junit(tally, report)
        if status and len(tally.failed) == failures:
            raise LabError(f"pytest ended with status {status}")


def _ptests(tally: Tally) -> None:
    ptest.run(tally, "stock", "raspi2b")
    ptest.run(tally, "production", "raspi2b")
    ptest.run(tally, "debug", "virt")


def _ptests_swapped(tally: Tally) -> None:
    ptest.run(tally, "production", "virt")
    ptest.run(tally, "debug", "raspi2b")


def _demo(tally: Tally) -> None:
    with tally.check("demo"):
        demo.run()


def _bench(tally: Tally) -> None:
    # Only that every figure can be measured: speed is for `make bench` to judge.
    with tally.check("the benchmarks run"):
        bench.run()


PARTS: dict[str, Callable[[Tally], None]] = {
    "build": _builds,
    "lint": lint.run,
    "pytest": _pytest,
    "ptest": _ptests,
    "demo": _demo,
    "bench": _bench,
}
# Left to `make test-full`
SLOW_PARTS: dict[str, Callable[[Tally], None]] = {
    "ptest-swapped": _ptests_swapped,
    **long_runs.PARTS,
    "selftests": selftests.run,
}
PARTS |= SLOW_PARTS


def run(tally: Tally, names: Sequence[str] = (), full: bool = False) -> None:
    for name in names or [part for part in PARTS if full or part not in SLOW_PARTS]:
        start = time.monotonic()
        with tally.guard(name):
            PARTS[name](tally)
        say(f"{name} took {duration(time.monotonic() - start)}")
