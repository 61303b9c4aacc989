# SPDX-License-Identifier: MIT
"""Runs libutile's installed run-ptest in the guest, as a device would, and counts its results."""

import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

from . import libutile, program, qemu
from .errors import LabError
from .kernel import Kernel
from .steps import LOG_INTERVAL, duration, say
from .tally import Tally

TIMEOUT = 3600
# The one test program for kernels without tiles
STOCK_PROGRAM = "stock"


class Results:
    """Reads run-ptest's output as it arrives."""

    def __init__(self, tally: Tally, label: str, may_skip: bool) -> None:
        self._tally = tally
        self._label = label
        self._may_skip = may_skip
        self._partial = b""
        self._details: list[str] = []
        self._names: list[str] = []
        self._failed = False
        self._start = self._shown = time.monotonic()

    def feed(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data).split(b"\n")
        for line in lines:
            self._read(line.decode(errors="replace"))
        if time.monotonic() - self._shown > LOG_INTERVAL:
            self._shown = time.monotonic()
            say(f"  {self.progress()}")

    def progress(self) -> str:
        last = f", the last {self._names[-1]}" if self._names else ""
        return f"{duration(time.monotonic() - self._start)} {len(self._names)} results{last}"

    def finish(self, status: int, programs: Iterable[str]) -> None:
        """Fails unless the run was whole."""
        # run-ptest itself adds a kernel_log result, even for a program that printed none.
        cases = [name for name in self._names if not name.endswith(".kernel_log")]
        if not cases:
            problem = "there were no results"
        elif silent := set(programs) - {name.partition(".")[0] for name in cases}:
            problem = f"there were no results from {', '.join(sorted(silent))}"
        elif status != int(self._failed):
            problem = f"run-ptest ended with status {status}"
        else:
            return
        raise LabError("\n".join([problem, *self._details]))

    def _read(self, line: str) -> None:
        result = re.fullmatch(r"(PASS|FAIL|SKIP): (.+)", line)
        if not result:
            self._details.append(line)
            return
        verdict, name = result.groups()
        details, self._details = self._details, []
        self._names.append(name)
        self._failed |= verdict == "FAIL"
        title = f"{self._label} {name}"
        if verdict == "PASS":
            self._tally.passed += 1
        elif verdict == "FAIL":
            self._tally.fail(title, "\n".join(details))
        elif self._may_skip:
            self._tally.skipped.append(" ".join([title, *details[-1:]]))
        else:
            self._tally.fail(title, "\n".join([*details, "# no test may skip on this kernel"]))


def _programs(kernel: str) -> list[str]:
    if kernel == "stock":
        return [STOCK_PROGRAM]
    runner = libutile.FULL.install() / Path(libutile.RUN_PTEST).relative_to("/")
    return [
        path.name
        for path in runner.parent.iterdir()
        if path.is_file()
        and os.access(path, os.X_OK)
        and path.name not in (runner.name, STOCK_PROGRAM)
    ]


def run(tally: Tally, kernel: str, machine: str) -> None:
    label = f"{kernel}/{machine}"
    with tally.guard(f"{label} run-ptest"):
        programs = _programs(kernel)
        # Unless the programs must be named, run-ptest finds them as it does on a device.
        root = program.prepare([libutile.RUN_PTEST, *(programs if kernel == "stock" else [])])
        guest = qemu.Guest(Kernel.load(kernel).build(), root, machine)
        say(f"running the tests on {label}")
        results = Results(tally, label, may_skip=kernel == "production")
        try:
            status = guest.run(results.feed, results.feed, TIMEOUT)
        except LabError as error:
            raise LabError(f"after {results.progress()}: {error}") from None
        say(f"  {results.progress()}")
        results.finish(status, programs)
